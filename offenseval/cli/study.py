"""The options that every study has."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar, cast

import click

from offenseval.cli import options
from offenseval.data.formats.encoding import using_encoding

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[..., None]

task = click.option("--task", type=options.TASK, default="A", help="The task of OffensEval.")
base = click.option(
    "--base",
    multiple=True,
    callback=options.split_names,
    metavar="A,B,…",
    help="The groups that the others are added to.  [default: embeddings]",
)
folds = click.option(
    "--folds",
    type=click.IntRange(2, 100),
    metavar="K",
    help="Cross-validate on gold labels, in place of a development set.",
)
seeds = click.option(
    "--seeds",
    type=click.IntRange(1, 100),
    default=1,
    metavar="N",
    help="Repeat with N seeds, and add the spread over their samples and folds.",
)
gold = click.option("--gold", type=options.FILE, help="The labels of --dev's posts, by id.")
language = click.option(
    "--language",
    metavar="CODE",
    help="The posts' language, such as da or de, for its rules and the groups that suit it.",
)
_SHARED = (
    options.data,
    options.train,
    options.dev,
    options.sample,
    options.text_column,
    options.label_column,
    click.option(
        "--paper", is_flag=True, help="Compute the features as the paper's code does, unscaled."
    ),
    click.option(
        "--glove", metavar="FILE", help="GloVe, word2vec or fastText vectors for the group glove."
    ),
    click.option(
        "--word2vec",
        metavar="FILE",
        help='The same for the group word2vec; "posts" trains them on the training posts.',
    ),
    language,
    options.seed,
    options.jobs,
    options.scheduler,
    options.form,
)


def shared(function: Function) -> Function:
    """Add the options of `offenseval.study.options.StudyOptions`, and of where and how it runs."""
    for option in reversed(_SHARED):
        function = option(function)
    return function


def takes_encoding(run: Callable[P, R]) -> Callable[P, R]:
    """Let a study's `run` take `encoding=`, which applies to every file that it reads."""

    @wraps(run)
    def reading(*arguments: P.args, **keywords: P.kwargs) -> R:
        with using_encoding(cast(str | None, keywords.pop("encoding", None))):
            return run(*arguments, **keywords)

    return reading
