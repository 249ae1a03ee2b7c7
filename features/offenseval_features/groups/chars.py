"""The `chars` group: character n-grams within words."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from offenseval_features.exceptions import InputError
from offenseval_features.group import Arrays, Matrix
from offenseval_features.groups.word_group import Folded, WordGroup, rarity
from offenseval_features.text.keys import Integers, Strings, build_index, find_all, gather
from offenseval_features.text.ngrams import EDGE, MAX_LENGTH, list_ngrams, locate_ngrams
from offenseval_features.text.tokeniser import Tokens


@dataclass(eq=False, repr=False)
class CharNgrams(WordGroup):
    """Counts of the runs of `shortest` to `longest` characters in each word, rare ones weighed up.

    A space marks the edge of a word. An n-gram is kept if it is used `min_count` times.

    >>> sorted(CharNgrams(shortest=3, longest=3).fit(["ass", "mass"]).get_feature_names_out())
    ['ass', 'ss ']
    """

    folds_unknown_words = True

    shortest: int = 3
    longest: int = 5
    min_count: int = 2
    max_features: int = 300_000
    language: str = "en"
    repair: bool = True
    norm: str = "root"
    scale: bool = True
    weights_: NDArray[np.float32] = field(init=False)

    def _fit_words(self, tokens: Tokens) -> None:
        from pandas import factorize  # it hashes, where `np.unique` would sort

        if not 1 <= self.shortest <= self.longest <= MAX_LENGTH:
            raise InputError(
                f"Expected 1 <= shortest <= longest <= {MAX_LENGTH}, "
                f"got {self.shortest} and {self.longest}."
            )
        words = Strings.of(tokens.words)
        keys, offsets = list_ngrams(words, self.shortest, self.longest)
        owners = np.repeat(np.arange(len(tokens.words)), np.diff(offsets))
        inverse, distinct = factorize(keys)
        uses = np.bincount(inverse, tokens.counts()[owners], len(distinct))
        kept = np.flatnonzero(uses >= self.min_count)
        kept = kept[np.argsort(distinct[kept])]
        kept = kept[np.argsort(-uses[kept], kind="stable")[: self.max_features]]
        examples = np.empty(len(distinct), np.int64)
        examples[inverse] = np.arange(len(keys))
        examples = examples[kept]
        ngrams = self._spell(words, owners[examples], examples - offsets[owners[examples]])
        self._set(ngrams, rarity(uses[kept], len(tokens)))

    def _spell(self, words: Strings, owners: Integers, ranks: Integers) -> list[str]:
        """Return n-grams, each given by a word and its rank among that word's n-grams."""
        sizes = words.sizes()[owners]
        places = np.zeros((len(owners), 2), np.int64)
        for size in np.unique(sizes).tolist():
            located = np.array(locate_ngrams(size, self.shortest, self.longest))
            places[sizes == size] = located[ranks[sizes == size]]
        padded = np.append(EDGE, np.where(words.codes == ord("\n"), EDGE, words.codes))
        return gather(padded, words.bounds[owners] + places[:, 0], places[:, 1])

    def _set(self, ngrams: list[str], weights: NDArray[np.float32]) -> None:
        self.ngrams_, self.weights_ = ngrams, weights
        self._index = build_index(Strings.of(ngrams).keys())

    def word_features(self, words: list[str]) -> tuple[Integers, Matrix]:
        keys, offsets = list_ngrams(Strings.of(words), self.shortest, self.longest)
        columns = find_all(self._index, keys)
        known = columns >= 0
        columns, offsets = columns[known], np.append(0, np.cumsum(known))[offsets]
        shape = (len(words), len(self.ngrams_))
        features = sparse.csr_matrix((self.weights_[columns], columns, offsets), shape=shape)
        return np.arange(len(words)), features

    def fold(self, coef: NDArray[np.float32]) -> Folded:
        folded = super().fold(coef)
        return folded._replace(ngrams=(self.ngrams_, folded.weights))

    def _columns(self) -> Iterable[str]:
        return self.ngrams_

    def _export(self) -> Arrays:
        return {"ngrams": np.array(self.ngrams_, dtype=str), "weights": self.weights_}

    def _restore(self, arrays: Arrays) -> None:
        self._set(arrays["ngrams"].tolist(), arrays["weights"])
