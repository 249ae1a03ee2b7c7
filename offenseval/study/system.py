"""The paper's submitted system: train at the best threshold, and label a test set."""

import logging
from collections.abc import Sequence
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from offenseval.data.discretise import PAPER_THRESHOLDS, Filter, discretise
from offenseval.study.bench import Bench, Trial
from offenseval.study.holdout import describe_labelling
from offenseval.study.setting import Setting
from offenseval.study.sweep import best_range, distinct_trials, fit_sweeps, plan_sweep, score_fits

logger = logging.getLogger(__name__)


def train_and_label(
    setting: Setting,
    task: str,
    groups: Sequence[str],
    test: pd.DataFrame,
    threshold: float | None,
    filter: Filter | None,
) -> tuple[NDArray[Any], str]:
    """Return the test posts' labels, and a description of the system."""
    training = setting.training(task, without=[test])
    posts = training.posts
    open_question = (
        task in PAPER_THRESHOLDS
        and threshold is None
        and ("label" not in posts or filter is not None)
    )
    development = setting.development(task, training) if open_question else None
    if development is None or "average" not in posts:
        rule = describe_labelling(posts, task, threshold, filter)
        posts = discretise(posts, task, threshold, filter)
        bench = Bench(setting.make_groups(groups, training), posts, task, [test])
        fit = bench.fit([[Trial()]])[Trial()]
    else:
        same = distinct_trials(
            posts, task, plan_sweep(task, "filter" if filter else "average", None, filter)
        )
        bench = Bench(setting.make_groups(groups, training), posts, task, [test, development.posts])
        fits = fit_sweeps(bench, [same])
        scores = score_fits(bench, fits, development)
        best = list(scores)[best_range(list(scores.values()))[1]]
        logger.info(
            f"The best threshold on {development.name} is {best.threshold:g}, with an optimistic "
            f"macro-F1 of {scores[best]:.3f}."
        )
        fit, rule = fits[best], describe_labelling(posts, task, best.threshold, filter)
    return fit.predict(bench.blocks(test["text"])), f"{training.name}, {rule}"
