"""A folded linear model: one number for each word, pair of words and character n-gram."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from offenseval.model.kernel import Weights
from offenseval_features.text.keys import (
    Integers,
    Strings,
    as_lines,
    build_index,
    find_all,
    from_lines,
)
from offenseval_features.text.ngrams import list_ngrams, pair_key
from offenseval_features.text.norms import Norm
from offenseval_features.text.tokeniser import Tokeniser

Scores: TypeAlias = NDArray[Any]  # one column for each of the model's scores


@dataclass(frozen=True, eq=False)
class Table:
    """The scores of a lexicon's words and of their pairs. N-grams score every other word."""

    tokeniser: Tokeniser
    norm: Norm
    word_scores: Scores
    pairs: Integers  # the two words' numbers in the lexicon
    pair_scores: Scores
    ngram_lines: str
    ngram_scores: Scores

    @classmethod
    def empty(cls, tokeniser: Tokeniser, norm: Norm, width: int) -> "Table":
        """Return a table of zeros."""
        words = np.zeros((len(tokeniser.lexicon), width), np.float32)
        return cls(tokeniser, norm, words, np.zeros((0, 2), np.int32), words[:0], "", words[:0])

    @cached_property
    def weights(self) -> Weights:
        """The table as the kernel reads it."""
        ngrams = Strings.parse(self.ngram_lines)
        sizes = ngrams.sizes()
        left, right = self.pairs.astype(np.int64).T
        zeros = np.zeros((1, self.word_scores.shape[1]))
        return Weights(
            np.ascontiguousarray(self.word_scores, np.float32),
            build_index(pair_key(left, right)),
            np.vstack([self.pair_scores, zeros], dtype=np.float32),
            build_index(ngrams.keys()),
            np.vstack([self.ngram_scores, zeros], dtype=np.float32),
            int(sizes.min()) if len(sizes) else 1,
            int(sizes.max(initial=0)),
            *map(float, self.norm),
        )

    def scores_of(self, words: Sequence[str]) -> Scores:
        """Return the scores of normalised words, whether or not the lexicon has them."""
        weights = self.weights
        keys, offsets = list_ngrams(Strings.of(words), weights.shortest, weights.longest)
        rows = find_all(weights.ngram_index, keys)
        owners = np.repeat(np.arange(len(words)), np.diff(offsets))
        scores = np.zeros((len(words), self.word_scores.shape[1]), np.float32)
        np.add.at(scores, owners[rows >= 0], self.ngram_scores[rows[rows >= 0]])
        numbers = self.tokeniser.lexicon.find(words)
        scores[numbers >= 0] = self.word_scores[numbers[numbers >= 0]]
        return scores

    def including(self, words: Sequence[str], cost: float) -> "Table":
        """Return the table with `words` in its lexicon at this cost or less, scored as before."""
        lexicon = self.tokeniser.lexicon.including(words, cost)
        new = self.scores_of(from_lines(lexicon.lines[len(self.tokeniser.lexicon.lines) :]))
        tokeniser = Tokeniser(self.tokeniser.table, lexicon)
        return replace(self, tokeniser=tokeniser, word_scores=np.vstack([self.word_scores, new]))

    def over(self, tokeniser: Tokeniser) -> "Table":
        """Return these scores for another tokeniser's words, so that models can share one."""
        pairs = tokeniser.lexicon.find(self.tokeniser.lexicon.words)[self.pairs].astype(np.int32)
        kept = (pairs >= 0).all(axis=1)
        return replace(
            self,
            tokeniser=tokeniser,
            word_scores=self.scores_of(tokeniser.lexicon.words),
            pairs=pairs[kept],
            pair_scores=self.pair_scores[kept],
        )

    def __matmul__(self, mixture: Scores) -> "Table":
        """Return the table whose scores are this mixture of the present ones."""
        mixture = mixture.astype(np.float32)
        return replace(
            self,
            word_scores=self.word_scores @ mixture,
            pair_scores=self.pair_scores @ mixture,
            ngram_scores=self.ngram_scores @ mixture,
        )

    def __add__(self, other: "Table") -> "Table":
        """Add a table over the same tokeniser."""
        pairs = np.vstack([self.pairs, other.pairs]).astype(np.int64)
        ngrams = self.ngram_lines + other.ngram_lines
        pair_rows, pair_scores = _merge(
            pairs[:, 0] << 32 | pairs[:, 1], self.pair_scores, other.pair_scores
        )
        ngram_rows, ngram_scores = _merge(
            np.array(from_lines(ngrams), str), self.ngram_scores, other.ngram_scores
        )
        return replace(
            self,
            word_scores=self.word_scores + other.word_scores,
            pairs=pairs[pair_rows].astype(np.int32),
            pair_scores=pair_scores,
            ngram_lines=_some_lines(ngrams, ngram_rows),
            ngram_scores=ngram_scores,
        )

    def compact(self, step: float) -> "Table":
        """Round the scores to multiples of `step`, and drop the pairs and n-grams that reach 0."""
        words, pairs, ngrams = (
            np.rint(scores / step) * np.float32(step) + np.float32(0)
            for scores in (self.word_scores, self.pair_scores, self.ngram_scores)
        )
        pair_rows, ngram_rows = np.flatnonzero(pairs.any(1)), np.flatnonzero(ngrams.any(1))
        return replace(
            self,
            word_scores=words,
            pairs=self.pairs[pair_rows],
            pair_scores=pairs[pair_rows],
            ngram_lines=_some_lines(self.ngram_lines, ngram_rows),
            ngram_scores=ngrams[ngram_rows],
        )


def _merge(keys: NDArray[Any], *scores: Scores) -> tuple[Integers, Scores]:
    """Return one row for each distinct key, in sorted order, and the sum of that key's scores."""
    _, rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.zeros((len(rows), scores[0].shape[1]), np.float32)
    np.add.at(totals, inverse, np.vstack(scores))
    return rows, totals


def _some_lines(lines: str, rows: Integers) -> str:
    return as_lines(list(map(from_lines(lines).__getitem__, rows.tolist())))
