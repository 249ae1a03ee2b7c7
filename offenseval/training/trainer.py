"""Train one head at a time on a set of posts, whose features are computed once."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval.folds import draw_folds, repeat_groups
from offenseval.metrics import interval, per_class
from offenseval.model.scorer import Floats, Indices
from offenseval.model.scoring import Model
from offenseval.svm.design import Design, fit_groups, fitting_sample
from offenseval.training.fitting import Fitter
from offenseval.training.folding import fold
from offenseval.training.targets import NOT_RATED, Target
from offenseval.training.tuning import confirming_folds, tune, tuning_sample
from offenseval_features.exceptions import InputError
from offenseval_features.group import FeatureGroup
from offenseval_features.text.private import storable
from offenseval_features.text.text_column import TextColumn
from offenseval_features.text.tokeniser import Tokeniser, plain_tokeniser

logger = logging.getLogger(__name__)

TOLERANCE = 1e-5  # of the last fit


@dataclass(frozen=True, eq=False)
class Trainer:
    """Posts, and how to learn from them.

    Parameters
    ----------
    posts, weights : the posts, and how much each counts.
    trusted : the posts that cross-validation may score and calibrate on, if not all.
    groups, language : the unfitted feature groups, and the code of the posts' language.
    C, balanced, folds, seed : as in `OffenseClassifier`.
    tokeniser : the one to use, where the groups are not to learn their own.
    """

    posts: TextColumn
    weights: Floats
    trusted: NDArray[np.bool_] | None
    groups: Mapping[str, FeatureGroup]
    language: str
    C: float | None
    balanced: bool | None
    folds: int
    seed: int
    tokeniser: Tokeniser | None = None

    @cached_property
    def _design(self) -> Design:
        fit_groups(self.groups, storable(fitting_sample(self.posts)), self.tokeniser)
        if not any(len(group.get_feature_names_out()) for group in self.groups.values()):
            raise InputError(
                "There is nothing to learn from: a model stores only what two different posts "
                "share, and repeats of a post count once. Add more varied posts."
            )
        return Design.build(self.groups, self.posts)

    @cached_property
    def _repeats(self) -> Indices:
        return repeat_groups(self.posts)

    def rows_of(self, target: Target) -> tuple[Floats, NDArray[np.bool_]]:
        """Return each post's weight in a target, and whether cross-validation may score it."""
        weights = self.weights * (target.codes != NOT_RATED)
        scored = (weights > 0) & (True if self.trusted is None else self.trusted)
        totals = np.bincount(target.codes.clip(min=0), weights, len(target.classes))
        if not scored.any() or not totals[np.unique(target.codes[target.codes >= 0])].all():
            raise InputError(
                "Each class needs a post whose weight is above zero, and some must be trusted."
            )
        # Only the weights' proportions count. Their scale would change the regularisation.
        return weights / weights[weights > 0].mean(), scored

    def folds_of(self, target: Target, scored: NDArray[np.bool_]) -> NDArray[np.int32]:
        """Return each post's fold, or -1."""
        return draw_folds(self._repeats, target.codes, self.folds, self.seed, scored)

    def fit(self, target: Target, positive: int | None) -> Model:
        """Return a model of one head, tuned and calibrated by cross-validation."""
        weights, scored = self.rows_of(target)
        codes = target.codes.clip(min=0)
        outputs = list(range(len(target.classes))) if positive is None else [positive]
        fitter = Fitter(self.groups, self._design, codes, outputs)

        sample = tuning_sample(codes, weights, None if self.trusted is None else scored, self.seed)
        scored &= np.isin(np.arange(len(codes)), sample)
        folds, C, balanced = self.folds_of(target, scored), self.C, self.balanced
        if len(sample) < len(codes):
            if C is None or balanced is None:
                logger.info(f"Tuning on a sample of {len(sample):,} posts.")
                design = Design.build(self.groups, self.posts.take(sample))
                small = Fitter(self.groups, design, codes[sample], outputs)
                parts = folds[sample], scored[sample], weights[sample]
                C, balanced = astuple(tune(small, *parts, positive, C, balanced).hyperparameters)
                del design, small
            logger.info(f"Fitting on all {len(codes):,} posts.")
            folds = confirming_folds(folds, scored)
        best = tune(fitter, folds, scored, weights, positive, C, balanced)

        fit = fitter.fit(best.hyperparameters, weights, TOLERANCE)
        tokeniser = self.tokeniser or plain_tokeniser(self.language)
        model = fold(self.groups, fit, best.calibration, target.classes, tokeniser)
        card = self.card(list(self.groups), target, best.rows, best.predicted)
        card["recipe"] |= asdict(best.hyperparameters)
        if len(sample) < len(codes):
            card["scores"]["tuned_on"] = len(sample)
        return model.with_head(card=card | model.card)

    def card(
        self, groups: list[str], target: Target, held_out: Indices, predicted: Indices
    ) -> dict[str, Any]:
        """Record a head's recipe, and its scores on the posts that were held out.

        There are no scores unless every class of the target is among those posts.
        """
        recipe = {"groups": groups, "language": self.language}
        scores: dict[str, Any] = {"posts": int((target.codes != NOT_RATED).sum()), "held_out": 0}
        gold = target.classes[target.codes[held_out]]
        if len(gold) and len(np.unique(gold)) == len(np.unique(target.codes[target.codes >= 0])):
            estimate = interval(gold, target.classes[predicted], self.seed)
            scores |= {"held_out": len(gold), **estimate.named("macro_f1")}
            scores["classes"] = per_class(gold, target.classes[predicted]).to_dict("records")
        folds = {"folds": int(self.folds), "seed": int(self.seed)}
        return {"recipe": recipe | folds, "scores": scores, "data": []}
