"""`offenseval evaluate`: score a model, or a file of predictions, against gold labels."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.data.formats.encoding import using_encoding

if TYPE_CHECKING:
    from offenseval.evaluation.scores import Evaluation


def run(
    file: Path | str,
    *,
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
) -> "Evaluation":
    """Score a model on the posts of `file`, or the labels in `file` if `gold` has the right ones.

    With no `gold`, the labels in `file` are the gold ones. With no `model`, the shipped one serves.
    """
    from offenseval.evaluation.heads import evaluate
    from offenseval.evaluation.predictions import Request

    request = Request(file, gold, model, task, by, threshold, allow, deny, text_column, head=head)
    names = [label_column] if isinstance(label_column, str) else label_column or ()
    with using_encoding(encoding):
        return evaluate(request, names, seed)


@command(
    example="offenseval evaluate labelled.csv --model my.model --by source\n"
    "offenseval evaluate a.zip --gold englishA-goldlabels.csv"
)
@click.argument("file", type=options.FILE)
@click.option("--gold", type=options.FILE, help="Gold labels, joined to FILE by id.")
@options.model
@click.option("--task", type=options.TASK, help="The task.  [default: that of the gold labels]")
@click.option("--by", metavar="COLUMN", help="Also score each slice that shares a value here.")
@options.probability_threshold
@options.allow
@options.deny
@options.text_column
@click.option(
    "--label-column",
    multiple=True,
    help="The column of gold labels, if its name is unusual. Repeat it for several heads.",
)
@click.option("--head", metavar="NAME", help="The head to score.  [default: the column's own]")
@options.report
@options.seed
@options.form
@options.jobs
def main(output: Path | None, form: str, **settings: Any) -> None:
    """Give macro-F1 with its 95% interval, per-class figures and the confusion matrix.

    FILE holds posts for a model to label, with gold labels of its own or from --gold. Or it holds
    predictions to compare with --gold, such as a submission or the output of `predict`.
    """
    from offenseval.report.folder import check_folder
    from offenseval.report.terminal import show

    if output:
        check_folder(output)
    evaluation = run(**settings)
    if output:
        _write_report(output, evaluation, settings)
    if form != "table":
        show(evaluation.scores, form)
        return
    show(evaluation.summary, title=evaluation.predictions.title)
    show(evaluation.classes, title="By class")
    show(evaluation.confusion, title="Posts by gold label (rows) and predicted label (columns)")


def _write_report(folder: Path, evaluation: "Evaluation", settings: dict[str, Any]) -> None:
    import pandas as pd

    from offenseval.report.diagnostics import prediction_plots
    from offenseval.report.folder import write_report
    from offenseval.report.mistakes import find_mistakes
    from offenseval.report.plots import scores

    figures: dict[str, Any] = {}
    mistakes: list[pd.DataFrame] = []
    for head, made in (evaluation.heads or {"": evaluation.predictions}).items():
        plots = prediction_plots(
            made.posts["label"], made.labels, made.classes, probabilities=made.probabilities
        )
        if settings["by"]:
            slices = evaluation.summary
            slices = slices[slices["head"] == head] if head else slices
            plots = {
                "slices": scores(slices.nlargest(30, "count").sort_index(), name="slice")
            } | plots
        explain = made.model.explain if made.model else None
        found = find_mistakes(made.posts, made.labels, confidence=made.confidence, explain=explain)
        if head:
            found[["gold", "predicted"]] = f"{head} = " + found[["gold", "predicted"]]
            for plot in plots.values():
                plot.set_label(f"{head}: {plot.get_label()}")
            stem = re.sub(r"\W+", "_", head)  # it becomes part of a file's name
            plots = {f"{name}_{len(mistakes) + 1}_{stem}": plot for name, plot in plots.items()}
        figures |= plots
        mistakes.append(found)
    surest = pd.concat(mistakes, ignore_index=True)
    if "confidence" in surest:
        surest = surest.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)
    write_report(
        folder,
        made.title,
        tables={
            "scores": evaluation.summary,
            "classes": evaluation.classes,
            "confusion": evaluation.confusion,
        },
        figures=figures,
        settings=settings,
        inputs=made.inputs,
        mistakes=surest,
    )


if __name__ == "__main__":
    main()
