"""The features of many posts, in chunks of rows, as the solver reads them.

A group whose features belong to words is kept as `counts @ word_features`. That is some twenty
numbers a post in place of hundreds, and each product with it is quicker in proportion.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from offenseval.svm.arrays import Floats, Indices, Mask
from offenseval.svm.building import build_chunks
from offenseval.svm.extraction import Extractor, FeatureChunk
from offenseval.svm.products import add_correlation, add_product
from offenseval_features.group import FeatureGroup, Matrix
from offenseval_features.groups.word_group import WordGroup
from offenseval_features.groups.word_sums import places_of, sum_features
from offenseval_features.text.text_column import TextColumn
from offenseval_features.text.tokeniser import Tokeniser, Tokens
from offenseval_features.workers import distribute, one_blas_thread

Sums: TypeAlias = dict[str, Floats]  # for each group, or each kind of counts

FITTING_POSTS = 400_000  # groups learn their columns from an even sample of at most so many
WORDS_AT_ONCE = 100_000
# Sums are taken over fixed runs of chunks, so they are the same on any number of cores. Each run
# needs its own totals, as long as the vocabulary, so a run has at least RUN_POSTS posts.
MAX_RUNS = 16
RUN_POSTS = 100_000


def fitting_sample(texts: Iterable[Any]) -> list[str]:
    """Return the posts that groups learn their columns from."""
    column = TextColumn(texts)
    return column[:: -(-len(column) // FITTING_POSTS) or 1]


def fit_groups(
    groups: Mapping[str, FeatureGroup], texts: Iterable[Any], tokeniser: Tokeniser | None = None
) -> None:
    """Fit each group. Those that read text alike share a tokeniser: their own, or the one given."""
    posts = fitting_sample(texts)
    readings: dict[tuple[str, bool], tuple[Tokeniser, Tokens]] = {}
    # A group with a vocabulary of its own goes first, so that the shared lexicon takes it in.
    for group in sorted(groups.values(), key=lambda group: not hasattr(group, "vocabulary")):
        if not isinstance(group, WordGroup):
            group.fit(posts)
            continue
        reading = (group.language, group.repair)
        if reading not in readings:
            shared = tokeniser or group.learn_tokeniser(posts)
            readings[reading] = shared, shared.read(posts)
        group.fit_tokens(*readings[reading])


@dataclass(frozen=True)
class Basis:
    """A group's scaled features of the words at `rows` of the counts named `counts`."""

    counts: str
    rows: Indices
    features: Matrix
    places: Indices  # each word's row of `features`, or -1

    @classmethod
    def of(cls, group: WordGroup, counts: str, words: list[str]) -> "Basis":
        """Compute the features of `words`, a batch at a time to save memory."""
        rows, blocks = [], []
        for start in range(0, max(1, len(words)), WORDS_AT_ONCE):
            present, features = group.usable_features(words[start : start + WORDS_AT_ONCE])
            rows.append(start + present)
            blocks.append((features * np.float32(group.scale_)).astype(np.float32, copy=False))
        stacked = sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)
        present = np.concatenate(rows)
        return cls(counts, present, stacked, places_of(present, len(words)))


