"""`FeatureGroup`, the base class of all feature groups. The groups themselves are in `groups`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from offenseval_features.text.posts import as_texts

Matrix: TypeAlias = Any  # a float32 numpy array or scipy CSR matrix
Arrays: TypeAlias = Mapping[str, NDArray[Any]]

SCALING_POSTS = 2_000


class TextEstimator(BaseEstimator):
    """An estimator whose input is a column of strings."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class FeatureGroup(TransformerMixin, TextEstimator, ABC):
    """A transformer from texts to a block of named columns.

    A row depends on its own post alone, so a block can be computed in chunks. With `scale`, the
    variances of the block's columns add up to 1, so that no block drowns another. Parameters are
    JSON values, and what `fit` learns can be exported as plain arrays.
    """

    scale: bool
    emphasis = 1.0  # what `train` multiplies the block by, so that it is regularised less or more

    @property
    def folds(self) -> bool:
        """Whether a model can turn the group's weights into one number a word. See `WordGroup`."""
        return False

    def prepare_for_model(self, language: str) -> None:
        """Set the parameters that the group needs as part of a model for this language."""

    def _fit(self, texts: list[str]) -> None:
        """Learn what the columns need."""

    @abstractmethod
    def _transform(self, texts: list[str]) -> Matrix:
        """Return the unscaled block."""

    @abstractmethod
    def _columns(self) -> Iterable[str]:
        """Name the columns."""

    def _export(self) -> Arrays:
        """Return what `_fit` learnt, as arrays of numbers or of strings."""
        return {}

    def _restore(self, arrays: Arrays) -> None:
        """Undo `_export`."""

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Learn the columns and their scale from the posts `X`."""
        posts = as_texts(X)
        self._fit(posts)
        return self._learn_scale(len(posts), lambda step: self._transform(posts[::step]))

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Matrix:
        """Fit on the posts `X` and return their rows, which are computed once."""
        block = self._fit_block(as_texts(X))
        self._learn_scale(block.shape[0], lambda step: block[::step])
        block = block.astype(np.float32, copy=False)
        block *= np.float32(self.scale_)
        return block

    def _learn_scale(self, posts: int, every: Callable[[int], Matrix]) -> Self:
        """Set `scale_` from a sample. `every(n)` returns the unscaled row of every nth post."""
        self.scale_ = 1.0
        if self.scale and posts:
            block = every(max(1, posts // SCALING_POSTS))
            if sparse.issparse(block):  # `astype` needs sorted entries, and `tocsc` sorts fastest
                block = block.tocsc().astype(np.float64)
                squares = np.square(block.data).sum()
            else:
                block = np.asarray(block, np.float64)
                squares = np.einsum("ij,ij->", block, block)
            rows = block.shape[0]
            variance = squares / rows - np.square(block.sum(axis=0) / rows).sum()
            self.scale_ = 1 / float(np.sqrt(variance)) if variance > 1e-12 else 1.0
        return self

    def _fit_block(self, texts: list[str]) -> Matrix:
        """Fit, and return an unscaled block that the caller may overwrite."""
        self._fit(texts)
        return self._transform(texts).copy()

    def transform(self, X: Iterable[Any]) -> Matrix:
        """Return one float32 row for each text."""
        check_is_fitted(self, "scale_")
        block = self._transform(as_texts(X)).astype(np.float32, copy=False)
        return block * np.float32(self.scale_)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the names of the columns."""
        check_is_fitted(self, "scale_")
        return np.array(list(self._columns()), dtype=object)

    def export(self) -> Arrays:
        """Return what `fit` learnt, as plain arrays."""
        return {**self._export(), "scale": np.array(self.scale_)}

    def restore(self, arrays: Arrays) -> Self:
        """Become fitted from what `export` returned."""
        self._restore(arrays)
        self.scale_ = float(arrays["scale"])
        return self
