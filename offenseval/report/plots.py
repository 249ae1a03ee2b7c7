"""Plots of a study's rows: threshold curves, and scores with their intervals."""

import re

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from offenseval.report.style import COLOURS, GREY, MARKERS, legend_below, new_figure, short, styled

MOST_ROWS = 40
_ROW_HEIGHT = 0.17  # inches
_SCORE = ("macro_f1", "low", "high")
_DIFFERENCE = ("difference", "difference_low", "difference_high")


@styled
def threshold_curves(frame: pd.DataFrame) -> Figure:
    """Plot one task's `macro_f1` by `threshold`: a line for each `validation` and `strategy`."""
    validations = list(frame["validation"].unique())
    strategies = list(frame["strategy"].unique())
    figure = new_figure(
        "Macro-F1 at each threshold on the average confidence. A ring marks each curve's best.",
        height=2.3 + 0.17 * len(validations) * len(strategies),
    )
    axes = figure.subplots()
    for (validation, strategy), curve in frame.groupby(["validation", "strategy"], sort=False):
        curve = curve.dropna(subset="macro_f1").sort_values("threshold")
        alone = len(validations) == 1
        number = strategies.index(strategy) if alone else validations.index(validation)
        colour, first = COLOURS[number], strategy == strategies[0]
        axes.plot(
            curve["threshold"],
            curve["macro_f1"],
            color=colour,
            linestyle="-" if first else "--",
            marker=MARKERS[number],
            markerfacecolor=colour if first else "white",
            markeredgewidth=0.7,
            markersize=3,
            markevery=max(1, len(curve) // 12),
            gid=f"{short(validation)}, {strategy}",
        )
        best = curve[curve["macro_f1"] == curve["macro_f1"].max()]
        ring = best.iloc[(len(best) - 1) // 2]
        axes.scatter(ring["threshold"], ring["macro_f1"], 70, facecolor="none", edgecolor=colour)
    axes.set(title=f"Task {frame['task'].iloc[0]}", xlabel="Threshold", ylabel="Macro-F1")
    axes.grid()
    legend_below(figure, axes, columns=1)
    return figure


def ablation(frame: pd.DataFrame) -> Figure:
    """Plot `macro_f1` from `low` to `high`, in a panel for each `study`, whose base comes first."""
    caption = (
        "Macro-F1 of each set of features, with its 95% bootstrap interval. "
        "The dotted line is the base of that half."
    )
    return _intervals(_without_base(frame), "features", caption, reference="first")


def differences(frame: pd.DataFrame) -> Figure:
    """Plot each row's `difference` from its base, from `difference_low` to `difference_high`."""
    caption = (
        "Paired difference from the base, with its 95% bootstrap interval. A hollow point's "
        "interval holds zero: these posts cannot tell that row from its base."
    )
    return _intervals(_without_base(frame).dropna(subset="difference"), "features", caption, "zero")


def scores(frame: pd.DataFrame, name: str = "method") -> Figure:
    """Plot `macro_f1` by the column `name`, from `low` to `high`."""
    cut = f" (the first {MOST_ROWS} of {len(frame):,})" if len(frame) > MOST_ROWS else ""
    caption = f"Macro-F1 by {name}, with its 95% interval{cut}."
    return _intervals(frame.head(MOST_ROWS).assign(study=""), name, caption)


def _without_base(frame: pd.DataFrame) -> pd.DataFrame:
    """Shorten "all - pos" to "− pos", which leaves the intervals more room."""
    bases = frame.groupby("study")["features"].transform("first")
    names = [
        re.sub(rf"^{re.escape(base)} (?=[-+−])", "", name).replace("- ", "− ")
        for base, name in zip(bases, frame["features"], strict=True)
    ]
    return frame.assign(features=names)


@styled
def _intervals(frame: pd.DataFrame, name: str, caption: str, reference: str = "") -> Figure:
    """Plot macro-F1 for each `name`, or its difference if the `reference` line is at zero."""
    studies = [rows for _, rows in frame.groupby("study", sort=False)] or [frame]
    heights = [len(rows) + 0.4 for rows in studies]
    figure = new_figure(caption, _ROW_HEIGHT * sum(heights) + 0.25 * len(studies) + 0.45)
    panels = figure.subplots(len(studies), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for number, (axes, rows) in enumerate(zip(panels, studies, strict=True)):
        if len(rows):
            _interval_panel(axes, rows, name, COLOURS[number], reference)
    panels[-1].set_xlabel("Change in macro-F1" if reference == "zero" else "Macro-F1")
    panels[-1].xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 4, 5, 10]))
    return figure


def _interval_panel(axes: Axes, rows: pd.DataFrame, name: str, colour: str, reference: str) -> None:
    places = range(len(rows))
    values, low, high = (rows[own] for own in (_DIFFERENCE if reference == "zero" else _SCORE))
    hollow = (low <= 0) & (high >= 0) & (reference == "zero")
    if reference:
        line = 0 if reference == "zero" else values.iloc[0]
        axes.axvline(line, color=GREY, linestyle=":", linewidth=0.9)
    axes.hlines(places, low, high, color=colour)
    faces = ["white" if empty else colour for empty in hollow]
    axes.scatter(values, places, 16, facecolor=faces, edgecolor=colour, zorder=3)
    axes.set_yticks(places, [short(own, 27) for own in rows[name]])
    axes.set_ylim(len(rows) - 0.3, -0.7)
    axes.set_title(short(rows["study"].iloc[0]).capitalize())
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)

    figures = axes.secondary_yaxis("right")
    form = "+z.3f" if reference == "zero" else ".3f"
    figures.set_yticks(places, [format(value, form).replace("-", "−") for value in values])
    figures.spines["right"].set_visible(False)
    figures.tick_params(length=0, labelcolor=GREY)
