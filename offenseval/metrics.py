"""Macro-F1 and per-class figures, with bootstrap intervals.

As in scikit-learn, the macro average is over the classes that are gold or predicted at least once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval_features.exceptions import InputError

RESAMPLES = 2_000
LEVEL = 0.95
ENDS = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)  # the quantiles that bound an interval
_CELLS_AT_ONCE = 2_000_000

Labels = Any  # a list, array or Series of labels


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    def named(self, name: str) -> dict[str, Any]:
        """Return three columns of a table. Those of macro-F1's interval are `low` and `high`."""
        prefix = "" if name == "macro_f1" else f"{name}_"
        return {name: self.value, f"{prefix}low": self.low, f"{prefix}high": self.high}


def macro_f1(gold: Labels, predicted: Labels) -> float:
    """Return the mean of the classes' F1.

    >>> round(macro_f1(["OFF", "OFF", "NOT"], ["OFF", "NOT", "NOT"]), 3)
    0.667
    """
    cells, counts, _ = _tally(gold, predicted)
    return float(np.nanmean(_f1(cells[0], cells[1], counts[None])))


def confusion(gold: Labels, predicted: Labels) -> pd.DataFrame:
    """Return the count of posts for each gold label (rows) and predicted label (columns)."""
    cells, counts, classes = _tally(gold, predicted)
    matrix = np.zeros((len(classes), len(classes)), np.int64)
    matrix[cells[0], cells[1]] = counts
    return pd.DataFrame(matrix, classes.rename("gold"), classes.rename("predicted"))


def per_class(gold: Labels, predicted: Labels) -> pd.DataFrame:
    """Return the `label`, `precision`, `recall`, `f1` and gold `count` of each class."""
    table = confusion(gold, predicted)
    matrix = table.to_numpy()
    hits, actual, called = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    return pd.DataFrame(
        {
            "label": table.index.to_numpy(),
            "precision": hits / np.maximum(called, 1),
            "recall": hits / np.maximum(actual, 1),
            "f1": 2 * hits / (actual + called),
            "count": actual,
        }
    )


def interval(gold: Labels, predicted: Labels, seed: int = 0) -> Estimate:
    """Return macro-F1 and its interval."""
    cells, counts, _ = _tally(gold, predicted)
    return _estimate(_bootstrap(cells, counts, seed)[0])


def paired_difference(gold: Labels, predicted: Labels, base: Labels, seed: int = 0) -> Estimate:
    """Return the macro-F1 of `predicted` less that of `base`, both on the same resamples."""
    cells, counts, _ = _tally(gold, predicted, base)
    scores = _bootstrap(cells, counts, seed)
    return _estimate(scores[0] - scores[1])


def proportion(hits: int, trials: int) -> Estimate:
    """Return a share with its exact binomial interval, which holds for small counts too."""
    from scipy.stats import binomtest

    low, high = binomtest(hits, trials).proportion_ci(LEVEL)
    return Estimate(hits / trials, float(low), float(high))


def resamples(counts: NDArray[np.integer[Any]], seed: int) -> Iterator[NDArray[np.intp]]:
    """Yield batches of bootstrap resamples, as rows like `counts`: the posts of each kind.

    A resample is one multinomial draw over the kinds, so its cost ignores the number of posts.
    """
    rng, step = np.random.default_rng(seed), max(_CELLS_AT_ONCE // len(counts), 1)
    for done in range(0, RESAMPLES, step):
        yield rng.multinomial(counts.sum(), counts / counts.sum(), min(step, RESAMPLES - done))


def _tally(*columns: Labels) -> tuple[NDArray[np.intp], NDArray[np.intp], "pd.Index[Any]"]:
    """Count each combination of labels that occurs. Returns them as columns of class numbers."""
    lengths = [len(column) for column in columns]
    if len(set(lengths)) > 1 or not lengths[0]:
        raise InputError(f"Expected as many predictions as gold labels, and some; got {lengths}.")
    coded = list(map(_factorize, columns))
    classes = pd.Index(sorted({label for _, found in coded for label in found}))
    shape = (len(classes),) * len(columns)
    numbers = tuple(classes.get_indexer(found)[codes] for codes, found in coded)
    cells, counts = np.unique(np.ravel_multi_index(numbers, shape), return_counts=True)
    return np.array(np.unravel_index(cells, shape)), counts, classes


def _factorize(labels: Labels) -> tuple[Any, Any]:
    if isinstance(labels, np.ndarray) and labels.dtype.kind == "U":  # pandas would box each one
        found = np.unique(labels)
        return found.searchsorted(labels), found.tolist()
    return pd.factorize(pd.Series(labels), use_na_sentinel=False)


def _f1(
    gold: NDArray[np.intp], predicted: NDArray[np.intp], counts: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Return each class's F1, or NaN, for each row of `counts`: the posts in each cell."""
    size = int(max(gold.max(), predicted.max())) + 1
    offsets = np.arange(len(counts))[:, None] * size

    def total(classes: NDArray[np.intp], weights: NDArray[np.intp]) -> NDArray[Any]:
        sums = np.bincount((offsets + classes).ravel(), weights.ravel(), len(counts) * size)
        return sums.reshape(-1, size)

    seen = total(gold, counts) + total(predicted, counts)
    f1 = 2 * total(gold, counts * (gold == predicted)) / np.maximum(seen, 1)
    return np.where(seen > 0, f1, np.nan)


def _bootstrap(cells: NDArray[np.intp], counts: NDArray[np.intp], seed: int) -> NDArray[np.float64]:
    """Return each system's macro-F1 on the posts (first) and on each resample of them.

    A rare class that a resample lacks keeps its F1, or the mean would leave it out.
    """
    wholes = [_f1(cells[0], system, counts[None]) for system in cells[1:]]
    scores = [np.array([np.nanmean(whole, axis=1) for whole in wholes])]
    for draws in resamples(counts, seed):
        drawn = (_f1(cells[0], system, draws) for system in cells[1:])
        filled = (
            np.where(np.isnan(f1), whole, f1) for f1, whole in zip(drawn, wholes, strict=True)
        )
        scores.append(np.array([np.nanmean(f1, axis=1) for f1 in filled]))
    return np.concatenate(scores, axis=1)


def _estimate(scores: NDArray[np.float64]) -> Estimate:
    low, high = np.quantile(scores[1:], ENDS)
    return Estimate(float(scores[0]), float(low), float(high))
