"""The labels that a caller passes to `fit`: one column or several, checked and numbered."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from offenseval.data.labels import MAX_CLASSES
from offenseval.model.head import MAIN
from offenseval_features.exceptions import InputError

NOT_RATED = -1  # in place of a class's number


@dataclass(frozen=True, eq=False)
class Target:
    """What one head is to learn: its name, its sorted classes, and each post's place among them."""

    name: str
    classes: NDArray[Any]
    codes: NDArray[np.int16]


def label_table(y: Any, threshold: float | None) -> pd.DataFrame:
    """Return a column of labels for each head, under its name. `threshold` cuts ratings first."""
    if y is None:
        raise InputError("Training requires y to be passed, but the target y is None.")
    if not isinstance(y, pd.DataFrame | pd.Series | np.ndarray):
        y = y.to_pandas() if hasattr(y, "to_pandas") else list(y)
    table = pd.DataFrame(y)
    if table.shape[1] == 1 and np.ndim(y) == 2:
        column_or_1d(y, warn=True)  # scikit-learn's usual warning
    names = [MAIN] if table.shape[1] == 1 else list(map(str, table.columns))
    if len(set(names)) < len(names):
        raise InputError(f"Each column of labels needs a name of its own, and got {names}.")
    table = table.set_axis(names, axis=1)
    if threshold is None:
        return table
    ratings = table.apply(pd.to_numeric, errors="coerce")
    if (ratings.isna() & table.notna() & (table != "")).any(axis=None):
        raise InputError("With a threshold, each label must be a number, such as a confidence.")
    return pd.DataFrame((ratings >= threshold).astype("Int64").mask(ratings.isna()))


def targets_of(
    y: Any, posts: int, threshold: float | None, fewest_classes: int = 2
) -> list[Target]:
    """Return the target of each column. If there are several, a blank means "not rated"."""
    table = label_table(y, threshold)
    if len(table) != posts or not posts:
        raise InputError(f"Expected one label for each of {posts:,} posts, got {len(table):,}.")
    several = table.shape[1] > 1
    return [_target(str(name), table[name], several, fewest_classes) for name in table]


def _target(name: str, labels: "pd.Series[Any]", several: bool, fewest_classes: int) -> Target:
    codes, found = pd.factorize(labels.mask(labels == "") if labels.dtype.kind == "O" else labels)
    values, where = found.tolist(), f" in {name!r}" * several
    if codes.min() < 0 and not several:
        raise InputError(f"Post {codes.argmin():,} has no label. Label it, or leave it out.")
    if any(isinstance(value, float) and not value.is_integer() for value in values):
        raise InputError(
            f"Unknown label type: the labels{where} are continuous, as ratings or confidences are. "
            "Give a threshold to cut them at."
        )
    if len({isinstance(value, str) for value in values}) > 1:
        raise InputError(f"The labels{where} mix strings and numbers. Use one or the other.")
    if not fewest_classes <= len(values) <= MAX_CLASSES:
        raise InputError(
            f"Expected 2 to {MAX_CLASSES} classes{where}, got {len(values):,} "
            f"class{'es' * (len(values) != 1)}."
        )
    if several and isinstance(values[0], float):  # pandas makes floats of a column with blanks
        values = list(map(int, values))
    classes, places = np.unique(values, return_inverse=True)
    return Target(name, classes, np.append(places, NOT_RATED).astype(np.int16)[codes])
