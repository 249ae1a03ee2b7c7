"""Score sets of feature groups on posts that they were not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval.data.discretise import PAPER_THRESHOLDS, Filter, discretise, has_confidences
from offenseval.data.sources import PostSet
from offenseval.data.tasks import get_task
from offenseval.folds import make_folds
from offenseval.study.features import FitPlan, TrainingFeatures
from offenseval.study.groups import Groups
from offenseval.study.options import StudyOptions
from offenseval.svm.arrays import Floats, Labels
from offenseval.svm.design import Design
from offenseval.svm.solver import Fit
from offenseval_features.exceptions import InputError

FOLDS = 5


@dataclass(frozen=True)
class Holdout:
    """Labelled training posts, and a development set or else their own `fold` column."""

    options: StudyOptions
    task: str
    training: PostSet
    development: PostSet | None
    labelling: str

    @property
    def scored(self) -> pd.DataFrame:
        """The posts that get a prediction."""
        return (self.development or self.training).posts

    def __str__(self) -> str:
        trained = f"{self.training.name} ({len(self.training.posts):,} posts, {self.labelling})"
        if self.development is None:
            return f"Cross-validated in {self.scored['fold'].nunique()} folds on {trained}."
        return f"Trained on {trained}; scored on {self.development.name} ({len(self.scored):,})."


@dataclass(frozen=True)
class Outcome:
    """One set of groups' scores and labels. Post `i` was scored by `fits[fold[i]]`."""

    fits: list[Fit]
    fold: NDArray[np.intp]
    scores: Floats
    predicted: Labels

    @classmethod
    def of(cls, fits: list[Fit], design: Design, fold: NDArray[np.intp] | None = None) -> "Outcome":
        """Score each post with the fit that left its `fold` out, or all with a single fit."""
        fold = np.zeros(len(design), np.intp) if fold is None else fold
        own = fold, np.arange(len(design))
        scores = np.array([fit.decide(design) for fit in fits])[own]
        return cls(fits, fold, scores, np.array([fit.predict(design) for fit in fits])[own])


def choose_holdout(options: StudyOptions, task: str, folds: int | None = None) -> Holdout:
    """Use the development set, unless `folds` is given or there is none."""
    task = get_task(task).name
    threshold, filter = options.threshold, options.filter_for(task)
    discretised = threshold is not None or filter is not None
    if folds is not None and (options.dev is not None or discretised):
        raise InputError(
            "--folds cross-validates on gold labels, so it takes no --dev, --threshold or --filter."
        )
    on_gold = folds is not None or (
        task == "C" and options.dev is None and options.train is None and not discretised
    )
    training = options.training(task, "gold" if on_gold else "any")
    development = None if folds else options.development(task, training)
    posts = training.posts
    if training.is_sample and not on_gold:
        posts = posts.drop(columns="label")  # the sample stands in for SOLID
    if development is None and (discretised or "label" not in posts):
        fetchable = task != "C" and training.is_official
        raise InputError(
            f"Labels made from the confidences of {training.name} need a development set to be "
            "scored on. Give one with --dev"
            + (", or run `offenseval fetch development`." if fetchable else ".")
        )
    labelling = describe_labelling(posts, task, threshold, filter)
    posts = discretise(posts, task, threshold, filter)
    if development is None:
        numbers = np.empty(len(posts), np.intp)
        for number, fold in enumerate(make_folds(posts, folds or FOLDS, seed=options.seed)):
            numbers[fold.test] = number
        posts = posts.assign(fold=numbers)
    return Holdout(options, task, replace(training, posts=posts), development, labelling)


def describe_labelling(
    posts: pd.DataFrame, task: str, threshold: float | None, filter: Filter | None
) -> str:
    """Say how `discretise` labels these posts."""
    if not has_confidences(posts) or ("label" in posts and threshold is None and filter is None):
        return "gold labels"
    threshold = PAPER_THRESHOLDS.get(task) if threshold is None else threshold
    rule = "the likeliest class" if threshold is None else f"threshold {threshold:g}"
    return f"{rule}, keeping {filter}" if filter else rule


class GroupFits:
    """The `features` of the groups in `names`, and the `outcomes` of some sets of those groups.

    Each set's fit starts from the one before it in its chain.
    """

    def __init__(self, holdout: Holdout, names: Groups, chains: Sequence[Sequence[Groups]]) -> None:
        self.holdout, training, posts = holdout, holdout.training, holdout.scored
        groups = holdout.options.make_groups(names, training)
        self.features = TrainingFeatures(groups, training.posts, holdout.task, [posts])
        fold = None if holdout.development else posts["fold"].to_numpy()
        design = self.features.blocks(posts["text"]) if fold is None else self.features.design
        folds = [None] if fold is None else range(fold.max() + 1)
        fits = self.features.fit([[FitPlan(g, fold=k) for g in c for k in folds] for c in chains])
        self.outcomes = {
            own: Outcome.of([fits[FitPlan(own, fold=k)] for k in folds], design, fold)
            for chain in chains
            for own in chain
        }
