"""The `pos` and `dependency` groups, and what all groups over spaCy's parse share."""

from collections.abc import Sequence

import numpy as np

from offenseval_features.group import FeatureGroup, Matrix
from offenseval_features.groups.tfidf import TfidfGroup, count_terms
from offenseval_features.parsing.parse_cache import parse
from offenseval_features.parsing.parser import labels


class ParseGroup(FeatureGroup):
    """A group that reads spaCy's parse of posts in `language`."""

    parses = True

    def __init__(self, scale: bool = True, language: str = "en") -> None:
        self.scale = scale
        self.language = language

    def prepare_for_model(self, language: str) -> None:
        """Use the parser of the model's language."""
        self.language = language


class PartsOfSpeech(ParseGroup, TfidfGroup):
    """Sublinear TF-IDF of spaCy's fine part-of-speech tags, such as `VBZ`.

    A language whose pipeline has no fine tags, or hundreds of them, gets the coarse ones.
    """

    def _terms(self) -> Sequence[str]:
        return labels(self.language).tag

    def _count(self, texts: list[str]) -> Matrix:
        parsed = parse(texts, self.language)
        return count_terms(parsed.tokens["tag"], parsed.starts, len(self._terms()))


class Dependencies(ParseGroup, TfidfGroup):
    """Sublinear TF-IDF of each token's relation and its head's coarse tag, as in `nsubj_VERB`."""

    def _terms(self) -> Sequence[str]:
        names = labels(self.language)
        return [f"{relation}_{head}" for relation in names.dependency for head in names.head]

    def _count(self, texts: list[str]) -> Matrix:
        parsed, names = parse(texts, self.language), labels(self.language)
        heads = len(names.head)
        pairs = parsed.tokens["dependency"].astype(np.int32) * heads + parsed.tokens["head"]
        return count_terms(pairs, parsed.starts, len(names.dependency) * heads)
