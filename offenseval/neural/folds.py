"""Stratified folds, or one stratified split, of labelled posts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from offenseval_features.exceptions import InputError
from offenseval_features.text.words import comparison_keys

MIN_TRAINING = 2  # posts of each class


@dataclass(frozen=True, eq=False)
class Fold:
    """The positions of a training part and of its test part."""

    number: int
    train: NDArray[np.intp]
    test: NDArray[np.intp]


def repeat_groups(texts: list[str]) -> NDArray[np.intp]:
    """Number the posts, giving one number to those that differ only in case, marks or handles."""
    keys = comparison_keys(texts)
    exact = pd.factorize(pd.Series(texts))[0]
    groups: NDArray[np.intp] = pd.factorize(np.where(keys == 0, -1 - exact, keys))[0]
    return groups


def make_folds(
    posts: pd.DataFrame, folds: int, split: float | None, scatter_repeats: bool, seed: int
) -> list[Fold]:
    """Return `folds` folds or, given `split`, one that trains on that share of the posts."""
    if folds < 2 or (split is not None and not 0 < split < 1):
        raise InputError("Expected 2 folds or more, or a split between 0 and 1, such as 0.6.")
    groups = np.arange(len(posts)) if scatter_repeats else repeat_groups(posts["text"].tolist())
    labels = posts["label"].to_numpy()[np.unique(groups, return_index=True)[1]]
    counts = pd.Series(labels).value_counts().reindex(posts["label"].unique(), fill_value=0)
    if len(counts) < 2:
        raise InputError(f"Every post has the label {counts.index[0]!r}. Give two labels or more.")
    if split is None:
        needed = max(folds, 2 * MIN_TRAINING)
        splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    else:
        needed = int(np.ceil(max(MIN_TRAINING / split, 1 / (1 - split)))) + 1
        splitter = StratifiedShuffleSplit(1, train_size=split, random_state=seed)
    if counts.min() < needed:
        raise InputError(
            f"The label {counts.idxmin()!r} has {counts.min()} distinct posts, and "
            f"{f'{folds} folds need' if split is None else f'a split of {split} needs'} {needed}. "
            "Add posts, merge that label with another, or divide the posts otherwise."
        )
    tests = [np.isin(groups, test) for _, test in splitter.split(labels, labels)]
    return [
        Fold(number, np.flatnonzero(~test), np.flatnonzero(test))
        for number, test in enumerate(tests, start=1)
    ]
