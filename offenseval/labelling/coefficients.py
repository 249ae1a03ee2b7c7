"""Cohen's and Fleiss's kappa and Krippendorff's alpha, for labels that have no order.

Each takes `codes`, which is posts × annotators with -1 for no label, and `weights`, which is
resamples × posts and says how often each post counts. It returns a value for each resample: NaN
where only one label was used, since chance then explains all agreement.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from offenseval.metrics import ENDS, resamples

Codes: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]


def observed(codes: Codes, weights: Floats) -> Floats:
    """Return the share of pairs of labels on one post that are the same, averaged over posts."""
    counts = _counts(codes)
    given = counts.sum(axis=1)
    alike = (counts.power(2).sum(axis=1) - given) / (given * (given - 1))
    return np.asarray(weights @ alike / weights.sum(axis=1))


def cohen(codes: Codes, weights: Floats) -> Floats:
    """Cohen (1960): two annotators, each with their own shares of the labels."""
    first, second = (weights @ _counts(codes[:, [one]], codes.max() + 1) for one in (0, 1))
    chance = (first * second).sum(axis=1) / weights.sum(axis=1) ** 2
    return _above_chance(observed(codes, weights), chance)


def fleiss(codes: Codes, weights: Floats) -> Floats:
    """Fleiss (1971): every post has the same number of labels."""
    totals = weights @ _counts(codes)
    return _above_chance(
        observed(codes, weights), (totals**2).sum(axis=1) / totals.sum(axis=1) ** 2
    )


def krippendorff(codes: Codes, weights: Floats) -> Floats:
    """Krippendorff's nominal alpha: every post has two labels or more."""
    totals = weights @ _counts(codes)
    size = totals.sum(axis=1)
    chance = (totals * (totals - 1)).sum(axis=1) / (size * (size - 1))
    return _above_chance(observed(codes, weights * (codes >= 0).sum(axis=1)), chance)


def measure(labels: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Return each coefficient with its 95% bootstrap interval, on the posts that it can use.

    `labels` is posts × annotators, with a missing value where one gave no label.
    """
    codes = pd.factorize(labels.to_numpy(object).ravel(), sort=True)[0].reshape(labels.shape)
    given = (codes >= 0).sum(axis=1)
    measures = [
        ("observed agreement", "all", observed, codes[given >= 2]),
        ("Krippendorff's alpha", "all", krippendorff, codes[given >= 2]),
        ("Fleiss's kappa", "all", fleiss, codes[given == codes.shape[1]]),
    ]
    rows = [
        (name, who, len(part), *_estimate(formula, part, seed))
        for name, who, formula, part in measures
    ]
    for pair in combinations(range(codes.shape[1]), 2):
        both = codes[:, pair][(codes[:, pair] >= 0).all(axis=1)]
        if len(both):
            who = " and ".join(labels.columns[list(pair)])
            rows.append(("Cohen's kappa", who, len(both), *_estimate(cohen, both, seed)))
    return pd.DataFrame(rows, columns=["measure", "annotators", "posts", "value", "low", "high"])


def _estimate(
    formula: Callable[[Codes, Floats], Floats], codes: Codes, seed: int
) -> tuple[float, ...]:
    if not len(codes):
        return (np.nan,) * 3
    # Posts with the same labels are alike, so a resample is one draw over the distinct rows.
    tally = pd.DataFrame(codes).value_counts().sort_index()
    distinct, counts = tally.index.to_frame().to_numpy(), tally.to_numpy()
    value = float(formula(distinct, counts[None].astype(float))[0])
    if np.isnan(value):
        return (np.nan,) * 3
    values = [formula(distinct, draws.astype(float)) for draws in resamples(counts, seed)]
    return value, *np.nanquantile(np.concatenate(values), ENDS)


def _counts(codes: Codes, classes: int | None = None) -> Any:
    """Count each label on each post."""
    posts, _ = np.nonzero(codes >= 0)
    shape = (len(codes), classes or codes.max() + 1)
    return sparse.csr_array((np.ones(len(posts)), (posts, codes[codes >= 0])), shape)


def _above_chance(agreement: Floats, chance: Floats) -> Floats:
    return np.asarray((agreement - chance) / np.where(chance < 1, 1 - chance, np.nan))
