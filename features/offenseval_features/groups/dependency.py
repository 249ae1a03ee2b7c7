"""The `dependency` group."""

from collections.abc import Sequence

import numpy as np

from offenseval_features.group import Matrix
from offenseval_features.groups.tfidf import TfidfGroup, count_terms
from offenseval_features.parsing.parse_cache import parse
from offenseval_features.parsing.parser import labels


class Dependencies(TfidfGroup):
    """Sublinear TF-IDF of each token's relation and its head's coarse tag, as in `nsubj_VERB`."""

    parses = True

    def _terms(self) -> Sequence[str]:
        return [f"{relation}_{head}" for relation in labels().dependency for head in labels().head]

    def _count(self, texts: list[str]) -> Matrix:
        parsed, heads = parse(texts), len(labels().head)
        pairs = parsed.tokens["dependency"].astype(np.int32) * heads + parsed.tokens["head"]
        return count_terms(pairs, parsed.starts, len(labels().dependency) * heads)
