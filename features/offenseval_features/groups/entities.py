"""The `entities` group, and its halves `entity-flags` and `entity-tfidf`."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy import sparse

from offenseval_features.exceptions import InputError
from offenseval_features.group import Matrix
from offenseval_features.groups.parsed import ParseGroup
from offenseval_features.groups.tfidf import TfidfGroup, count_terms
from offenseval_features.parsing.parse_cache import parse
from offenseval_features.parsing.parser import labels

# The pipelines of different languages have different names for the same type.
FLAGS = {
    "has_person": ("PERSON", "PER", "PRS", "PS", "persName"),
    "has_organisation": ("ORG", "ORGANIZATION", "GPE_ORG", "OG", "orgName"),
    "has_nationality": ("NORP", "NAT_REL_POL"),
    "has_place": ("GPE", "LOC", "GPE_LOC", "LC", "placeName", "geogName"),
}
PAPER_FLAGS = FLAGS | {"has_place": ("GPE",)}


@dataclass(eq=False, repr=False)
class Entities(ParseGroup, TfidfGroup):
    """The types of the named entities that spaCy finds in a post.

    Parameters
    ----------
    flags, tfidf : whether to have the paper's four binary columns, and the types' sublinear TF-IDF.
    scale : whether the columns' variances add up to 1.
    language : the code of the parser's language.
    paper : count only countries, states and cities as places, as the paper's code does.
    """

    flags: bool = True
    tfidf: bool = True
    scale: bool = True
    language: str = "en"
    paper: bool = False

    def _terms(self) -> Sequence[str]:
        return labels(self.language).entity[1:]

    def _count(self, texts: list[str]) -> Matrix:
        parsed = parse(texts, self.language)
        return count_terms(parsed.tokens["entity"], parsed.starts, 1 + len(self._terms()))[:, 1:]

    def _weigh(self, counts: Matrix) -> Matrix:
        if not (self.flags or self.tfidf):
            raise InputError("Entities needs flags=True or tfidf=True, and both are False.")
        halves = []
        if self.flags:
            flags = PAPER_FLAGS if self.paper else FLAGS
            members = [[term in kinds for kinds in flags.values()] for term in self._terms()]
            halves.append((counts @ sparse.csr_matrix(members)).sign())
        if self.tfidf:
            halves.append(super()._weigh(counts))
        return sparse.hstack(halves, format="csr").sorted_indices()

    def _columns(self) -> list[str]:
        return [*(FLAGS if self.flags else ()), *(super()._columns() if self.tfidf else ())]
