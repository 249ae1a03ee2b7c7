"""`OffenseClassifier`: the scikit-learn estimator behind `offenseval train`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from offenseval.data.labels import MAX_CLASSES
from offenseval.folds import draw_folds, repeat_groups
from offenseval.metrics import interval, per_class
from offenseval.model import english
from offenseval.model.explanation import Explanation
from offenseval.model.scoring import Model
from offenseval.svm.design import Design, Vector, fit_groups, fitting_sample
from offenseval.training.base import BaseScores
from offenseval.training.fitting import Fitter
from offenseval.training.folding import fold
from offenseval.training.recipe import make_groups, positive_class
from offenseval.training.tuning import Trial, confirming_folds, tune, tuning_sample
from offenseval_features.exceptions import InputError
from offenseval_features.group import FeatureGroup, TextEstimator
from offenseval_features.text.characters import language_code
from offenseval_features.text.text_column import TextColumn
from offenseval_features.text.tokeniser import plain_tokeniser

logger = logging.getLogger(__name__)

TOLERANCE = 1e-5  # of the last fit


class OffenseClassifier(ClassifierMixin, TextEstimator):
    """A LinearSVC over feature groups, tuned and calibrated by cross-validation.

    Parameters
    ----------
    groups : names of feature groups. The default is `words` and `chars`, with `glove` for English.
    language : a two-letter code. By default `en` if the posts are English, and else `und`.
    vectors : a named set or a file of word vectors, for the first group that takes them.
    base : a model to adapt: `"english"`, or the path of one's own.
    C, balanced : the regularisation and the class weights. None leaves each to cross-validation.
    positive : of two labels, the one that `explain` and thresholds speak of.
    threshold : if given, `y` holds confidences, and those that reach it become the label 1.
    folds, seed : of the cross-validation.

    Examples
    --------
    >>> posts = ["you idiot", "what an idiot", "idiot!", "thank you", "what a day", "thanks!"]
    >>> model = OffenseClassifier(["words", "chars"]).fit(posts, ["rude"] * 3 + ["fine"] * 3)
    >>> model.predict(["an 1d10t", "thank them"]).tolist()
    ['rude', 'fine']
    """

    def __init__(
        self,
        groups: Sequence[str] | None = None,
        language: str | None = None,
        vectors: str | None = None,
        base: str | None = None,
        C: float | None = None,
        balanced: bool | None = None,
        positive: Any = None,
        threshold: float | None = None,
        folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.groups = groups
        self.language = language
        self.vectors = vectors
        self.base = base
        self.C = C
        self.balanced = balanced
        self.positive = positive
        self.threshold = threshold
        self.folds = folds
        self.seed = seed

    def fit(
        self,
        texts: Iterable[Any],
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
    ) -> Self:
        """Learn from posts and their labels.

        `trusted` marks the rows that cross-validation scores and calibrates on, where the others
        have weaker labels, such as another model's. The model learns from every row. Of more than
        200,000 posts (or 1,000,000 untrusted ones), a sample chooses the settings.
        """
        posts = TextColumn(texts)
        self.classes_, codes = self._encode(y, len(posts))
        weights = _per_post(sample_weight, 1.0, "sample_weight", len(posts))
        judged = _per_post(trusted, True, "trusted", len(posts)) & (weights > 0)
        totals = np.bincount(codes, weights)
        if totals.min() <= 0 or not judged.any():
            raise InputError("Each class needs a post with some weight, and some must be trusted.")
        if not 2 <= self.folds <= 100 or (self.C is not None and not 0 < self.C < np.inf):
            raise InputError(f"Expected 2 to 100 folds and C above 0, got {self.folds}, {self.C}.")
        positive = positive_class(self.classes_.tolist(), totals.tolist(), self.positive)
        language, groups = self._fit_groups(fitting_sample(posts))

        targets = list(range(len(self.classes_))) if positive is None else [positive]
        fitter = Fitter(groups, Design.build(groups, posts), codes, targets)
        sample = tuning_sample(codes, weights, None if trusted is None else judged, self.seed)
        trial = self._tune(fitter, posts, sample, judged, weights, positive)
        fit = fitter.fit(trial.settings, weights, TOLERANCE)
        model = fold(groups, fit, trial.calibration, self.classes_, plain_tokeniser(language))
        card = self._card(language, groups, trial, codes)
        if len(sample) < len(posts):
            card["scores"]["tuned_on"] = len(sample)
        self.model_: Model = model.with_head(card=card | model.card)
        return self

    def _tune(
        self,
        fitter: Fitter,
        posts: TextColumn,
        sample: Vector,
        judged: Vector,
        weights: Vector,
        positive: int | None,
    ) -> Trial:
        """Choose the settings on `sample`, and calibrate them on fits to all the other posts."""
        judged = judged & np.isin(np.arange(len(posts)), sample)
        folds = draw_folds(repeat_groups(posts), fitter.codes, self.folds, self.seed, judged)
        C, balanced = self.C, self.balanced
        if len(sample) < len(posts):
            if C is None or balanced is None:
                logger.info(f"Tuning on a sample of {len(sample):,} posts.")
                design = Design.build(fitter.groups, posts.take(sample))
                small = Fitter(fitter.groups, design, fitter.codes[sample], fitter.targets)
                parts = folds[sample], judged[sample], weights[sample]
                C, balanced = astuple(tune(small, *parts, positive, C, balanced).settings)
                del design, small
            logger.info(f"Fitting on all {len(posts):,} posts.")
            folds = confirming_folds(folds, judged)
        return tune(fitter, folds, judged, weights, positive, C, balanced)

    def _encode(self, y: Any, size: int) -> tuple[Vector, Vector]:
        """Return the classes, and each post's place among them."""
        labels = y if hasattr(y, "ndim") else pd.Series(list(y))
        if labels.ndim != 1 or len(labels) != size:
            raise InputError(f"Expected one label for each of {size:,} posts, got {labels.shape}.")
        if self.threshold is not None:
            confidences = pd.to_numeric(pd.Series(labels), errors="coerce")
            if not confidences.between(0, 1).all():
                raise InputError("With a threshold, each label must be a confidence from 0 to 1.")
            labels = (confidences >= self.threshold).astype(int)
        codes, found = pd.factorize(labels)
        if size and codes.min() < 0:
            raise InputError(f"Post {codes.argmin():,} has no label. Label it, or leave it out.")
        values = found.tolist()
        if any(isinstance(value, float) and not value.is_integer() for value in values):
            raise InputError("The labels look like confidences. Give a threshold to cut them at.")
        if len({isinstance(value, str) for value in values}) > 1:
            raise InputError("The labels mix strings and numbers. Make them all one or the other.")
        if not 2 <= len(values) <= MAX_CLASSES:
            raise InputError(f"Expected 2 to {MAX_CLASSES} classes, got {len(values):,}.")
        classes, places = np.unique(values, return_inverse=True)
        return classes, places.astype(np.int16)[codes]

    def _fit_groups(self, posts: list[str]) -> tuple[str, dict[str, FeatureGroup]]:
        base = english.load(self.base) if self.base else None
        if base is not None:
            language = base.card["recipe"]["language"]
            if self.language and language_code(self.language) != language:
                raise InputError(f"The base model's language is {language}, not {self.language}.")
        elif self.language:
            language = language_code(self.language)
        elif english.mostly_foreign(posts):
            language = "und"
            logger.info("The posts are not English. --language adds the rules of their language.")
        else:
            language = "en"
        groups = make_groups(self.groups, language, self.vectors)
        if base is not None:
            groups["base"] = BaseScores.of(base, posts, language)
        fit_groups(groups, posts, groups["base"].table.tokeniser if base else None)
        return language, groups

    def _card(
        self, language: str, groups: dict[str, FeatureGroup], trial: Trial, codes: Vector
    ) -> dict[str, Any]:
        """Record the recipe and its cross-validated scores. It names no folder of this machine."""
        recipe = {"groups": list(groups), "language": language, **asdict(trial.settings)}
        recipe |= {"folds": int(self.folds), "seed": int(self.seed), "C": float(trial.settings.C)}
        for name in ("vectors", "base"):
            if given := getattr(self, name):
                recipe[name] = Path(given).name
        scores: dict[str, Any] = {"posts": len(codes), "held_out": len(trial.rows)}
        if len(trial.rows):
            gold, predicted = self.classes_[codes[trial.rows]], self.classes_[trial.predicted]
            estimate = interval(gold, predicted, self.seed)
            scores |= {"macro_f1": estimate.value, "low": estimate.low, "high": estimate.high}
            scores["classes"] = per_class(gold, predicted).to_dict("records")
        return {"offenseval": version("offenseval"), "recipe": recipe, "scores": scores, "data": []}

    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def predict(self, texts: Iterable[Any]) -> Vector:
        """Return each post's label, at the threshold that cross-validation chose."""
        return self._model().predict(texts)

    def predict_proba(self, texts: Iterable[Any]) -> Vector:
        """Return calibrated probabilities, with a column for each of `classes_`."""
        return self._model().predict_proba(texts)

    def decision_function(self, texts: Iterable[Any]) -> Vector:
        """Return the scores. A single one is positive for `classes_[1]`."""
        return self._model().decision_function(texts)

    def explain(self, text: str) -> Explanation:
        """Return each word's share of one post's score."""
        return self._model().explain(text)

    def save(self, path: str | Path) -> None:
        """Write the model as one file, for `offenseval.load`."""
        self._model().save(path)


def _per_post(values: ArrayLike | None, default: Any, name: str, size: int) -> Vector:
    array = np.full(size, default) if values is None else np.asarray(values, type(default))
    if array.shape != (size,) or not np.all(np.isfinite(array) & (array >= 0)):
        raise InputError(f"Expected {name} to hold one value, not negative, for each of the posts.")
    return array
