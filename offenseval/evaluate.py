"""`offenseval evaluate`: score a model, or files of predictions, against gold labels."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.report.terminal import show
from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    from offenseval.evaluation.scores import Evaluation

TABLES = ("scores", "classes", "confusion", "thresholds", "differences")
DIFFERENCES_SHOWN = 20
_SHARE = click.FloatRange(0, 1, min_open=True)


@options.takes_encoding
def run(
    file: Path | str,
    *others: Path | str,
    label_column: str | Iterable[str] | None = None,
    positive: object = (),
    precision: float | None = None,
    recall: float | None = None,
    seed: int = 0,
    **choices: Any,
) -> "Evaluation":
    """Score a model on the posts of `file`, or the labels in `file` if `gold` has the right ones.

    Parameters
    ----------
    file, others : posts or predictions. Each of the others is compared with the first.
    label_column : the column of gold labels, or a list with one for each head.
    positive : the gold label, or a list of them, that stands for the model's positive one.
    precision, recall : choose the threshold that gives at least this, and score the model there.
    seed : that of the intervals' resamples.
    choices : `encoding`, and the fields of `offenseval.evaluation.predictions.Request`.
    """
    from offenseval.evaluation.heads import evaluate
    from offenseval.evaluation.predictions import Request
    from offenseval.evaluation.thresholds import Goal

    request = Request(file, positive=_as_list(positive), **choices)
    if sum(given is not None for given in (request.threshold, precision, recall)) > 1:
        raise InputError("Give only one of --threshold, --precision and --recall.")
    goal = None if precision is None else Goal("precision", precision)
    goal = goal if recall is None else Goal("recall", recall)
    if goal and not 0 < goal.least <= 1:
        raise InputError(f"Expected a {goal.figure} above 0 and up to 1, got {goal.least}.")
    if others and goal:
        raise InputError(f"--{goal.figure} chooses a threshold on one file, not on several.")
    if others and request.gold is None:
        raise InputError("To compare several files, give their gold labels with --gold.")
    return evaluate(request, _as_list(label_column), seed, goal, others)


def _as_list(names: object) -> list[str]:
    if isinstance(names, Iterable) and not isinstance(names, str):
        return list(map(str, names))
    return [] if names is None else [str(names)]


@command(
    example="offenseval evaluate labelled.csv --model my.model --by source\n"
    "offenseval evaluate labelled.csv --precision 0.9\n"
    "offenseval evaluate a.zip b.zip --gold englishA-goldlabels.csv"
)
@click.argument("file", type=options.FILE)
@click.argument("others", nargs=-1, type=options.FILE, metavar="[OTHER]...")
@click.option("--gold", type=options.FILE, help="Gold labels, joined to FILE by id.")
@options.model
@options.shipped_language
@click.option("--task", type=options.TASK, help="The task.  [default: that of the gold labels]")
@click.option("--by", metavar="COLUMN", help="Also score each slice that shares a value here.")
@options.probability_threshold
@click.option(
    "--precision", type=_SHARE, help="Choose the threshold that finds most at this precision."
)
@click.option("--recall", type=_SHARE, help="Choose the highest threshold that has this recall.")
@options.allow
@options.deny
@options.text_column
@click.option(
    "--label-column",
    multiple=True,
    help="The column of gold labels, if its name is unusual. Repeat it for several heads.",
)
@click.option("--head", metavar="NAME", help="The head to score.  [default: the column's own]")
@click.option(
    "--positive",
    multiple=True,
    metavar="LABEL",
    help="The gold label that means offensive, if its name is unusual. Repeat it for several.",
)
@click.option(
    "--show",
    "table",
    type=click.Choice(TABLES),
    help="Print this table alone, whole.  [default: all; in JSON and CSV, scores]",
)
@options.report
@options.seed
@options.form
@options.jobs
def main(output: Path | None, form: str, table: str | None, **settings: Any) -> None:
    """Give macro-F1 with its 95% interval, per-class figures and what each threshold would flag.

    FILE holds posts for a model to label, with gold labels of its own or from --gold. Or it holds
    predictions to compare with --gold, such as a submission or the output of `predict`. Each OTHER
    file is compared with the first.
    """
    from offenseval.evaluation.tables import tables
    from offenseval.report.folder import check_folder

    check_folder(output)
    rest = dict(settings)
    evaluation = run(rest.pop("file"), *rest.pop("others"), **rest)
    if table == "thresholds" and evaluation.thresholds.empty:
        raise InputError("Only a model of two classes has thresholds. Give posts, and --model.")
    if table == "differences" and not evaluation.files:
        raise InputError("Differences need two files or more, and --gold.")
    if output:
        from offenseval.evaluation.record import write

        write(output, evaluation, settings)
    if table or form != "table":
        show(getattr(evaluation, table or "scores"), form)
        return
    for name, (rows, title, caption) in tables(evaluation).items():
        if name == "differences" and len(rows) > DIFFERENCES_SHOWN:
            caption = f"These are the first of {len(rows):,}. For all, add --show differences."
            rows = rows.head(DIFFERENCES_SHOWN)
        show(rows, title=title, caption=caption)


if __name__ == "__main__":
    main()
