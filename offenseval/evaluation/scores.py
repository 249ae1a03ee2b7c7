"""Score one set of predictions, as a whole and in slices."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from offenseval import metrics
from offenseval.evaluation.predictions import Predictions
from offenseval_features.exceptions import InputError

WHOLE = "all"
MAX_SLICES = 1_000


@dataclass(frozen=True)
class Evaluation:
    """`scores` has a row a slice, the whole set first. `classes` and `confusion` are the whole's.

    A row has `slice`, `count`, `macro_f1`, `low`, `high` and `accuracy`, then each class's
    figures as `f1_OFF`, and the confusion matrix as `NOT_as_OFF`. If several heads were scored,
    each table ends with the column `head`, `heads` has the predictions of each, and `predictions`
    are the first's.
    """

    scores: pd.DataFrame
    classes: pd.DataFrame
    confusion: pd.DataFrame
    predictions: Predictions
    heads: dict[str, Predictions] = field(default_factory=dict)

    @property
    def summary(self) -> pd.DataFrame:
        """The columns of `scores` that do not depend on the classes."""
        return self.scores.loc[:, :"accuracy"].join(self.scores.filter(["head"]))


def score(predictions: Predictions, seed: int = 0) -> Evaluation:
    """Score predictions, and each slice of them."""
    gold, predicted, by = predictions.posts["label"], predictions.labels, predictions.slices
    pairs = pd.DataFrame({"gold": gold.array, "predicted": predicted.array})
    slices = [(WHOLE, pairs)]
    if by is not None:
        values = by.str.strip().replace("", "(blank)").to_numpy()
        if (count := len(pd.unique(values))) > MAX_SLICES:
            raise InputError(
                f"The column {by.name!r} has {count:,} different values, and the limit on slices "
                f"is {MAX_SLICES:,}. Give --by a column of categories."
            )
        slices += [(str(value), part) for value, part in pairs.groupby(values)]
    confusion = metrics.confusion(gold, predicted)
    # With many classes, most pairs are never confused.
    cells = np.argwhere((confusion.to_numpy() > 0) | (len(confusion) <= 10))
    rows = [_row(name, part, confusion.index, cells, seed) for name, part in slices]
    matrix = confusion.add_prefix("as ").rename_axis(columns=None).reset_index()
    return Evaluation(pd.DataFrame(rows), metrics.per_class(gold, predicted), matrix, predictions)


def _row(
    name: str, pairs: pd.DataFrame, classes: "pd.Index[str]", cells: np.ndarray, seed: int
) -> dict[str, object]:
    gold, predicted = pairs["gold"], pairs["predicted"]
    estimate = metrics.interval(gold, predicted, seed)
    row: dict[str, object] = {
        "slice": name,
        "count": len(pairs),
        "macro_f1": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "accuracy": float((gold == predicted).mean()),
    }
    figures = metrics.per_class(gold, predicted).set_index("label").reindex(classes)
    for label, values in figures[["precision", "recall", "f1"]].to_dict("index").items():
        row |= {f"{figure}_{label}": value for figure, value in values.items()}
    matrix = metrics.confusion(gold, predicted).reindex(
        index=classes, columns=classes, fill_value=0
    )
    labels, counts = list(classes), matrix.to_numpy()
    return row | {f"{labels[a]}_as_{labels[b]}": counts[a, b] for a, b in cells}
