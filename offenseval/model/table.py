"""A folded linear model: a number for each word, pair of words and character n-gram."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from offenseval.model.scorer import (
    Arrays,
    Floats,
    Indices,
    Pooling,
    Reading,
    Scorer,
    numbers,
    require,
)
from offenseval.model.table_sums import HIGHEST, MAX_NGRAMS, NO_PASSAGE, TERMS, Indexed, add_up
from offenseval_features.forks import cached_property
from offenseval_features.text.keys import (
    MAX_VALUE,
    Strings,
    as_lines,
    build_index,
    find_all,
    from_lines,
)
from offenseval_features.text.ngrams import MAX_LENGTH, list_ngrams, pair_key
from offenseval_features.text.norms import Norm
from offenseval_features.text.tokeniser import Tokeniser

Scores: TypeAlias = NDArray[np.float32 | np.int16]  # features × columns, in units of a step

_SCORES = ("word_scores", "pair_scores", "ngram_scores")
_MAX_STEPS = np.iinfo(np.int16).max
_NO_SHARES = np.zeros((0, 0))


@dataclass(frozen=True, eq=False)
class Table(Scorer):
    """The scorer of a lexicon's words and of their pairs. N-grams score every other word.

    Parameters
    ----------
    tokeniser, norm : whose words it scores, and what a post's sum is divided by.
    pairs, ngram_lines : each pair's two numbers in the lexicon, and the n-grams, one a line.
    word_scores, pair_scores, ngram_scores : features × columns, in units of `step`. They are
        float32, or int16 after `compact`, and each column lies together in memory.
    terms : for each column, the multiples of the highest and the lowest word, and the handicap of
        the strongest passage. See `table_sums.add_up`.
    start : the first of the model's columns that it scores.
    """

    kind = "table"

    tokeniser: Tokeniser
    norm: Norm
    word_scores: Scores
    pairs: NDArray[np.int32]
    pair_scores: Scores
    ngram_lines: str
    ngram_scores: Scores
    terms: Floats
    step: float = 1.0
    start: int = 0

    def __post_init__(self) -> None:
        whole = all(getattr(self, name).dtype == np.int16 for name in _SCORES)
        for name in _SCORES:
            scores = np.asfortranarray(getattr(self, name), np.int16 if whole else np.float32)
            object.__setattr__(self, name, scores)

    @classmethod
    def empty(cls, tokeniser: Tokeniser, norm: Norm, width: int) -> Self:
        """Return a table of zeros, which gives the strongest words and passage no extra weight."""
        words = np.zeros((len(tokeniser.lexicon), width), np.float32, "F")
        terms = np.tile([[0], [0], [NO_PASSAGE]], width)
        pairs = np.zeros((0, 2), np.int32)
        return cls(tokeniser, norm, words, pairs, words[:0], "", words[:0], terms)

    @property
    def width(self) -> int:
        """How many columns it scores."""
        return int(self.terms.shape[1])

    @cached_property
    def indexed(self) -> Indexed:
        """The table with its hash indexes, which are built on first use."""
        ngrams = Strings.parse(self.ngram_lines)
        sizes = ngrams.sizes()
        left, right = self.pairs.astype(np.int64).T
        return Indexed(
            self.word_scores.T,
            build_index(pair_key(left, right)),
            self.pair_scores.T,
            build_index(ngrams.keys()),
            self.ngram_scores.T,
            np.ascontiguousarray(self.terms, np.float64),
            float(self.step),
            int(sizes.min()) if len(sizes) else 1,
            int(sizes.max(initial=0)),
            float(self.norm.offset),
            float(self.norm.knee),
            self.start,
        )

    @cached_property
    def _pooling(self) -> Pooling:
        return Pooling(*map(float, (*self.norm, self.terms[HIGHEST, 0])))

    def add(self, reading: Reading, posts: Indices, columns: range) -> None:
        """Add these posts' scores in these columns."""
        size = len(reading.batch.tokens)
        own = np.empty(size)
        if reading.word_scores is None and columns.start == 0 and len(posts) == len(reading.texts):
            reading.word_scores, reading.pooling = own, self._pooling
        add_up(
            size * len(columns),
            *reading.batch,
            self.indexed,
            posts,
            columns.start,
            columns.stop,
            np.empty(MAX_NGRAMS + size, np.int64),
            own,
            reading.logits,
            _NO_SHARES if reading.shares is None else reading.shares,
        )

    def scores_of(self, words: Sequence[str]) -> Floats:
        """Return the scores of normalised words, whether or not the lexicon has them."""
        return self._steps_of(words) * np.float32(self.step)

    def _steps_of(self, words: Sequence[str]) -> Floats:
        known, table = self.tokeniser.lexicon.find(words), self.indexed
        steps = np.zeros((len(words), self.width), np.float32)
        steps[known >= 0] = self.word_scores[known[known >= 0]]
        unknown = np.flatnonzero(known < 0)
        spelt = Strings.of([words[word] for word in unknown.tolist()])
        keys, offsets = list_ngrams(spelt, table.shortest, table.longest)
        rows, owners = find_all(table.ngram_index, keys), np.repeat(unknown, np.diff(offsets))
        np.add.at(steps, owners[rows >= 0], self.ngram_scores[rows[rows >= 0]])
        return steps

    def over(self, tokeniser: Tokeniser) -> Self:
        """Return the same scores for another tokeniser's words. New ones get their n-grams' sum."""
        old, new = self.tokeniser.lexicon, tokeniser.lexicon
        if new.lines.startswith(old.lines):
            table, kept, words = self, self.word_scores, from_lines(new.lines[len(old.lines) :])
        else:
            pairs = new.find(old.words)[self.pairs].astype(np.int32)
            known = (pairs >= 0).all(axis=1)
            table = replace(self, pairs=pairs[known], pair_scores=self.pair_scores[known])
            kept, words = self.word_scores[:0], new.words
        added = self._steps_of(words).clip(-_MAX_STEPS, _MAX_STEPS).astype(kept.dtype)
        return replace(table, tokeniser=tokeniser, word_scores=np.hstack([kept.T, added.T]).T)

    def __add__(self, other: "Table") -> Self:
        """Add a table over the same tokeniser and columns. The terms stay those of the first."""
        return self._merged(other, 0, self.terms)

    def beside(self, other: "Table") -> Self:
        """Return one table with the columns of both, which share a tokeniser and a norm."""
        return self._merged(other, self.width, np.hstack([self.terms, other.terms]))

    def _merged(self, other: "Table", start: int, terms: Floats) -> Self:
        """Return a table with the features of both, and `other`'s scores from column `start` on."""

        def totals(name: str, size: int, rows: Indices) -> NDArray[np.float32]:
            sums, first = np.zeros((size, terms.shape[1]), np.float32, "F"), getattr(self, name)
            sums[rows[: len(first)], : self.width] += first * np.float32(self.step)
            sums[rows[len(first) :], start:] += getattr(other, name) * np.float32(other.step)
            return sums

        words, pairs = len(self.word_scores), np.vstack([self.pairs, other.pairs])
        keys = pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]
        _, distinct, pair_rows = np.unique(keys, return_index=True, return_inverse=True)
        ngrams = np.array(from_lines(self.ngram_lines + other.ngram_lines), str)
        ngrams, ngram_rows = np.unique(ngrams, return_inverse=True)
        return replace(
            self,
            word_scores=totals("word_scores", words, np.tile(np.arange(words), 2)),
            pairs=pairs[distinct],
            pair_scores=totals("pair_scores", len(distinct), pair_rows),
            ngram_lines=as_lines(ngrams.tolist()),
            ngram_scores=totals("ngram_scores", len(ngrams), ngram_rows),
            terms=terms,
            step=1.0,
        )

    def compact(self, step: float) -> Self:
        """Round the scores to 16-bit multiples of `step`, and drop pairs and n-grams that are 0."""
        steps = [np.rint(getattr(self, name) * np.float32(self.step / step)) for name in _SCORES]
        if max(np.abs(scores).max(initial=0) for scores in steps) > _MAX_STEPS:
            raise ValueError(f"A score is more than {_MAX_STEPS} steps of {step}.")
        words, pairs, ngrams = (scores.astype(np.int16) for scores in steps)
        used_pairs, used_ngrams = pairs.any(axis=1), ngrams.any(axis=1)
        return replace(
            self,
            word_scores=words,
            pairs=self.pairs[used_pairs],
            pair_scores=pairs[used_pairs],
            ngram_lines=as_lines(np.array(from_lines(self.ngram_lines), str)[used_ngrams].tolist()),
            ngram_scores=ngrams[used_ngrams],
            step=step,
        )

    def export(self) -> tuple[dict[str, Any], Arrays]:
        """Return its settings and its arrays."""
        arrays = {name: getattr(self, name) for name in (*_SCORES, "pairs", "terms")}
        arrays["ngrams"] = np.frombuffer(self.ngram_lines.encode(), np.uint8)
        return {"norm": self.norm._asdict(), "step": self.step}, arrays

    @classmethod
    def restore(
        cls, settings: Mapping[str, Any], arrays: Arrays, tokeniser: Tokeniser, start: int
    ) -> Self:
        """Undo `export`, and check every size and number that the compiled loop relies on."""
        ngrams, pairs = arrays["ngrams"].tobytes().decode(), arrays["pairs"]
        sizes, words = Strings.parse(ngrams).sizes(), len(tokeniser.lexicon)
        require(np.all((sizes > 0) & (sizes <= MAX_LENGTH)), "an n-gram is wrong")
        require(pairs.dtype == np.int32 and pairs.shape[1:] == (2,), "its pairs are wrong")
        require(np.all((pairs >= 0) & (pairs < words)), "a pair has no word")
        require(max(len(pairs), len(sizes)) <= MAX_VALUE, "it has too many features")
        norm = Norm(float(settings["norm"]["offset"]), float(settings["norm"]["knee"]))
        step, width = float(settings["step"]), arrays["terms"].shape[1]
        require(norm.knee > 0 and np.isfinite([*norm, step]).all(), "its norm or step is wrong")
        return cls(
            tokeniser,
            norm,
            numbers(arrays, "word_scores", words, width),
            pairs,
            numbers(arrays, "pair_scores", len(pairs), width),
            ngrams,
            numbers(arrays, "ngram_scores", len(sizes), width),
            numbers(arrays, "terms", len(TERMS), width),
            step,
            start,
        )
