"""The scorer for a feature group that belongs to no single word, such as one from the parser."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from offenseval.model.scorer import Arrays, Floats, Indices, Reading, Scorer, numbers
from offenseval_features.exceptions import InputError
from offenseval_features.forks import cached_property
from offenseval_features.text.scan import CUT, SIZE
from offenseval_features.text.tokeniser import Tokeniser

if TYPE_CHECKING:
    from offenseval_features.group import FeatureGroup

_LEARNT = "learnt/"  # in a model file, the folder of the group's own arrays


@dataclass(frozen=True, eq=False)
class Unfolded(Scorer):
    """A fitted group, as plain values, with the weights of its features.

    Parameters
    ----------
    name, parameters : what `make_group` takes.
    arrays : what the group exported.
    coef : features × columns.
    start : the first of the model's columns that it scores.
    """

    kind = "group"
    parallel = True

    name: str
    parameters: dict[str, Any]
    arrays: Arrays
    coef: Floats
    start: int = 0

    @property
    def width(self) -> int:
        """How many columns it scores."""
        return int(self.coef.shape[1])

    @cached_property
    def _group(self) -> "FeatureGroup":
        from offenseval_features.groups import make_group

        return make_group(self.name, **self.parameters).restore(self.arrays)

    def add(self, reading: Reading, posts: Indices, columns: range) -> None:
        """Add these posts' scores in these columns. The group reads the posts as typed."""
        # The group may tokenise too, which overwrites this thread's batch.
        batch = reading.batch
        used = (batch.tokens[:, CUT] + batch.tokens[:, SIZE]).max(initial=0)
        reading.batch = batch._replace(tokens=batch.tokens.copy(), chars=batch.chars[:used].copy())

        features = self._group.transform([reading.texts[post] for post in posts.tolist()])
        scores = features @ self.coef[:, np.array(columns) - self.start]
        cells = posts, slice(columns.start, columns.stop)
        reading.logits[cells] += scores
        if reading.shares is not None:
            own = reading.other_shares.setdefault(self.name, np.zeros_like(reading.logits))
            own[cells] += scores

    def export(self) -> tuple[dict[str, Any], Arrays]:
        """Return its settings and its arrays."""
        _require_installed(self.name)
        arrays = {_LEARNT + name: array for name, array in self.arrays.items()}
        return {"name": self.name, "parameters": self.parameters}, arrays | {"coef": self.coef}

    @classmethod
    def restore(
        cls, settings: Mapping[str, Any], arrays: Arrays, tokeniser: Tokeniser, start: int
    ) -> Self:
        """Undo `export`."""
        _require_installed(settings["name"])
        features, width = arrays["coef"].shape
        learnt = {name.removeprefix(_LEARNT): arrays[name] for name in arrays if name != "coef"}
        coef = numbers(arrays, "coef", features, width)
        return cls(settings["name"], dict(settings["parameters"]), learnt, coef, start)


def _require_installed(group: str) -> None:
    """Refuse a group that is not installed, since a file must not choose what is imported."""
    from offenseval_features.groups import ENTRY_POINTS, known_groups

    if group not in known_groups():
        raise InputError(
            f"The model uses the feature group {group!r}, which no installed package provides. "
            f"Install one that lists it under the entry point {ENTRY_POINTS}."
        )