@dataclass(frozen=True)
class Design:
    """Each group's block: its direct part, plus counts times its basis.

    A large design's chunks are mapped from the cache, under `name`.
    """

    widths: dict[str, int]
    bases: dict[str, Basis]
    words: dict[str, list[str]]  # the columns of each kind of counts
    chunks: list[FeatureChunk]
    name: str | None = None

    @classmethod
    def build(cls, groups: Mapping[str, FeatureGroup], texts: Iterable[Any]) -> "Design":
        """Compute the blocks of fitted groups. Of a Series, a chunk at a time becomes strings."""
        extractor = Extractor(groups)
        chunks, words, stored_as = build_chunks(groups, extractor, TextColumn(texts))
        bases = {
            name: Basis.of(groups[name], source, words[source])
            for name, source in extractor.sources.items()
        }
        widths = {name: basis.features.shape[1] for name, basis in bases.items()}
        widths |= {name: block.shape[1] for name, block in chunks[0].direct.items()}
        return cls({name: widths[name] for name in groups}, bases, words, chunks, stored_as)

    def __len__(self) -> int:
        return sum(chunk.size for chunk in self.chunks)

    def __reduce__(self) -> tuple[Any, ...]:
        return Design, (self.widths, self.bases, self.words, self.chunks)  # a copy is in no cache

    def word_scores(self, coef: Mapping[str, Floats]) -> dict[str, Floats]:
        """Fold weights into one number for each word of each kind of counts."""
        scores: dict[str, Floats] = {}
        for name in filter(self.bases.__contains__, coef):
            basis = self.bases[name]
            if basis.counts not in scores:
                scores[basis.counts] = np.zeros(len(self.words[basis.counts]), np.float32)
            scores[basis.counts][basis.rows] += basis.features @ coef[name].astype(np.float32)
        return scores

    def multiply(self, coef: Mapping[str, Floats], where: Mask | None = None) -> Floats:
        """Return X @ w, over the groups that `coef` has weights for. Rows not `where` get 0."""
        scores = self.word_scores(coef)
        weights = {name: vector.astype(np.float32) for name, vector in coef.items()}
        products = np.zeros(len(self))

        def fill(run: list[tuple[slice, FeatureChunk]]) -> None:
            for span, chunk in run:
                rows = np.arange(chunk.size) if where is None else np.flatnonzero(where[span])
                for source, vector in scores.items():
                    add_product(chunk.counts[source], vector, rows, products[span])
                for name in filter(chunk.direct.__contains__, weights):
                    add_product(chunk.direct[name], weights[name], rows, products[span])

        with one_blas_thread:
            list(distribute(fill, self._runs(), threads=True, local=True))
        return products

    def correlate(
        self, values: Floats, names: Sequence[str], squared: bool = False
    ) -> dict[str, Floats]:
        """Return X.T @ values for each group. With `squared`, estimate (X * X).T @ values."""
        values = np.ascontiguousarray(values, np.float64)
        bases = {name: self.bases[name] for name in names if name in self.bases}
        sources = {basis.counts for basis in bases.values()}
        direct = [name for name in names if name in self.chunks[0].direct]

        def add_up(run: list[tuple[slice, FeatureChunk]]) -> tuple[Sums, Sums]:
            by_word: Sums = {source: np.zeros(len(self.words[source])) for source in sources}
            by_column: Sums = {name: np.zeros(self.widths[name]) for name in direct}
            for span, chunk in run:
                rows = np.flatnonzero(values[span] != 0)
                for blocks, sums in ((chunk.counts, by_word), (chunk.direct, by_column)):
                    for name, total in sums.items():
                        add_correlation(blocks[name], values[span], rows, squared, total)
            return by_word, by_column

        runs = distribute(add_up, self._runs(), threads=True, local=True)
        by_word, totals = first = next(runs)
        for later in runs:
            for sums, more in zip(first, later, strict=True):
                for name, total in sums.items():
                    total += more[name]
        for name, basis in bases.items():
            of_words = by_word[basis.counts][basis.rows]
            total = totals.setdefault(name, np.zeros(self.widths[name]))
            add_correlation(basis.features, of_words, np.flatnonzero(of_words != 0), squared, total)
        return {name: totals[name] for name in names}

    def parts(self) -> Iterable[tuple[slice, FeatureChunk]]:
        """Yield each chunk with the rows that it holds."""
        start = 0
        for chunk in self.chunks:
            yield slice(start, start + chunk.size), chunk
            start += chunk.size

    def blocks(
        self, chunk: FeatureChunk, rows: Indices | slice, names: Sequence[str]
    ) -> list[Matrix]:
        """Multiply out some rows of a chunk, one block for each group."""
        sources = {self.bases[name].counts for name in names if name in self.bases}
        counts = {source: chunk.counts[source][rows] for source in sources}
        blocks = []
        for name in names:
            terms = [chunk.direct[name][rows]] if name in chunk.direct else []
            if basis := self.bases.get(name):
                terms.append(sum_features(counts[basis.counts], basis.places, basis.features))
            blocks.append(sum(terms[1:], terms[0]))
        return blocks

    def matrix(self, names: Sequence[str] | None = None) -> Matrix:
        """Return the plain matrix of some groups, which is dense if all their blocks are."""
        grid = [
            self.blocks(chunk, slice(None), names or list(self.widths)) for chunk in self.chunks
        ]
        if any(map(sparse.issparse, grid[0])):
            return sparse.bmat([list(map(sparse.csr_matrix, row)) for row in grid], "csr")
        return np.block(grid)

    def _runs(self) -> list[list[tuple[slice, FeatureChunk]]]:
        parts = list(self.parts())
        count = min(MAX_RUNS, len(parts), 1 << max(0, (len(self) // RUN_POSTS).bit_length() - 1))
        return [
            parts[run * len(parts) // count : (run + 1) * len(parts) // count]
            for run in range(count)
        ]
