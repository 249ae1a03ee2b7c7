"""What each threshold would flag, and the threshold that reaches a precision or a recall."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval import metrics
from offenseval.evaluation.predictions import SUREST, Predictions
from offenseval.model.english import NAME
from offenseval.model.head import MAIN, sigmoid
from offenseval.model.scorer import Floats
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
# A precision or recall is trusted if it rests on LEAST_POSTS posts, which gives an interval of
# about ±0.1, and on enough posts that LEAST_WRONG of them would be wrong at the goal.
LEAST_POSTS, LEAST_WRONG = 100, 5
_SAME = 1e-6  # no threshold goes between logits this close, as rounding might swap them
_MOST_CUTS = 2_000  # the resamples choose among at most so many thresholds

Counts = NDArray[np.int64]


class Goal(NamedTuple):
    """The least precision, or the least recall, that a threshold must give."""

    figure: Literal["precision", "recall"]
    least: float


@dataclass(frozen=True)
class Choice:
    """A chosen threshold, and what it gives on the labelled posts. Intervals are of 95%.

    Attributes
    ----------
    threshold, threshold_low, threshold_high : the choice, and the range of the choices made on
        resamples of the posts. A resample in which no threshold reaches the goal counts as 1.
    precision, recall : those of the positive label, each with its exact binomial interval.
    flagged : the share of all posts that get the positive label.
    too_few : whether the labels are too few to trust the choice.
    """

    threshold: float
    threshold_low: float
    threshold_high: float
    precision: float
    precision_low: float
    precision_high: float
    recall: float
    recall_low: float
    recall_high: float
    flagged: float
    too_few: bool


class _Cuts(NamedTuple):
    """Each place to cut the posts, from the surest down: the logits beside it, and what passes."""

    above: Floats
    below: Floats
    hits: Counts
    flagged: Counts


def at_thresholds(made: Predictions, thresholds: Sequence[float] = STEPS) -> pd.DataFrame:
    """Return the `precision`, `recall` and share of posts `flagged` at each `threshold`.

    There are no rows unless a model of two classes made the predictions.
    """
    if made.logits is None:
        return pd.DataFrame(columns=["threshold", "precision", "recall", "flagged"], dtype=float)
    steps, wanted = np.asarray(thresholds, float), made.gold_is_positive
    flagged, hits = (
        pd.Series(len(logits) - np.sort(logits).searchsorted(_logit(steps), "right"))
        for logits in (made.logits, made.logits[wanted])
    )
    return pd.DataFrame(
        {
            "threshold": steps,
            "precision": hits / flagged,
            "recall": hits / wanted.sum(),
            "flagged": flagged / len(wanted),
        }
    )


def choose(made: Predictions, goal: Goal, seed: int = 0) -> tuple[Predictions, Choice]:
    """Return the predictions at the threshold that reaches `goal`, and that choice.

    For a precision it is the one that finds most, and for a recall the one that flags least.
    """
    if made.model is None or made.logits is None:
        raise InputError(
            f"--{goal.figure} chooses the threshold of a model of two classes. "
            + (
                f"This one has {len(made.classes)}."
                if made.model
                else f"To score a file's posts anew, add --model ({NAME} for the shipped one)."
            )
        )
    wanted = made.gold_is_positive
    if not wanted.any() or (wanted.all() and goal.figure == "precision"):
        raise InputError(
            f"{'All' if wanted.any() else 'None'} of the gold labels are {made.positive}, so "
            "they are too few to choose a threshold on. Label some posts of each kind."
        )
    cuts, total = _cuts(made.logits, wanted), int(wanted.sum())
    place = int(_best(cuts.hits[None], cuts.flagged[None], np.array([total]), goal)[0])
    if place < 0:
        raise _out_of_reach(cuts, total, goal)
    threshold = _shortest_decimal(cuts.below[place], cuts.above[place])
    model = made.model.adjusted(threshold)
    chosen = model.heads[0].choose(made.logits[:, None])
    labels = pd.Series(pd.array(made.classes, "str").take(chosen))
    router = made.router and made.router.adjusted(threshold)
    made = replace(made, model=model, labels=labels, router=router)

    hits, flagged = int(cuts.hits[place]), int(cuts.flagged[place])
    low, high = _resampled(cuts, total, len(wanted), goal, seed)
    basis = flagged if goal.figure == "precision" else total
    needed = max(LEAST_POSTS, round(LEAST_WRONG / max(1 - goal.least, 0.001)))
    if basis < needed:
        head = model.heads[0].name
        logger.warning(
            f"The labels are too few to trust this threshold{f' for {head}' * (head != MAIN)}: "
            f"its {goal.figure} rests on {basis:,} of the {len(wanted):,} posts, and needs "
            f"{needed:,}. Label about {math.ceil(len(wanted) * needed / basis / 100) * 100:,} "
            "such posts in all."
        )
    return made, Choice(
        **metrics.Estimate(threshold, min(low, threshold), max(high, threshold)).named("threshold"),
        **metrics.proportion(hits, flagged).named("precision"),
        **metrics.proportion(hits, total).named("recall"),
        flagged=flagged / len(wanted),
        too_few=basis < needed,
    )


def _logit(probabilities: Floats) -> Floats:
    return np.log(probabilities / (1 - probabilities))


def _cuts(logits: Floats, wanted: NDArray[np.bool_]) -> _Cuts:
    """Return the cuts that a threshold can make, but for those that add no positive post."""
    order = np.argsort(-logits, kind="stable")
    limit = float(_logit(np.array(SUREST)))
    above = logits[order].clip(-limit, limit)
    below = np.append(above[1:], -limit)
    places = np.flatnonzero(above - below > _SAME)
    hits = wanted[order].cumsum()[places]
    gains = np.diff(hits, prepend=0) > 0
    places = places[gains]
    return _Cuts(above[places], below[places], hits[gains], places + 1)


def _best(hits: Counts, flagged: Counts, totals: Counts, goal: Goal) -> Counts:
    """Return the best cut in each row of counts, or -1 if none reaches the goal."""
    if not hits.size:
        return np.full(len(hits), -1)
    basis = flagged if goal.figure == "precision" else totals[:, None]
    reached = hits / np.maximum(basis, 1) >= goal.least
    merit = hits * reached if goal.figure == "precision" else reached
    return np.where(reached.any(axis=1), merit.argmax(axis=1), -1)


def _out_of_reach(cuts: _Cuts, total: int, goal: Goal) -> InputError:
    figures = cuts.hits / (cuts.flagged if goal.figure == "precision" else total)
    return InputError(
        f"No threshold gives a {goal.figure} of {goal.least} on these posts. The most is "
        f"{math.floor(figures.max(initial=0) * 1000) / 1000}. Ask for less, or adapt the model "
        "to your posts with `train --base`."
    )


def _shortest_decimal(below: float, above: float) -> float:
    """Return the probability of fewest digits between two logits, and well clear of both."""
    margin = (above - below) / 10
    low, high = sigmoid(np.array([below + margin, above - margin])).tolist()
    rounded = (round((low + high) / 2, digits) for digits in count(1))
    return float(next(number for number in rounded if low <= number <= high))


def _resampled(cuts: _Cuts, total: int, posts: int, goal: Goal, seed: int) -> list[float]:
    """Return the interval of the thresholds that resamples of the posts choose."""
    kept = np.unique(np.linspace(0, len(cuts.hits) - 1, _MOST_CUTS).astype(int))
    hits, false_alarms = cuts.hits[kept], (cuts.flagged - cuts.hits)[kept]
    # The cells are the positive and the other posts between one cut and the next.
    cells = np.diff([[0, *hits, total], [0, *false_alarms, posts - total]])
    draws = np.vstack(list(metrics.resamples(cells.ravel(), seed)))
    right, wrong = draws.reshape(-1, *cells.shape).cumsum(axis=2).swapaxes(0, 1)
    places = _best(right[:, :-1], (right + wrong)[:, :-1], right[:, -1], goal)
    middles = sigmoid((cuts.above + cuts.below)[kept] / 2)
    none = 1.0 if goal.figure == "precision" else 0.0
    return list(map(float, np.quantile(np.append(middles, none)[places], metrics.ENDS)))
