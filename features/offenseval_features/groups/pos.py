"""The `pos` group."""

from collections.abc import Sequence

from offenseval_features.group import Matrix
from offenseval_features.groups.tfidf import TfidfGroup, count_terms
from offenseval_features.parsing.parse_cache import parse
from offenseval_features.parsing.parser import labels


class PartsOfSpeech(TfidfGroup):
    """Sublinear TF-IDF of spaCy's fine part-of-speech tags, such as `VBZ`."""

    parses = True

    def _terms(self) -> Sequence[str]:
        return labels().tag

    def _count(self, texts: list[str]) -> Matrix:
        parsed = parse(texts)
        return count_terms(parsed.tokens["tag"], parsed.starts, len(labels().tag))
