"""Divide labelled posts into stratified folds, in which the repeats of a post stay together."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from offenseval.data.gold import source_of
from offenseval_features.exceptions import InputError
from offenseval_features.text.text_column import TextColumn
from offenseval_features.text.words import comparison_keys

MIN_TRAINING = 2  # posts of each class
SEEDS = 2**32  # scikit-learn takes no larger one


@dataclass(frozen=True, eq=False)
class Fold:
    """The positions of a training part and of its test part. `number` counts from 1."""

    number: int
    train: NDArray[np.intp]
    test: NDArray[np.intp]


def repeat_groups(texts: Iterable[Any]) -> NDArray[np.intp]:
    """Number the posts, giving one number to those that differ only in case, marks or handles.

    A post with no word is a repeat only of the very same text.

    >>> repeat_groups(["Go away", "@jo ???", "@al go away!", "...", "@jo ???"]).tolist()
    [0, 1, 0, 2, 1]
    """
    posts = TextColumn(texts)
    keys = comparison_keys(posts)
    wordless = np.flatnonzero(keys == 0)
    seen: dict[str, int] = {}
    keys[wordless] = [seen.setdefault(text, -1 - len(seen)) for text in posts.take(wordless)]
    return pd.factorize(keys)[0]


def draw_folds(
    groups: NDArray[np.intp],
    labels: ArrayLike,
    folds: int,
    seed: int,
    scored: NDArray[np.bool_] | None = None,
) -> NDArray[np.int32]:
    """Return each post's fold, counted from 0.

    Parameters
    ----------
    groups : from `repeat_groups`. A group has one fold, and counts under its first post's label.
    labels : one for each post.
    folds : how many to draw. There are fewer if no class has that many distinct posts.
    seed : the same seed gives the same folds.
    scored : which posts may be scored; by default all. Any other post gets the fold -1, unless it
        repeats one of these: no post is then scored by a model that saw it.
    """
    rows = np.arange(len(groups)) if scored is None else np.flatnonzero(scored)
    distinct, firsts = np.unique(groups[rows], return_index=True)
    classes = pd.factorize(np.asarray(labels)[rows[firsts]])[0]
    drawn = np.full(groups.max() + 1, -1, np.int32)
    drawn[distinct] = 0
    if (folds := min(folds, np.bincount(classes).max())) > 1:
        splitter = StratifiedKFold(folds, shuffle=True, random_state=seed % SEEDS)
        with warnings.catch_warnings(action="ignore"):  # of a class that some folds lack
            for fold, (_, test) in enumerate(splitter.split(classes, classes)):
                drawn[distinct[test]] = fold
    return drawn[groups]


def make_folds(
    posts: pd.DataFrame,
    folds: int,
    split: float | None = None,
    scatter_repeats: bool = False,
    seed: int = 0,
) -> list[Fold]:
    """Return folds of which each has every class, or else say which class has too few posts.

    Parameters
    ----------
    posts : a table with `text` and `label`.
    folds : how many to draw.
    split : if given, there is one fold, which trains on this share of the posts.
    scatter_repeats : let a post's repeats fall into different folds, as Mishra et al. do.
    seed : the same seed gives the same folds.
    """
    if folds < 2 or (split is not None and not 0 < split < 1):
        raise InputError("Expected 2 folds or more, or a split between 0 and 1, such as 0.6.")
    groups = np.arange(len(posts)) if scatter_repeats else repeat_groups(posts["text"])
    labels = posts["label"].iloc[np.unique(groups, return_index=True)[1]]
    counts = labels.value_counts().reindex(posts["label"].unique(), fill_value=0)
    if len(counts) < 2:
        raise InputError(f"Every post has the label {counts.index[0]!r}. Give two labels or more.")
    if split is None:
        division, needed = f"{folds} folds need", max(folds, 2 * MIN_TRAINING)
    else:
        division = f"a split of {split} needs"
        needed = int(np.ceil(max(MIN_TRAINING / split, 1 / (1 - split)))) + 1
    if counts.min() < needed:
        raise InputError(
            f"{source_of(posts)}: the label {counts.idxmin()!r} has {counts.min()} distinct posts, "
            f"and {division} {needed}. Add posts, merge that label with another, or use fewer "
            "--folds."
        )
    if split is None:
        drawn = draw_folds(groups, posts["label"], folds, seed)
        tests = [drawn == fold for fold in range(folds)]
    else:
        splitter = StratifiedShuffleSplit(1, train_size=split, random_state=seed % SEEDS)
        tests = [np.isin(groups, test) for _, test in splitter.split(labels, labels)]
    return [
        Fold(number, np.flatnonzero(~test), np.flatnonzero(test))
        for number, test in enumerate(tests, start=1)
    ]
