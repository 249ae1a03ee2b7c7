"""Score one set of predictions, as a whole and in slices."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from offenseval import metrics
from offenseval.evaluation.predictions import Predictions
from offenseval.evaluation.thresholds import Choice, Goal, at_thresholds, choose
from offenseval_features.exceptions import InputError

WHOLE = "all"
MAX_SLICES = 1_000


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found.

    With several heads, each table has the column `head`, and with several files, `file`.

    Attributes
    ----------
    scores : a row for each slice, the whole set first: `slice`, `count`, `macro_f1`, `low`, `high`
        and `accuracy`, each class's figures as `f1_OFF`, and the confusion matrix as `NOT_as_OFF`.
        The whole set's row goes on with the fields of any `choice`. A later file's rows go on with
        `difference`, `difference_low`, `difference_high`, `corrected` and `broken`.
    classes, confusion : the whole set's.
    thresholds : `precision`, `recall` and the share `flagged` at each `threshold`, if a model of
        two classes was scored.
    differences : the posts to which a later file gives another label than the first.
    predictions, choice : those of the first head and file.
    heads, files : the predictions of each, if there are several.
    """

    scores: pd.DataFrame
    classes: pd.DataFrame
    confusion: pd.DataFrame
    predictions: Predictions
    heads: dict[str, Predictions] = field(default_factory=dict)
    files: dict[str, Predictions] = field(default_factory=dict)
    thresholds: pd.DataFrame = field(default_factory=pd.DataFrame)
    differences: pd.DataFrame = field(default_factory=pd.DataFrame)
    choice: Choice | None = None

    @property
    def summary(self) -> pd.DataFrame:
        """The columns of `scores` up to `accuracy`, and any `file` and `head`."""
        return self.scores.loc[:, :"accuracy"].join(self.scores.filter(["file", "head"]))

    @property
    def title(self) -> str:
        """What was scored, on what."""
        return "Each file against the gold labels" if self.files else self.predictions.title

    @property
    def each_head(self) -> dict[str, Predictions]:
        """The predictions of each head. A lone one has the name ""."""
        return self.heads or {"": self.predictions}


def stack(column: str, names: Sequence[str], parts: Sequence[Evaluation]) -> Evaluation:
    """Return the first evaluation with the rows of all. A last `column` names each row's own."""

    def stacked(table: str) -> pd.DataFrame:
        frames = [getattr(part, table) for part in parts]
        named = zip(names, frames, strict=True)
        rows: pd.DataFrame = pd.concat(
            [frame.assign(**{column: name}) for name, frame in named if len(frame.columns)]
            or [pd.DataFrame(columns=[column])],
            ignore_index=True,
        )
        return rows[[*rows.columns.drop(column), column]]

    tables = ("scores", "classes", "confusion", "thresholds", "differences")
    changes: dict[str, Any] = {table: stacked(table) for table in tables}
    return replace(parts[0], **changes)


def sliced(rows: pd.DataFrame, by: "pd.Series[str] | None") -> list[tuple[str, pd.DataFrame]]:
    """Return all the rows, and then those of each value of `by`, each with its name."""
    if by is None:
        return [(WHOLE, rows)]
    values = by.str.strip().replace("", "(blank)").to_numpy()
    if (count := len(pd.unique(values))) > MAX_SLICES:
        raise InputError(
            f"The column {by.name!r} has {count:,} different values, and the limit on slices "
            f"is {MAX_SLICES:,}. Give --by a column of categories."
        )
    return [(WHOLE, rows), *((str(value), part) for value, part in rows.groupby(values))]


def score(predictions: Predictions, seed: int = 0, goal: Goal | None = None) -> Evaluation:
    """Score predictions, and each slice of them, at the threshold that reaches any `goal`."""
    choice = None
    if goal:
        predictions, choice = choose(predictions, goal, seed)
    gold, predicted = predictions.posts["label"], predictions.labels
    pairs = pd.DataFrame({"gold": gold.array, "predicted": predicted.array})
    slices = sliced(pairs, predictions.slices)
    confusion = metrics.confusion(gold, predicted)
    # With many classes, most pairs are never confused.
    cells = np.argwhere((confusion.to_numpy() > 0) | (len(confusion) <= 10))
    rows = [_row(name, part, confusion.index, cells, seed) for name, part in slices]
    rows[0] |= asdict(choice) if choice else {}
    matrix = confusion.add_prefix("as ").rename_axis(columns=None).reset_index()
    return Evaluation(
        pd.DataFrame(rows),
        metrics.per_class(gold, predicted),
        matrix,
        predictions,
        thresholds=at_thresholds(predictions),
        choice=choice,
    )


def _row(
    name: str, pairs: pd.DataFrame, classes: "pd.Index[str]", cells: np.ndarray, seed: int
) -> dict[str, object]:
    gold, predicted = pairs["gold"], pairs["predicted"]
    row = {"slice": name, "count": len(pairs)}
    row |= metrics.interval(gold, predicted, seed).named("macro_f1")
    row["accuracy"] = float((gold == predicted).mean())
    figures = metrics.per_class(gold, predicted).set_index("label").reindex(classes)
    for label, values in figures[["precision", "recall", "f1"]].to_dict("index").items():
        row |= {f"{figure}_{label}": value for figure, value in values.items()}
    matrix = metrics.confusion(gold, predicted).reindex(classes, columns=classes, fill_value=0)
    labels, counts = list(classes), matrix.to_numpy()
    return row | {f"{labels[a]}_as_{labels[b]}": counts[a, b] for a, b in cells}
