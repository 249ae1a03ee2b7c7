"""Turn one chunk of posts into numbers. This is the part of a design that workers compute."""

import copy
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from offenseval_features.group import FeatureGroup, Matrix
from offenseval_features.groups.word_group import WordGroup
from offenseval_features.parsing import parse_cache


@dataclass(frozen=True)
class FeatureChunk:
    """Some posts' counts of words, and the parts of their blocks that belong to no single word."""

    size: int
    counts: dict[str, Matrix]
    direct: dict[str, Matrix]


Words = dict[str, list[str]]  # for each kind of counts


class Extractor:
    """Computes chunks with fitted groups. It is small to send, as it holds no word vectors."""

    def __init__(self, groups: Mapping[str, FeatureGroup]) -> None:
        firsts: dict[tuple[int, str], str] = {}
        # For each group of words, the first group that counts words in the same way.
        self.sources = {
            name: firsts.setdefault((id(group.tokeniser_), group.norm), name)
            for name, group in groups.items()
            if isinstance(group, WordGroup)
        }
        self.parsed_language = parse_cache.parsed_language(groups.values())
        self._groups = {name: _without_vectors(group) for name, group in groups.items()}

    def __call__(
        self, part: tuple[list[str], parse_cache.Parses | None]
    ) -> tuple[FeatureChunk, Words]:
        """Return the chunk of some posts, and the words that its counts' columns stand for."""
        texts, parses = part
        groups, sources = self._groups, self.sources
        tokens = {name: groups[name].tokeniser_.read(texts) for name in self.kinds_of_counts}
        direct = {}
        with nullcontext() if parses is None else parse_cache.supplied(texts, parses):
            for name, group in groups.items():
                if name not in sources:
                    direct[name] = _as_float32(group.transform(texts))
                elif (pairs := group.pair_features(tokens[sources[name]])) is not None:
                    direct[name] = _as_float32(pairs * np.float32(group.scale_))
        counts = {source: groups[source].counts(read) for source, read in tokens.items()}
        words = {source: read.words for source, read in tokens.items()}
        return FeatureChunk(len(texts), counts, direct), words

    @property
    def kinds_of_counts(self) -> list[str]:
        """One group's name for each distinct way of counting words."""
        return list(dict.fromkeys(self.sources.values()))


def _without_vectors(group: Any) -> Any:
    """Of a word group with no features of pairs, keep only what it needs to count words."""
    if not isinstance(group, WordGroup) or type(group).pair_features is not WordGroup.pair_features:
        return group
    counter = copy.copy(group)
    counter.__dict__ = {"tokeniser_": group.tokeniser_, "norm_": group.norm_}
    return counter


def _as_float32(block: Any) -> Matrix:
    block = sparse.csr_matrix(block) if sparse.issparse(block) else np.asarray(block)
    return block.astype(np.float32, copy=False)
