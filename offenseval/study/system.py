"""The submitted system: train at the best threshold, and label a test set."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from offenseval.data.discretise import Filter, discretise
from offenseval.data.sources import PostSet
from offenseval.study.bench import Bench, Trial
from offenseval.study.holdout import Groups, describe_labelling
from offenseval.study.setting import PAPER_GROUPS, Setting
from offenseval.study.sweep import best_range, distinct_trials, fit_sweeps, plan_sweep, score_fits

logger = logging.getLogger(__name__)

# Chosen by experiments/paper2020/choose_groups.py. They are wide, and so slow to sweep.
NGRAMS = ("words", "chars")


def train_and_label(
    setting: Setting,
    task: str,
    groups: Groups,
    test: pd.DataFrame,
    threshold: float | None,
    filter: Filter | None,
) -> tuple[NDArray[Any], str]:
    """Return the test posts' labels, and a description of the system.

    With no `groups`, the paper's choose the threshold, as they do in `offenseval threshold`. The
    n-grams then join them in the last fit, unless the setting asks for the paper's recipe.
    """
    swept = groups or PAPER_GROUPS
    final = swept if groups or setting.paper else (*swept, *NGRAMS)
    training = setting.training(task, without=[test])
    posts, development = training.posts, None
    if threshold is None and "average" in posts and ("label" not in posts or filter):
        development = setting.development(task, training)
    if development is None:
        rule = describe_labelling(posts, task, threshold, filter)
        posts, trial = discretise(posts, task, threshold, filter), Trial()
        bench = Bench(setting.make_groups(final, training), posts, task, [test])
    else:
        trials = plan_choice(posts, task, swept, filter)
        bench = Bench(setting.make_groups(final, training), posts, task, [test, development.posts])
        trial = replace(best_trial(bench, trials, development), groups=final)
        rule = describe_labelling(posts, task, trial.threshold, filter)
    logger.info(f"Fitting {', '.join(final)}.")
    fit = bench.fit([[trial]])[trial]
    return fit.predict(bench.blocks(test["text"])), f"{training.name}, {rule}"


def plan_choice(
    posts: pd.DataFrame, task: str, groups: Groups, filter: Filter | None = None
) -> dict[Trial, Trial]:
    """Return a sweep on some groups, as `distinct_trials` does."""
    trials = plan_sweep(task, "filter" if filter else "average", None, filter)
    return distinct_trials(posts, task, [replace(trial, groups=groups) for trial in trials])


def best_trial(bench: Bench, trials: Mapping[Trial, Trial], development: PostSet) -> Trial:
    """Run a sweep, and return its best trial on the development set."""
    scores = score_fits(bench, fit_sweeps(bench, [trials]), development)
    best = list(scores)[best_range(list(scores.values()))[1]]
    logger.info(
        f"The best threshold on {development.name} is {best.threshold:g}, with an optimistic "
        f"macro-F1 of {scores[best]:.3f}."
    )
    return best
