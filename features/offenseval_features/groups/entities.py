"""The `entities` group, and its halves `entity-flags` and `entity-tfidf`."""

from collections.abc import Sequence

from scipy import sparse

from offenseval_features.exceptions import InputError
from offenseval_features.group import Matrix
from offenseval_features.groups.tfidf import ParseGroup, count_terms
from offenseval_features.parsing.parse_cache import parse
from offenseval_features.parsing.parser import labels

FLAGS = {
    "has_person": ("PERSON", "PER"),
    "has_organisation": ("ORG",),
    "has_nationality": ("NORP",),
    "has_place": ("GPE", "LOC"),
}


class Entities(ParseGroup):
    """The paper's four binary `flags`, and the sublinear `tfidf` of spaCy's entity types."""

    def __init__(
        self, flags: bool = True, tfidf: bool = True, scale: bool = True, language: str = "en"
    ) -> None:
        self.flags = flags
        self.tfidf = tfidf
        self.scale = scale
        self.language = language

    def _terms(self) -> Sequence[str]:
        return labels(self.language).entity[1:]

    def _count(self, texts: list[str]) -> Matrix:
        parsed = parse(texts, self.language)
        return count_terms(
            parsed.tokens["entity"], parsed.starts, len(labels(self.language).entity)
        )[:, 1:]

    def _transform(self, texts: list[str]) -> Matrix:
        if not (self.flags or self.tfidf):
            raise InputError("Entities needs flags=True or tfidf=True, and both are False.")
        counts = self._count(texts)
        halves = []
        if self.flags:
            members = [[term in kinds for kinds in FLAGS.values()] for term in self._terms()]
            halves.append((counts @ sparse.csr_matrix(members)).sign())
        if self.tfidf:
            halves.append(self._weigh(counts))
        return sparse.hstack(halves, format="csr").sorted_indices()

    def _columns(self) -> list[str]:
        return [*(FLAGS if self.flags else ()), *(super()._columns() if self.tfidf else ())]
