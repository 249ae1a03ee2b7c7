"""Plots of one set of predictions: confusion, precision, recall, thresholds and calibration."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from offenseval import metrics
from offenseval.report.mistakes import by_class
from offenseval.report.style import COLOURS, GREY, MARKERS, legend_below, new_figure, short, styled

MOST_CLASSES = 12  # of a confusion plot; its rarer classes are pooled
_BINS = 10
_CURVE_POINTS = 500
_DASHES = ("-", "--", "-.", ":")


def prediction_plots(
    gold: ArrayLike,
    predicted: ArrayLike,
    classes: Sequence[Any] | NDArray[Any],
    *,
    scores: ArrayLike | None = None,
    probabilities: NDArray[Any] | None = None,
) -> dict[str, Figure]:
    """Return every plot that these predictions allow, by name.

    `probabilities` has a column for each class, and `scores` is as `by_class` takes it.
    """
    labels, names = np.asarray(gold), list(classes)
    figures = {"confusion": confusion(labels, np.asarray(predicted))}
    if probabilities is not None:
        figures["precision_recall"] = precision_recall(labels, probabilities, names)
        figures["calibration"] = calibration(labels, probabilities, names)
    elif scores is not None:
        figures["precision_recall"] = precision_recall(labels, by_class(scores), names)
    return figures


@styled
def confusion(gold: NDArray[Any], predicted: NDArray[Any]) -> Figure:
    """Plot how many posts of each gold label got each predicted label."""
    table = metrics.confusion(gold, predicted)
    names, counts = [short(label, 14) for label in table.index], table.to_numpy()
    if len(names) > MOST_CLASSES:
        kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[: MOST_CLASSES - 1])
        pool = np.eye(len(names), dtype=int)[kept]
        pool = np.vstack([pool, 1 - pool.sum(axis=0)])
        names, counts = [*(names[row] for row in kept), "(the rest)"], pool @ counts @ pool.T
    size = len(names)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    figure = new_figure("Posts by gold and predicted label, shaded by their share of the row.", 3)
    axes = figure.subplots()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolor="white", linewidth=1)
    roomy = size <= 5
    for (row, column), count in np.ndenumerate(counts):
        share = shares[row, column]
        axes.text(
            column + 0.5,
            row + 0.5,
            f"{count:,}\n{share:.0%}" if roomy else f"{count:,}",
            color="white" if share > 0.6 else "black",
            fontsize=11 - size if roomy else 5.5,
            ha="center",
            va="center",
        )
    ticks = np.arange(size) + 0.5
    crowded = size * max(map(len, names)) > 30
    axes.set_xticks(ticks, names, rotation=90 if crowded else 0)
    axes.set_yticks(ticks, names)
    axes.set(xlabel="Predicted", ylabel="Gold", ylim=(size, 0), aspect="equal")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


@styled
def precision_recall(gold: NDArray[Any], scores: NDArray[Any], classes: list[Any]) -> Figure:
    """Plot each class's precision against its recall, as the threshold on its score moves."""
    from sklearn.metrics import precision_recall_curve

    shown, remark = _commonest(gold, classes)
    caption = f"A curve for each class{remark}. AP is the average precision."
    figure = new_figure(caption, _height(shown))
    axes = _unit_square(figure, "Recall", "Precision")
    for number, column in enumerate(shown):
        precision, recall, _ = precision_recall_curve(gold == classes[column], scores[:, column])
        average = -np.diff(recall) @ precision[:-1]
        points = np.unique(np.linspace(0, len(recall) - 1, _CURVE_POINTS).astype(int))
        axes.plot(
            recall[points],
            precision[points],
            drawstyle="steps-post",
            color=COLOURS[number],
            linestyle=_DASHES[number % len(_DASHES)],
            gid=f"{short(classes[column], 12)} (AP {average:.3f})",
        )
    legend_below(figure, axes)
    return figure


@styled
def calibration(gold: NDArray[Any], probabilities: NDArray[Any], classes: list[Any]) -> Figure:
    """Plot how often a class is right against the probability that it was given."""
    from sklearn.calibration import calibration_curve

    shown, remark = _commonest(gold, classes)
    # With two classes, one's curve is the other's turned round.
    drawn = shown[-1:] if len(classes) == 2 else shown
    figure = new_figure(
        f"How often a label is right{remark}, in bins that hold equally many posts. "
        "Exact probabilities would lie on the diagonal.",
        _height(shown),
    )
    axes = _unit_square(figure, "Predicted probability", "Share of posts with the label")
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.9)
    bins = int(np.clip(len(gold) // 20, 2, _BINS))
    for column in drawn:
        number = shown.index(column)
        observed, expected = calibration_curve(
            gold == classes[column], probabilities[:, column], n_bins=bins, strategy="quantile"
        )
        name = short(classes[column], 20)
        axes.plot(expected, observed, color=COLOURS[number], marker=MARKERS[number], gid=name)
    legend_below(figure, axes)
    return figure


@styled
def threshold_trade(rows: pd.DataFrame, label: object, threshold: float) -> Figure:
    """Plot a label's `precision`, `recall` and share `flagged` against the `threshold`."""
    figure = new_figure(
        f"What each threshold gives for the label {short(label)}. The upright line is the one "
        f"in use, {threshold:.3g}.",
        2.9,
    )
    axes = _unit_square(figure, "Threshold", "Share")
    axes.axvline(threshold, color=GREY, linestyle=":", linewidth=0.9)
    for column, colour, dashes in zip(
        ("precision", "recall", "flagged"), COLOURS, _DASHES, strict=False
    ):
        axes.plot(rows["threshold"], rows[column], color=colour, linestyle=dashes, gid=column)
    legend_below(figure, axes, columns=3)
    return figure


def _commonest(gold: NDArray[Any], classes: list[Any]) -> tuple[list[int], str]:
    """Return the columns of as many classes as there are colours, and a remark on any others."""
    present = [label for label in pd.Series(gold).value_counts().index if label in classes]
    shown = sorted(classes.index(label) for label in present[: len(COLOURS)])
    return shown, f" (the {len(shown)} commonest)" if len(shown) < len(present) else ""


def _height(shown: list[int]) -> float:
    """Return a figure's height in inches, with a legend of these classes in two columns."""
    return 2.8 + 0.16 * math.ceil(len(shown) / 2)


def _unit_square(figure: Figure, across: str, up: str) -> Axes:
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.grid()
    return axes
