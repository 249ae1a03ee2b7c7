"""Score sets of feature groups on posts that they were not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval.data.discretise import PAPER_THRESHOLDS, Filter, discretise, has_confidences
from offenseval.data.sources import PostSet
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

    task: str
    training: PostSet
    development: PostSet | None
    labelling: str

    @property
    def scored(self) -> pd.DataFrame:
        """The posts that get a prediction."""
        return (self.development or self.training).posts

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.training.paths + (self.development.paths if self.development else ())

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
    def of(cls, fit: Fit, design: Design) -> "Outcome":
        """Return the outcome of one fit on every post."""
        return cls([fit], np.zeros(len(design), np.intp), fit.decide(design), fit.predict(design))


def choose_holdout(
    options: StudyOptions,
    task: str,
    threshold: float | None = None,
    filter: Filter | None = None,
    folds: int | None = None,
) -> Holdout:
    """Use the development set, unless `folds` is given or there is none."""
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
    return Holdout(task, replace(training, posts=posts), development, labelling)


def describe_labelling(
    posts: pd.DataFrame, task: str, threshold: float | None, filter: Filter | None
) -> str:
    """Say how `discretise` labels these posts."""
    if not has_confidences(posts) or ("label" in posts and threshold is None and filter is None):
        return "gold labels"
    threshold = PAPER_THRESHOLDS.get(task) if threshold is None else threshold
    rule = "the likeliest class" if threshold is None else f"threshold {threshold:g}"
    return f"{rule}, keeping {filter}" if filter else rule


def try_groups(
    features: TrainingFeatures, holdout: Holdout, chains: Sequence[Sequence[Groups]]
) -> dict[Groups, Outcome]:
    """Fit and score each set of groups. Each fit starts from the last in its chain."""
    posts = holdout.scored
    folds: Sequence[int | None]
    if holdout.development:
        design, own_fold, folds = (
            features.blocks(posts["text"]),
            np.zeros(len(posts), np.intp),
            [None],
        )
    else:
        design, own_fold = features.design, posts["fold"].to_numpy()
        folds = range(own_fold.max() + 1)
    fitted = features.fit([[FitPlan(g, fold=k) for g in chain for k in folds] for chain in chains])
    outcomes = {}
    for groups in (groups for chain in chains for groups in chain):
        fits = [fitted[FitPlan(groups, fold=fold)] for fold in folds]
        scores, predicted = fits[0].decide(design), fits[0].predict(design)
        for fold, fit in enumerate(fits[1:], 1):
            scores[own_fold == fold] = fit.decide(design)[own_fold == fold]
            predicted[own_fold == fold] = fit.predict(design)[own_fold == fold]
        outcomes[groups] = Outcome(fits, own_fold, scores, predicted)
    return outcomes
