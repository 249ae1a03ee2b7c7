"""The `pos` group."""

from collections.abc import Sequence

from offenseval_features.group import Matrix
from offenseval_features.groups.tfidf import ParseGroup, count_terms
from offenseval_features.parsing.parse_cache import parse
from offenseval_features.parsing.parser import labels


class PartsOfSpeech(ParseGroup):
    """Sublinear TF-IDF of spaCy's fine part-of-speech tags, such as `VBZ`.

    A language whose pipeline has no fine tags, or hundreds of them, gets the coarse ones.
    """

    def _terms(self) -> Sequence[str]:
        return labels(self.language).tag

    def _count(self, texts: list[str]) -> Matrix:
        parsed = parse(texts, self.language)
        return count_terms(parsed.tokens["tag"], parsed.starts, len(labels(self.language).tag))
