"""The `dependency` group."""

from collections.abc import Sequence

import numpy as np

from offenseval_features.group import Matrix
from offenseval_features.groups.tfidf import ParseGroup, count_terms
from offenseval_features.parsing.parse_cache import parse
from offenseval_features.parsing.parser import labels


class Dependencies(ParseGroup):
    """Sublinear TF-IDF of each token's relation and its head's coarse tag, as in `nsubj_VERB`."""

    def _terms(self) -> Sequence[str]:
        return [
            f"{relation}_{head}"
            for relation in labels(self.language).dependency
            for head in labels(self.language).head
        ]

    def _count(self, texts: list[str]) -> Matrix:
        parsed, heads = parse(texts, self.language), len(labels(self.language).head)
        pairs = parsed.tokens["dependency"].astype(np.int32) * heads + parsed.tokens["head"]
        return count_terms(pairs, parsed.starts, len(labels(self.language).dependency) * heads)
