"""The report of `evaluate --output`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from offenseval.evaluation.predictions import Predictions
from offenseval.evaluation.scores import WHOLE, Evaluation
from offenseval.evaluation.tables import tables
from offenseval.evaluation.thresholds import at_thresholds
from offenseval.report import plots
from offenseval.report.diagnostics import prediction_plots, threshold_trade
from offenseval.report.folder import write_report
from offenseval.report.mistakes import find_mistakes

_PLOTTED_THRESHOLDS = (np.arange(1, 500) / 500).tolist()
_MOST_SLICES = 30


def write(folder: Path, evaluation: Evaluation, settings: Mapping[str, Any]) -> None:
    """Write the tables, and each head's plots and mistakes: of several files, the first's."""
    figures: dict[str, Figure] = {}
    mistakes: list[pd.DataFrame] = []
    for number, (head, made) in enumerate(evaluation.each_head.items(), 1):
        scores = evaluation.summary
        own = _plots(made, scores[scores["head"] == head] if head else scores)
        explain = made.router.explain if made.router else None
        found = find_mistakes(made.posts, made.labels, confidence=made.confidence, explain=explain)
        if head:
            found[["gold", "predicted"]] = f"{head} = " + found[["gold", "predicted"]]
            for plot in own.values():
                plot.set_label(f"{head}: {plot.get_label()}")
            stem = re.sub(r"\W+", "_", head)  # it becomes part of a file's name
            own = {f"{name}_{number}_{stem}": plot for name, plot in own.items()}
        figures |= own
        mistakes.append(found.rename(columns={"confidence": "probability"}))
    surest = pd.concat(mistakes, ignore_index=True)
    if "probability" in surest:
        surest = surest.sort_values("probability", ascending=False, kind="stable")

    shown = tables(evaluation)
    notes = [f"{name.capitalize()}: {each.caption}" for name, each in shown.items() if each.caption]
    if first := next(iter(evaluation.files), None):
        notes.append(f"The mistakes, and the plots of predictions, are those of {first}.")
    write_report(
        folder,
        evaluation.title,
        tables={name: table.rows for name, table in shown.items()},
        figures=figures,
        settings=settings,
        inputs=[
            path
            for made in evaluation.files.values() or [evaluation.predictions]
            for path in made.inputs
        ],
        mistakes=surest.reset_index(drop=True),
        notes=notes,
    )


def _plots(made: Predictions, scores: pd.DataFrame) -> dict[str, Figure]:
    figures = {}
    if "file" in scores:
        figures["files"] = plots.scores(scores[scores["slice"] == WHOLE], name="file")
        scores = scores[scores["file"] == scores["file"].iloc[0]]
    if made.slices is not None:
        largest = scores.nlargest(_MOST_SLICES, "count").sort_index()
        figures["slices"] = plots.scores(largest, name="slice")
    if made.threshold is not None:
        curves = at_thresholds(made, _PLOTTED_THRESHOLDS)
        figures["thresholds"] = threshold_trade(curves, made.positive, made.threshold)
    return figures | prediction_plots(
        made.posts["label"], made.labels, made.classes, probabilities=made.probabilities
    )
