"""A model's feature groups that belong to no single word, such as those from the parser."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from offenseval.model.table import Scores

if TYPE_CHECKING:
    from offenseval_features.group import FeatureGroup


@dataclass(frozen=True, eq=False)
class Unfolded:
    """A fitted group, as plain values, with the weights of its columns."""

    name: str
    parameters: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    coef: Scores

    @cached_property
    def _group(self) -> "FeatureGroup":
        from offenseval_features.groups import make_group

        return make_group(self.name, **self.parameters).restore(self.arrays)

    def scores(self, texts: list[str]) -> Scores:
        """Return the group's part of each post's scores."""
        scores: Scores = self._group.transform(texts) @ self.coef
        return scores
