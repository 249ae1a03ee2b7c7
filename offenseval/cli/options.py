"""Options that mean the same in every command."""

from pathlib import Path

import click

from offenseval.data.formats.encoding import using_encoding
from offenseval_features.exceptions import InputError
from offenseval_features.workers import using

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
TASK = click.Choice(["A", "B", "C"], case_sensitive=False)


def _use_jobs(ctx: click.Context, _: click.Parameter, jobs: int | None) -> None:
    ctx.with_resource(using(jobs))


def _use_scheduler(ctx: click.Context, _: click.Parameter, address: str | None) -> None:
    try:
        ctx.with_resource(using(scheduler=address))
    except InputError as error:
        raise click.BadParameter(str(error)) from error


def _use_encoding(ctx: click.Context, _: click.Parameter, name: str | None) -> None:
    try:
        ctx.with_resource(using_encoding(name))
    except InputError as error:
        raise click.BadParameter(str(error)) from error


# `command` gives this to every command that has --text-column.
encoding = click.Option(
    ["--encoding"],
    metavar="NAME",
    callback=_use_encoding,
    expose_value=False,
    help="The encoding of files that are not UTF-8, UTF-16 or Western, such as cp1253.",
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    callback=_use_jobs,
    expose_value=False,
    help="Cores to use.  [default: all available]",
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    callback=_use_scheduler,
    expose_value=False,
    help="Send the heavy work to the Dask cluster at this address.",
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
data = click.option(
    "--data",
    type=FOLDER,
    envvar="OFFENSEVAL_DATA",
    show_envvar=True,
    help="A folder to search for the official files, in whatever subfolders.",
)
train = click.option("--train", type=FILE, help="Training posts, with labels or confidences.")
dev = click.option("--dev", type=FILE, help="Development posts, with gold labels.")
sample = click.option(
    "--sample",
    type=click.IntRange(min=2),
    metavar="N",
    help="Train on N posts, drawn with --seed in one pass.",
)


def split_names(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """Read a repeated option whose values may each hold several names, separated by commas."""
    return tuple(name for value in values for name in value.replace(",", " ").split())


groups = click.option(
    "--groups",
    multiple=True,
    callback=split_names,
    metavar="A,B,…",
    help="Feature groups, such as words,chars,glove.",
)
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
