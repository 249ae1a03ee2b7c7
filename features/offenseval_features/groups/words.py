"""The `words` group: words and pairs of neighbouring words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress, repeat

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from offenseval_features.group import Arrays, Matrix
from offenseval_features.groups.word_group import Folded, WordGroup, rarity
from offenseval_features.groups.word_sums import places_of
from offenseval_features.text.keys import Integers, build_index, find_all
from offenseval_features.text.ngrams import pair_key
from offenseval_features.text.tokeniser import Tokens


@dataclass(eq=False, repr=False)
class WordNgrams(WordGroup):
    """Counts of the words and pairs that are used `min_count` times, rare ones weighed up.

    >>> WordNgrams().fit(["shut up", "oh shut up"]).get_feature_names_out().tolist()
    ['shut', 'up', 'shut up']
    """

    emphasis = 0.5  # chosen by cross-validation on the training files of five languages

    min_count: int = 2
    max_pairs: int = 300_000
    language: str = "en"
    repair: bool = True
    norm: str = "root"
    scale: bool = True
    weights_: NDArray[np.float32] = field(init=False)

    def _fit_words(self, tokens: Tokens) -> None:
        uses = tokens.counts()
        found = np.flatnonzero(uses >= self.min_count).tolist()
        found.sort(key=tokens.words.__getitem__)
        if self.repair:  # a folded model has a place only for the lexicon's words
            known = self.tokeniser_.lexicon.find([tokens.words[word] for word in found]) >= 0
            found = list(compress(found, known.tolist()))
        words = [tokens.words[word] for word in found]

        left, right, _ = tokens.neighbours(places_of(found, len(tokens.words)))
        pairs, pair_uses = np.unique(left.astype(np.int64) * len(words) + right, return_counts=True)
        kept = np.flatnonzero(pair_uses >= self.min_count)
        kept = kept[np.argsort(-pair_uses[kept], kind="stable")[: self.max_pairs]]
        pairs = np.column_stack(np.divmod(pairs[kept], max(1, len(words))))
        self._set(words, pairs, rarity(np.append(uses[found], pair_uses[kept]), len(tokens)))

    def _set(self, words: list[str], pairs: Integers, weights: NDArray[np.float32]) -> None:
        self.words_, self.pairs_, self.weights_ = words, pairs, weights
        self._numbers = dict(zip(words, range(len(words)), strict=True))
        self._index = build_index(pair_key(pairs[:, 0], pairs[:, 1]))

    def _number(self, words: list[str]) -> Integers:
        return np.fromiter(map(self._numbers.get, words, repeat(-1)), np.int64, len(words))

    def word_features(self, words: list[str]) -> tuple[Integers, Matrix]:
        columns = self._number(words)
        rows = np.flatnonzero(columns >= 0)
        entries = (self.weights_[columns[rows]], columns[rows], np.arange(len(rows) + 1))
        return rows, sparse.csr_matrix(entries, shape=(len(rows), len(self.weights_)))

    def usable_features(self, words: list[str]) -> tuple[Integers, Matrix]:
        return self.word_features(words)  # fitting has already left out the unknown words

    def pair_features(self, tokens: Tokens) -> Matrix:
        left, right, posts = tokens.neighbours(self._number(tokens.words))
        pairs = find_all(self._index, pair_key(left, right))
        known = np.flatnonzero(pairs >= 0)
        columns, posts = pairs[known] + len(self.words_), posts[known]
        offsets = np.append(0, np.cumsum(np.bincount(posts, minlength=len(tokens))))
        entries = (self.weights_[columns] * self.shares(tokens)[posts], columns, offsets)
        return sparse.csr_matrix(entries, shape=(len(tokens), len(self.weights_)))

    def fold(self, coef: NDArray[np.float32]) -> Folded:
        folded, pairs = super().fold(coef), self.tokeniser_.lexicon.find(self.words_)[self.pairs_]
        return folded._replace(pairs=(pairs, folded.weights[len(self.words_) :]))

    def _columns(self) -> Iterable[str]:
        words = self.words_
        return words + [f"{words[left]} {words[right]}" for left, right in self.pairs_.tolist()]

    def _export(self) -> Arrays:
        words = np.array(self.words_, dtype=str)
        return {"words": words, "pairs": self.pairs_, "weights": self.weights_}

    def _restore(self, arrays: Arrays) -> None:
        self._set(arrays["words"].tolist(), arrays["pairs"], arrays["weights"])
