"""Fit once for each threshold or filter, and pick the best: the paper's section 2."""

import logging
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from offenseval.data.discretise import PAPER_FILTERS, Filter, discretise
from offenseval.data.sources import PostSet
from offenseval.metrics import macro_f1
from offenseval.study.features import FitPlan, TrainingFeatures
from offenseval.svm.solver import Fit
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

SPAN = (0.25, 0.60)
STEP = 0.01
CHAIN = 18  # fits in a chain, in which each starts from the one before
# Task C's likeliest class has at least a third of the confidence, so its bound lies higher.
SPAN_C = (0.35, 0.70)
SEARCH_LOW = (0.20, 0.25, 0.30, 0.35, 0.40)
SEARCH_HIGH = (0.40, 0.50, 0.60, 0.70)
SEARCH_STD = (0.15, 0.20, 0.25, 0.30)


def steps(span: tuple[float, float]) -> list[float]:
    """Return the thresholds from the first to the last, 0.01 apart.

    >>> steps((0.38, 0.4))
    [0.38, 0.39, 0.4]
    """
    first, last = span
    if not 0 <= first <= last <= 1:
        raise InputError(f"Thresholds run upwards from 0 to 1, but these are {first} and {last}.")
    return [round(first + STEP * step, 12) for step in range(int((last - first) / STEP + 1e-9) + 1)]


def plan_sweep(
    task: str, strategy: str, span: tuple[float, float] | None = None, filter: Filter | None = None
) -> list[FitPlan]:
    """Return the plans of the strategy `average`, `filter` or `search`."""
    if strategy == "search":
        lows = (0.0,) if task == "C" else SEARCH_LOW
        # Each filter differs from the one before it in one bound, by one step.
        bounds = [
            Filter(low, high, std)
            for row, (std, high) in enumerate(product(SEARCH_STD, SEARCH_HIGH))
            for low in lows[:: -1 if row % 2 else 1]
        ]
        return [FitPlan(threshold=None if task == "C" else f.high, filter=f) for f in bounds]
    if task == "C":
        if strategy == "average" or filter is not None:
            return [FitPlan(filter=None if strategy == "average" else filter)]
        return [FitPlan(filter=Filter(0, least, 1)) for least in steps(span or SPAN_C)]
    filter = None if strategy == "average" else filter or PAPER_FILTERS[task]
    return [FitPlan(threshold=threshold, filter=filter) for threshold in steps(span or SPAN)]


def distinct_plans(
    posts: pd.DataFrame, task: str, plans: Sequence[FitPlan]
) -> dict[FitPlan, FitPlan]:
    """Map each plan to the first with the same posts and labels, so that they share one fit.

    Plans that leave a single class are left out, and it is an error if all do.
    """
    firsts: dict[tuple[Filter | None, int], FitPlan] = {}
    same = {}
    for plan in plans:
        labels = plan.labels(posts, task)[plan.keeps(posts)]
        if len(labels) and (labels != labels[0]).any():
            count = int((labels == "OFF").sum() + (labels == "UNT").sum())
            same[plan] = firsts.setdefault((plan.filter, count), plan)
    if not same:
        middle = plans[len(plans) // 2]
        discretise(posts, task, middle.threshold, middle.filter)  # raises, naming the cause
    if skipped := len(plans) - len(same):
        logger.info(f"Skipping {skipped} of {len(plans)} fits, which would have a single class.")
    return same


def fit_sweeps(
    features: TrainingFeatures, sweeps: Sequence[Mapping[FitPlan, FitPlan]]
) -> dict[FitPlan, Fit]:
    """Fit what `distinct_plans` returned, for each of several strategies."""
    distinct = [list(dict.fromkeys(same.values())) for same in sweeps]
    fits = features.fit(
        [own[at : at + CHAIN] for own in distinct for at in range(0, len(own), CHAIN)]
    )
    return {plan: fits[first] for same in sweeps for plan, first in same.items()}


def score_fits(
    features: TrainingFeatures, fits: Mapping[FitPlan, Fit], held_out: PostSet
) -> dict[FitPlan, float]:
    """Return each fit's macro-F1 on a validation set."""
    design, gold = features.blocks(held_out.posts["text"]), held_out.posts["label"].to_numpy()
    return {plan: macro_f1(gold, fit.predict(design)) for plan, fit in fits.items()}


def best_range(scores: Sequence[float]) -> tuple[int, int, int]:
    """Return the first, middle and last place of the best score. Of several runs, the longest.

    >>> best_range([0.8, 0.7, 0.8, 0.8, 0.8, 0.6])
    (2, 3, 4)
    """
    values = np.asarray(scores)
    best = np.concatenate([[False], values >= values.max() - 1e-12, [False]])
    starts, stops = np.flatnonzero(np.diff(best)).reshape(-1, 2).T
    longest = (stops - starts).argmax()
    first, last = int(starts[longest]), int(stops[longest]) - 1
    return first, (first + last) // 2, last
