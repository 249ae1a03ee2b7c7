"""The submitted system: label a test set, by training at the best threshold or with a model."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from offenseval.data.discretise import Filter, discretise
from offenseval.data.gold import source_of
from offenseval.data.sources import PostSet
from offenseval.model.bulk import note_without_model
from offenseval.model.routing import Router
from offenseval.study.features import FitPlan, TrainingFeatures
from offenseval.study.groups import NGRAMS, Groups
from offenseval.study.holdout import describe_labelling
from offenseval.study.options import StudyOptions
from offenseval.study.sweep import best_range, distinct_plans, fit_sweeps, plan_sweep, score_fits

logger = logging.getLogger(__name__)


def train_and_label(
    options: StudyOptions, task: str, groups: Groups, test: pd.DataFrame
) -> tuple[NDArray[Any], str]:
    """Return the test posts' labels, and a description of the system.

    With no `groups`, the paper's choose the threshold, as they do in `offenseval threshold`. The
    n-grams then join them in the last fit, unless `options.paper` is set.
    """
    threshold, filter = options.threshold, options.filter_for(task)
    training = options.training(task, without=[test])
    options.require_language_of(training, test, "the test set")
    defaults = options.default_groups(training)
    swept = defaults.expand(groups) or defaults.paper
    # experiments/paper2020/choose_groups.py chose the n-grams. They are wide, and slow to sweep.
    final = swept if groups or options.paper else tuple(dict.fromkeys([*swept, *NGRAMS]))
    posts, development = training.posts, None
    if threshold is None and "average" in posts and ("label" not in posts or filter):
        development = options.development(task, training)
    if development is None:
        rule = describe_labelling(posts, task, threshold, filter)
        posts, plan = discretise(posts, task, threshold, filter), FitPlan()
        features = TrainingFeatures(options.make_groups(final, training), posts, task, [test])
    else:
        plans, scored = plan_choice(posts, task, swept, filter), [test, development.posts]
        features = TrainingFeatures(options.make_groups(final, training), posts, task, scored)
        plan = replace(best_plan(features, plans, development), groups=final)
        rule = describe_labelling(posts, task, plan.threshold, filter)
    logger.info(f"Fitting {', '.join(final)}.")
    fit = features.fit([[plan]])[plan]
    return fit.predict(features.blocks(test["text"])), f"{training.name}, {rule}"


def stored_labels(
    options: StudyOptions, model: Path | str | None, task: str, test: pd.DataFrame
) -> NDArray[Any]:
    """Return the labels of a stored model, or of the shipped ones."""
    router = Router.of(model, None if model else options.language, task)
    if not router.languages:
        options.require_model_language(router.model, test, source_of(test))
    routed = router.score(test["text"])
    note_without_model(routed.without_model, len(test))
    return router.model.classes_[routed.chosen]


def plan_choice(
    posts: pd.DataFrame, task: str, groups: Groups, filter: Filter | None = None
) -> dict[FitPlan, FitPlan]:
    """Return a sweep on some groups, as `distinct_plans` does."""
    plans = plan_sweep(task, "filter" if filter else "average", None, filter)
    return distinct_plans(posts, task, [replace(plan, groups=groups) for plan in plans])


def best_plan(
    features: TrainingFeatures, plans: Mapping[FitPlan, FitPlan], development: PostSet
) -> FitPlan:
    """Run a sweep, and return its best plan on the development set."""
    scores = score_fits(features, fit_sweeps(features, [plans]), development)
    best = list(scores)[best_range(list(scores.values()))[1]]
    logger.info(
        f"The best threshold on {development.name} is {best.threshold:g}, with an optimistic "
        f"macro-F1 of {scores[best]:.3f}."
    )
    return best
