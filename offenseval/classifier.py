"""`OffenseClassifier`: the scikit-learn estimator behind `offenseval train`."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from offenseval.languages import language_of
from offenseval.model import english
from offenseval.model.explanation import Explanation
from offenseval.model.head import Head, probabilities
from offenseval.model.joining import join
from offenseval.model.scorer import Floats
from offenseval.model.scoring import Model
from offenseval.svm.design import fitting_sample
from offenseval.training import adaptation
from offenseval.training.recipe import make_groups, positive_class
from offenseval.training.targets import Target, label_table, targets_of
from offenseval.training.trainer import Trainer
from offenseval_features.exceptions import InputError
from offenseval_features.group import TextEstimator
from offenseval_features.text.characters import language_code
from offenseval_features.text.text_column import TextColumn


class OffenseClassifier(ClassifierMixin, TextEstimator):
    """A LinearSVC over feature groups, tuned and calibrated by cross-validation.

    Parameters
    ----------
    groups : names of feature groups. The default is `words` and `chars`, with `glove` for English.
    language : a two-letter code. By default `en` if the posts are English, and else `und`.
    vectors : a named set or a file of word vectors, for the first group that takes them.
    base : a model to adapt: `"english"`, a shipped language's code such as `"de"`, or a path.
    C, balanced : the regularisation and the class weights. None leaves each to cross-validation.
    positive : of two labels, the one that `explain` and thresholds speak of.
    threshold : if given, `y` holds ratings, and those that reach it become the label 1.
    folds, seed : of the cross-validation.
    corrections : with `base`, never take the posts for a fair sample; only correct it on them.

    Attributes
    ----------
    model_ : the trained `Model`, with a head for each column of labels.
    classes_ : the labels. With several columns, a list with each one's.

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
        corrections: bool = False,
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
        self.corrections = corrections

    def fit(
        self,
        X: Iterable[Any],
        y: Any,
        sample_weight: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
    ) -> Self:
        """Learn from posts and their labels. If that fails, the estimator stays as it was.

        Parameters
        ----------
        X : the posts. Of more than 200,000 (or 1,000,000 untrusted), a sample chooses the settings.
        y : a label for each; or a table with a column for each head, where a blank is "not rated".
        sample_weight : how much each post counts. Only the proportions matter.
        trusted : the posts that cross-validation scores and calibrates on, where the others have
            weaker labels, such as another model's. The model learns from all.
        """
        if not 2 <= self.folds <= 100 or (self.C is not None and not 0 < self.C < np.inf):
            raise InputError(f"Expected 2 to 100 folds and C above 0, got {self.folds}, {self.C}.")
        if self.corrections and not self.base:
            raise InputError("Corrections need a model to correct. Give one with --base.")
        posts = TextColumn(X)
        targets = targets_of(y, len(posts), self.threshold, 1 if self.base else 2)
        weights = _per_post(sample_weight, 1.0, "sample_weight", len(posts))
        marked = None if trusted is None else _per_post(trusted, True, "trusted", len(posts))

        base = english.load(self.base) if self.base else None
        language = self._language(posts, base)
        groups = make_groups(self.groups, language, self.vectors)
        if base is not None:
            base = adaptation.with_new_words(base, fitting_sample(posts))
            groups[adaptation.BASE] = adaptation.BaseScores(base.with_head(deny=()))
        settings = self.C, self.balanced, self.folds, self.seed
        tokeniser = base.tokeniser if base else None
        trainer = Trainer(posts, weights, marked, groups, language, *settings, tokeniser)
        model = self._train(trainer, targets, base)

        # A model may be shared, so its card has the names of files without their folders.
        files = {name: getattr(self, name) for name in ("vectors", "base") if getattr(self, name)}
        for head in model.heads[: len(targets)]:
            recipe = head.card["recipe"] | {name: Path(file).name for name, file in files.items()}
            card = {"offenseval": version("offenseval"), **head.card, "recipe": recipe}
            model = model.with_head(head.name, card=card)
        classes = [head.labels for head in model.heads[: len(targets)]]
        self.model_: Model = model
        self.classes_: Any = classes if len(targets) > 1 else model.classes_
        return self

    def _language(self, posts: TextColumn, base: Model | None) -> str:
        if base is None:
            return language_of(fitting_sample(posts), self.language or None)
        if self.language and language_code(self.language) != base.language:
            raise InputError(f"The base model's language is {base.language}, not {self.language}.")
        return base.language

    def _train(self, trainer: Trainer, targets: list[Target], base: Model | None) -> Model:
        if base and len(targets) == 1:
            if len(targets[0].classes) > 1:
                self._positive(trainer, targets[0])  # refuses a label that the posts lack
            if matched := adaptation.matched(base, targets[0], self.positive):
                return adaptation.adapt(*matched, trainer, self.corrections)
        if self.corrections:
            raise InputError("Corrections need one column, with the base model's labels.")
        models = {each.name: trainer.fit(each, self._positive(trainer, each)) for each in targets}
        return adaptation.built_on(base, join(models)) if base else join(models)

    def _positive(self, trainer: Trainer, target: Target) -> int | None:
        if len(target.classes) < 2:
            raise InputError(f"Expected 2 classes or more in {target.name!r}, got 1 class.")
        totals = np.bincount(target.codes.clip(min=0), trainer.rows_of(target)[0])
        return positive_class(target.classes.tolist(), totals.tolist(), self.positive)

    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _several(self, X: Iterable[Any]) -> list[tuple[Head, Floats]]:
        """Return each head with its logits if there are several columns of labels, else none."""
        model = self._model()
        if not isinstance(self.classes_, list):
            return []
        heads = model.heads[: len(self.classes_)]
        logits = model.logits(X, [head.name for head in heads])
        return [(head, logits[head.name]) for head in heads]

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """Return each post's label, with a column for each head if there are several."""
        labels = [head.labels[head.choose(logits)] for head, logits in self._several(X)]
        if len({column.dtype.kind for column in labels}) > 1:
            labels = [column.astype(object) for column in labels]
        return np.column_stack(labels) if labels else self.model_.predict(X)

    def predict_proba(self, X: Iterable[Any]) -> Floats | list[Floats]:
        """Return calibrated probabilities as posts × `classes_`, or a list with each head's."""
        several = [probabilities(logits, head.positive) for head, logits in self._several(X)]
        return several or self.model_.predict_proba(X)

    def decision_function(self, X: Iterable[Any]) -> Floats:
        """Return the scores, each head's in turn. A single one is positive for `classes_[1]`."""
        several = [head.scores(logits) for head, logits in self._several(X)]
        return np.column_stack(several) if several else self.model_.decision_function(X)

    def score(self, X: Iterable[Any], y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy on the labels in `y`, which `threshold` cuts first."""
        gold = label_table(y, self.threshold).astype(object)
        rated = (gold.notna() & (gold.fillna("") != "")).to_numpy()
        predicted = self.predict(X).astype(object).reshape(gold.shape)
        weights = _per_post(sample_weight, 1.0, "sample_weight", len(gold))[:, None] * rated
        return float(np.average(gold.fillna("").to_numpy() == predicted, weights=weights))

    def explain(self, text: str, head: str | None = None) -> Explanation:
        """Return each word's share of one post's score, in the first head or the one named."""
        return self._model().explain(text, head)

    def save(self, path: str | Path) -> None:
        """Write the model as one file, for `offenseval.load`."""
        self._model().save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        return tags


def _per_post(values: ArrayLike | None, default: Any, name: str, size: int) -> NDArray[Any]:
    array = np.full(size, default) if values is None else np.asarray(values, type(default))
    if array.shape != (size,) or not np.all(np.isfinite(array) & (array >= 0)):
        raise InputError(f"Expected {name} to hold one value, not negative, for each of the posts.")
    return array
