"""`offenseval evaluate`: score a model, or files of predictions, against gold labels."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.data.formats.encoding import using_encoding
from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    from offenseval.evaluation.scores import Evaluation

TABLES = ("scores", "classes", "confusion", "thresholds", "differences")
DIFFERENCES_SHOWN = 20
_SHARE = click.FloatRange(0, 1, min_open=True)


def run(
    file: Path | str,
    *others: Path | str,
    gold: Path | str | None = None,
    model: Path | str | None = None,
    task: str | None = None,
    by: str | None = None,
    threshold: float | None = None,
    allow: Sequence[Path | str] = (),
    deny: Sequence[Path | str] = (),
    text_column: str | None = None,
    encoding: str | None = None,
    label_column: str | Sequence[str] | None = None,
    seed: int = 0,
    head: str | None = None,
    positive: object = (),
    precision: float | None = None,
    recall: float | None = None,
    language: str | None = None,
) -> "Evaluation":
    """Score a model on the posts of `file`, or the labels in `file` if `gold` has the right ones.

    Parameters
    ----------
    file, others : posts or predictions. Each of the others is compared with the first.
    gold : the gold labels. Without it, they are those in `file`.
    model, task, head : what labels the posts. By default, the shipped ones for the labels' task.
    by : a column whose values are each scored apart.
    threshold, allow, deny, language : as in `predict`.
    text_column, label_column, encoding : how to read the files. Each label column is one head's.
    seed : that of the intervals' resamples.
    positive : the gold label, or a list of them, that stands for the model's positive one.
    precision, recall : choose the threshold that gives at least this, and score the model there.
    """
    from offenseval.evaluation.heads import evaluate
    from offenseval.evaluation.predictions import Request
    from offenseval.evaluation.thresholds import Target

    targets = [Target("precision", precision)] if precision is not None else []
    targets += [Target("recall", recall)] if recall is not None else []
    if len(targets) + (threshold is not None) > 1:
        raise InputError("Give only one of --threshold, --precision and --recall.")
    target = next(iter(targets), None)
    if target and not 0 < target.least <= 1:
        raise InputError(f"Expected a {target.figure} above 0 and up to 1, got {target.least}.")
    if others and target:
        raise InputError(f"--{target.figure} chooses a threshold on one file, not on several.")
    if others and gold is None:
        raise InputError("To compare several files, give their gold labels with --gold.")
    request = Request(
        *(file, gold, model, task, by, threshold, allow, deny, text_column),
        head=head,
        language=language,
        positive=_as_list(positive),
    )
    with using_encoding(encoding):
        return evaluate(request, _as_list(label_column), seed, target, others)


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
    from offenseval.report.folder import check_folder
    from offenseval.report.terminal import show

    if output:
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
    else:
        _show_all(evaluation)


def _show_all(evaluation: "Evaluation") -> None:
    from offenseval.evaluation.tables import tables
    from offenseval.report.terminal import show

    for name, (rows, title, caption) in tables(evaluation).items():
        if name == "differences" and len(rows) > DIFFERENCES_SHOWN:
            caption = f"These are the first of {len(rows):,}. For all, add --show differences."
            rows = rows.head(DIFFERENCES_SHOWN)
        show(rows, title=title, caption=caption)


if __name__ == "__main__":
    main()
