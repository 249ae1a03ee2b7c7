"""The features of many posts, in chunks of rows, as the solver reads them.

A group whose features belong to words is kept as `counts @ word_features`. That is some twenty
numbers a post in place of hundreds, and each product with it is as much quicker.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from offenseval_features.group import FeatureGroup, Matrix
from offenseval_features.progress import track
from offenseval_features.text.keys import Integers
from offenseval_features.text.tokeniser import Tokeniser, Tokens
from offenseval_features.word_group import WordGroup

Vector: TypeAlias = NDArray[Any]

CHUNK_POSTS = 50_000
FITTING_POSTS = 400_000  # groups learn their columns from an even sample of at most so many


def fit_groups(
    groups: Mapping[str, FeatureGroup], texts: Sequence[str], tokeniser: Tokeniser | None = None
) -> None:
    """Fit each group. Those that read text alike share a tokeniser: their own, or the one given."""
    posts = list(texts[:: -(-len(texts) // FITTING_POSTS) or 1])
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
    rows: Integers
    features: Matrix


@dataclass(frozen=True)
class Chunk:
    """Some posts' counts of words, and the parts of their blocks that belong to no single word."""

    size: int
    counts: dict[str, Matrix]
    direct: dict[str, Matrix]


@dataclass(frozen=True)
class Design:
    """Each group's block: its direct part, plus counts times its basis."""

    widths: dict[str, int]
    bases: dict[str, Basis]
    words: dict[str, list[str]]  # the columns of each kind of counts
    chunks: list[Chunk]

    @classmethod
    def build(cls, groups: Mapping[str, FeatureGroup], texts: Sequence[str]) -> "Design":
        """Compute the blocks of fitted groups."""
        sources = _sources(groups)
        numbers: dict[str, dict[str, int]] = {source: {} for source in sources.values()}
        starts = range(0, max(1, len(texts)), CHUNK_POSTS)
        parts = (list(texts[start : start + CHUNK_POSTS]) for start in starts)
        chunks = []
        for chunk, words in track(map(partial(_extract, groups), parts), "Features", len(starts)):
            for source, counts in chunk.counts.items():
                known = numbers[source]
                columns = [known.setdefault(word, len(known)) for word in words[source]]
                counts.indices = np.array(columns, np.int32)[counts.indices]
            chunks.append(chunk)
        for chunk in chunks:
            for source, counts in chunk.counts.items():
                entries = (counts.data, counts.indices, counts.indptr)
                chunk.counts[source] = sparse.csr_matrix(
                    entries, (chunk.size, len(numbers[source]))
                )

        words = {source: list(known) for source, known in numbers.items()}
        bases = {}
        for name, source in sources.items():
            rows, features = groups[name].word_features(words[source])
            bases[name] = Basis(source, rows, features * np.float32(groups[name].scale_))
        widths = {name: basis.features.shape[1] for name, basis in bases.items()}
        widths |= {name: block.shape[1] for name, block in chunks[0].direct.items()}
        return cls({name: widths[name] for name in groups}, bases, words, chunks)

    def __len__(self) -> int:
        return sum(chunk.size for chunk in self.chunks)

    def word_scores(self, coef: Mapping[str, Vector]) -> dict[str, Vector]:
        """Fold weights into one number for each word of each kind of counts."""
        scores: dict[str, Vector] = {}
        for name in filter(self.bases.__contains__, coef):
            basis = self.bases[name]
            if basis.counts not in scores:
                scores[basis.counts] = np.zeros(len(self.words[basis.counts]), np.float32)
            scores[basis.counts][basis.rows] += basis.features @ coef[name].astype(np.float32)
        return scores

    def multiply(self, coef: Mapping[str, Vector]) -> Vector:
        """Return X @ w, over the groups that `coef` has weights for."""
        scores = self.word_scores(coef)
        weights = {name: vector.astype(np.float32) for name, vector in coef.items()}
        products = np.zeros(len(self))
        for rows, chunk in self.parts():
            for source, vector in scores.items():
                products[rows] += chunk.counts[source] @ vector
            for name in filter(chunk.direct.__contains__, weights):
                products[rows] += chunk.direct[name] @ weights[name]
        return products

    def correlate(
        self, values: Vector, names: Sequence[str], squared: bool = False
    ) -> dict[str, Vector]:
        """Return X.T @ values for each group. With `squared`, estimate (X * X).T @ values."""
        values = values.astype(np.float32)
        view = _squared if squared else lambda matrix: matrix
        totals = {name: np.zeros(self.widths[name]) for name in names}
        bases = {name: self.bases[name] for name in names if name in self.bases}
        by_word = {b.counts: np.zeros(len(self.words[b.counts])) for b in bases.values()}
        for rows, chunk in self.parts():
            for source, total in by_word.items():
                total += view(chunk.counts[source]).T @ values[rows]
            for name in filter(chunk.direct.__contains__, names):
                totals[name] += view(chunk.direct[name]).T @ values[rows]
        for name, basis in bases.items():
            of_words = by_word[basis.counts][basis.rows].astype(np.float32)
            totals[name] += view(basis.features).T @ of_words
        return totals

    def parts(self) -> Iterable[tuple[slice, Chunk]]:
        """Yield each chunk with the rows that it holds."""
        start = 0
        for chunk in self.chunks:
            yield slice(start, start + chunk.size), chunk
            start += chunk.size

    def blocks(self, chunk: Chunk, rows: Integers | slice, names: Sequence[str]) -> list[Matrix]:
        """Multiply out some rows of a chunk, one block for each group."""
        sources = {self.bases[name].counts for name in names if name in self.bases}
        counts = {source: chunk.counts[source][rows] for source in sources}
        blocks = []
        for name in names:
            terms = [chunk.direct[name][rows]] if name in chunk.direct else []
            if basis := self.bases.get(name):
                terms.append(counts[basis.counts][:, basis.rows] @ basis.features)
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


def _sources(groups: Mapping[str, FeatureGroup]) -> dict[str, str]:
    """Name, for each group of words, the first group that counts words in the same way."""
    firsts: dict[tuple[int, str], str] = {}
    return {
        name: firsts.setdefault((id(group.tokeniser_), group.norm), name)
        for name, group in groups.items()
        if isinstance(group, WordGroup)
    }


def _extract(
    groups: Mapping[str, FeatureGroup], texts: list[str]
) -> tuple[Chunk, dict[str, list[str]]]:
    """Return one chunk, and the words that the columns of its counts stand for."""
    sources = _sources(groups)
    tokens = {source: groups[source].tokeniser_.read(texts) for source in set(sources.values())}
    direct = {}
    for name, group in groups.items():
        if name not in sources:
            block = group.transform(texts)
            block = sparse.csr_matrix(block) if sparse.issparse(block) else np.asarray(block)
            direct[name] = block.astype(np.float32, copy=False)
        elif (pairs := group.pair_features(tokens[sources[name]])) is not None:
            direct[name] = pairs * np.float32(group.scale_)
    counts = {source: groups[source].counts(read) for source, read in tokens.items()}
    return Chunk(len(texts), counts, direct), {
        source: read.words for source, read in tokens.items()
    }


def _squared(matrix: Matrix) -> Matrix:
    if sparse.issparse(matrix):
        return sparse.csr_matrix((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return matrix**2
