"""Any of the ten methods as a scikit-learn estimator."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from offenseval.neural.methods import Settings, find_method
from offenseval_features.exceptions import require_extra
from offenseval_features.group import TextEstimator
from offenseval_features.text.posts import as_texts

require_extra("neural", "Each of the methods of Mishra et al.", "torch", "lightgbm")

from offenseval.neural.boosting import TreeSettings, class_probabilities  # noqa: E402
from offenseval.neural.parts import SharedParts, tree_features  # noqa: E402
from offenseval.neural.text import content_words  # noqa: E402


class NeuralClassifier(ClassifierMixin, TextEstimator):
    """A method of Mishra et al. (2018), from texts to labels.

    Parameters
    ----------
    method : a name in `offenseval.neural.methods.METHODS`.
    settings : the vectors, sizes and seed. By default, `Settings()`.
    trees : LightGBM's settings. By default, a grid search finds them in the training set.
    """

    def __init__(
        self,
        method: str = "augmented-ws+cng",
        *,
        settings: Settings | None = None,
        trees: TreeSettings | None = None,
    ) -> None:
        self.method = method
        self.settings = settings
        self.trees = trees

    def fit(self, texts: Iterable[Any], y: Any) -> Self:
        """Train every part of the method on `texts`."""
        posts, labels = as_texts(texts), column_or_1d(y)
        check_consistent_length(posts, labels)
        parts = SharedParts(posts, labels, self.settings or Settings())
        if self.trees is not None:
            parts.use_trees(self.trees)
        return self.assemble(parts)

    def assemble(self, parts: SharedParts) -> Self:
        """Fit from `parts`, which reuses whatever another method has already trained."""
        method = find_method(self.method)
        self.classes_ = parts.classes
        self.max_words_, self.language_ = parts.settings.max_words, parts.language
        self.network_ = parts.network(method.characters)
        self.composer_ = parts.composer(method.composer) if method.composer else None
        self.counter_ = parts.ngrams()[0] if method.ngrams else None
        self.booster_ = parts.booster(method) if method.boosted else None
        return self

    def predict_proba(self, texts: Iterable[Any]) -> NDArray[np.float64]:
        """Return each post's probability of each of `classes_`."""
        check_is_fitted(self, "network_")
        posts = as_texts(texts)
        if not posts:
            return np.empty((0, len(self.classes_)))
        words = content_words(posts, self.max_words_, self.language_)
        summaries = self.network_.summarise(words, self.composer_)
        if self.booster_ is None:
            chances = summaries.probabilities.astype(np.float64)
            chances /= chances.sum(axis=1, keepdims=True)
            return chances
        ngrams = self.counter_.transform(posts) if self.counter_ else None
        features = tree_features(find_method(self.method), summaries, ngrams)
        return class_probabilities(self.booster_, features)

    def predict(self, texts: Iterable[Any]) -> NDArray[Any]:
        """Return each post's likeliest label."""
        likeliest = self.predict_proba(texts).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels
