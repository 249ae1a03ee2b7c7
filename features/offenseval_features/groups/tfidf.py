"""Sublinear TF-IDF over a closed set of terms, such as tags."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from offenseval_features.group import Arrays, FeatureGroup, Matrix


class TfidfGroup(FeatureGroup):
    """A group with a column for each term seen in fitting, weighted as by `TfidfVectorizer`."""

    def __init__(self, scale: bool = True) -> None:
        self.scale = scale

    @abstractmethod
    def _terms(self) -> Sequence[str]:
        """Name every term that can occur."""

    @abstractmethod
    def _count(self, texts: list[str]) -> Matrix:
        """Return how often each post has each of `_terms`."""

    def _fit(self, texts: list[str]) -> None:
        self._fit_block(texts)

    def _fit_block(self, texts: list[str]) -> Matrix:
        counts = self._count(texts)
        posts_with = counts.getnnz(axis=0)
        seen = np.flatnonzero(posts_with)
        idf = np.log((1 + len(texts)) / (1 + posts_with[seen])) + 1
        self._restore({"terms": np.array(self._terms())[seen], "idf": idf})
        return self._weigh(counts)

    def _transform(self, texts: list[str]) -> Matrix:
        return self._weigh(self._count(texts))

    def _weigh(self, counts: Matrix) -> Matrix:
        counts.data = 1 + np.log(counts.data)
        block = counts @ self._selection
        block.sort_indices()
        return normalize(block, copy=False) if block.nnz else block

    def _columns(self) -> list[str]:
        return list(map(str, self.terms_))

    def _export(self) -> Arrays:
        return {"terms": self.terms_, "idf": self.idf_}

    def _restore(self, arrays: Arrays) -> None:
        self.terms_, self.idf_ = arrays["terms"], arrays["idf"]
        # By name, as another release of a library may list other terms.
        _, rows, columns = np.intersect1d(self._terms(), self.terms_, return_indices=True)
        shape = (len(self._terms()), len(self.terms_))
        self._selection = sparse.csr_matrix((self.idf_[columns], (rows, columns)), shape)


def count_terms(terms: NDArray[Any], starts: NDArray[Any], width: int) -> Matrix:
    """Count terms, where post `i` has `terms[starts[i] : starts[i + 1]]`."""
    counts = sparse.csr_matrix(
        (np.ones(len(terms)), terms.astype(np.int32), starts), (len(starts) - 1, width), copy=True
    )
    counts.sum_duplicates()
    return counts
