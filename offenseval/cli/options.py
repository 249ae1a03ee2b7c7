"""The options that several commands share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import click

from offenseval.data.formats.encoding import using_encoding
from offenseval_features.exceptions import InputError
from offenseval_features.workers import using

P = ParamSpec("P")
R = TypeVar("R")

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
TASK = click.Choice(["A", "B", "C"], case_sensitive=False)


def _entering(context: Callable[[Any], AbstractContextManager[Any]]) -> dict[str, Any]:
    """Return the settings of an option that keeps `context(value)` open while the command runs."""

    def enter(ctx: click.Context, _: click.Parameter, value: object) -> None:
        try:
            ctx.with_resource(context(value))
        except InputError as error:
            raise click.BadParameter(str(error)) from error

    return {"callback": enter, "expose_value": False}


def names(flag: str, help: str, **more: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Return an option that may be repeated, and takes names separated by commas."""

    def split(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for value in values for name in value.replace(",", " ").split())

    return click.option(flag, multiple=True, callback=split, metavar="A,B,…", help=help, **more)


# `command` gives this to every command that has --text-column.
encoding = click.Option(
    ["--encoding"],
    metavar="NAME",
    help="The encoding of files that are not UTF-8, UTF-16 or Western, such as cp1253.",
    **_entering(using_encoding),
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="Cores to use.  [default: all available]",
    **_entering(using),
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Send the heavy work to the Dask cluster at this address.",
    **_entering(lambda address: using(scheduler=address)),
)
form = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    help="The form of the results on standard output.",
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="The same seed gives the same result."
)
text_column = click.option(
    "--text-column", help="The column of posts, if its name is unusual. In nested JSON: data.text."
)
label_column = click.option("--label-column", help="The column of labels, if its name is unusual.")
sample = click.option(
    "--sample",
    type=click.IntRange(min=2),
    metavar="N",
    help="Train on N posts, drawn with --seed in one pass.",
)
groups = names("--groups", "Feature groups, such as words,chars,glove.")
threshold = click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="Give the positive label where the average confidence is at least this.",
)
filter = click.option(
    "--filter",
    metavar="LOW,HIGH,STD",
    help="Keep the training posts with average <= LOW or >= HIGH, and std < STD. "
    '"paper" gives the 2020 paper\'s bounds.',
)
report = click.option(
    "--output", type=FOLDER, help="A folder for the tables, plots, settings and an HTML report."
)
vectors = click.option(
    "--vectors",
    default="glove",
    metavar="NAME|FILE",
    help="Word vectors: glove, word2vec, or a GloVe, word2vec or fastText file.",
)
model = click.option(
    "--model",
    metavar="FILE",
    help="A model from `train`, or a shipped one: english, de and so on.",
)
shipped_language = click.option(
    "--language",
    metavar="CODE",
    help="Read every post with the shipped model of en, ar, da, de, el, es, hi, pt or tr.  "
    "[default: each post's own]",
)
fast = click.option(
    "--fast", is_flag=True, help="Score with the folded table alone, which ignores word order."
)
probability_threshold = click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Give the positive label above this probability.  [default: the model's own]",
)
allow = click.option(
    "--allow", type=FILE, multiple=True, help="A list of words and phrases that count for nothing."
)
deny = click.option(
    "--deny", type=FILE, multiple=True, help="A list of words and phrases that flag any post."
)
task = click.option("--task", type=TASK, default="A", help="The task of OffensEval.")
base = names("--base", "The groups that the others are added to.  [default: embeddings]")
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
gold = click.option("--gold", type=FILE, help="The labels of --dev's posts, by id.")
language = click.option(
    "--language",
    metavar="CODE",
    help="The posts' language, such as da or de, for its rules and the groups that suit it.",
)
_OF_STUDIES = (
    click.option(
        "--data",
        type=FOLDER,
        envvar="OFFENSEVAL_DATA",
        show_envvar=True,
        help="A folder to search for the official files, in whatever subfolders.",
    ),
    click.option("--train", type=FILE, help="Training posts, with labels or confidences."),
    click.option("--dev", type=FILE, help="Development posts, with gold labels."),
    sample,
    text_column,
    label_column,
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
    seed,
    jobs,
    scheduler,
    form,
)


def of_studies(function: Callable[P, R]) -> Callable[P, R]:
    """Add the options of `offenseval.study.options.StudyOptions`, and of where and how it runs."""
    for option in reversed(_OF_STUDIES):
        function = option(function)
    return function


def takes_encoding(run: Callable[P, R]) -> Callable[P, R]:
    """Let a command's `run` take `encoding=`, which applies to every file that it reads."""

    @wraps(run)
    def reading(*arguments: P.args, **keywords: P.kwargs) -> R:
        with using_encoding(cast(str | None, keywords.pop("encoding", None))):
            return run(*arguments, **keywords)

    return reading
