"""`offenseval errors`: the posts that a feature group changes, or that a model gets wrong."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.report.terminal import show
from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    import pandas as pd

TABLE_ROWS = 20


@options.takes_encoding
def run(
    task: str | None = None,
    *,
    group: str | None = None,
    model: Path | str | None = None,
    base: Iterable[str] = (),
    folds: int | None = None,
    **shared: Any,
) -> "pd.DataFrame":
    """Return the posts whose label `group` changes, or the mistakes of `model`, strongest first.

    Parameters
    ----------
    task : A, B or C.
    group, base : a feature group, and those that it is added to.
    model : a stored model's file, or `english`.
    folds : cross-validate on gold labels in so many folds, in place of a development set.
    shared : `encoding`, and the fields of `offenseval.study.options.StudyOptions`, such as `data`.
    """
    from offenseval.data.tasks import get_task
    from offenseval.study.changes import find_changes
    from offenseval.study.holdout import choose_holdout
    from offenseval.study.model_errors import find_model_errors
    from offenseval.study.options import StudyOptions

    given = StudyOptions(**shared)
    if model is not None and group is None:
        given.refuse_training(base=tuple(base), folds=folds)
        return find_model_errors(given, get_task(task).name if task else None, model)
    if group is not None and model is None:
        return find_changes(choose_holdout(given, task or "A", folds), group, base)
    raise InputError("Give either --group NAME, or --model FILE (english for the shipped model).")


@command(
    example="offenseval errors --task A --group dependency --data DIR\n"
    "offenseval errors --model english --dev labelled.csv"
)
@click.option("--task", type=options.TASK, help="The task of OffensEval.  [default: A]")
@click.option("--group", help="List the posts that this feature group corrects and breaks.")
@click.option(
    "--model", help='List this model\'s surest mistakes on --dev; "english" is the shipped one.'
)
@options.gold
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Posts of each kind.  [default: {TABLE_ROWS} in a table, otherwise all]",
)
@options.base
@options.threshold
@options.filter
@options.folds
@options.report
@options.of_studies
def main(form: str, top: int | None, **arguments: Any) -> None:
    """List the posts that a feature group corrects and breaks, or a model's surest mistakes.

    The first gives Tables 3 and 4 of Fromknecht and Palmer (2020). The second often finds wrong
    labels.
    """
    table = run(**arguments)
    title, notes = table.attrs["title"], table.attrs["notes"]
    top = top or (TABLE_ROWS if form == "table" else len(table))
    shown = table.groupby("change").head(top) if "change" in table else table.head(top)
    if len(shown) < len(table):
        notes = [*notes, f"These are {len(shown):,} of {len(table):,} posts; --top shows more."]
    show(shown, form, title, "\n".join(notes))


if __name__ == "__main__":
    main()
