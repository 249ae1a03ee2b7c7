"""The scorer that carries a base model's whole score into a head that was adapted from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from offenseval.model.scorer import Arrays, Floats, Indices, Reading, Scorer, numbers, require
from offenseval_features.text.tokeniser import Tokeniser


@dataclass(frozen=True, eq=False)
class Derived(Scorer):
    """Adds a linear function of one head's logits so far to that head, or to later ones.

    Parameters
    ----------
    coef : the first head's columns × the columns that are added to.
    intercept : for each of the latter.
    gap : how far the latter begin after `start`. With 0, the head is rescaled in place.
    start : the first head's first column.
    """

    kind = "derived"
    gated = True

    coef: Floats
    intercept: Floats
    gap: int = 0
    start: int = 0

    @property
    def width(self) -> int:
        """How many columns lie between the first that it reads and the last that it adds to."""
        return self.gap + len(self.intercept)

    def add(self, reading: Reading, posts: Indices, columns: range) -> None:
        """Add to these posts' logits, and pass on each word's share in the same proportion."""
        first = self.start + self.gap
        source = slice(self.start, self.start + len(self.coef))
        target = slice(max(first, columns.start), max(first, columns.stop))
        own = slice(target.start - first, target.stop - first)
        coef, intercept = self.coef[:, own], self.intercept[own]
        reading.logits[posts, target] += reading.logits[posts, source] @ coef + intercept
        if reading.shares is not None:
            reading.bias = reading.bias.copy()
            reading.bias[target] += reading.bias[source] @ coef + intercept
            for shares in (reading.shares, *reading.other_shares.values()):
                shares[:, target] += shares[:, source] @ coef

    def export(self) -> tuple[dict[str, Any], Arrays]:
        """Return its settings and its arrays."""
        return {"gap": self.gap}, {"coef": self.coef, "intercept": self.intercept}

    @classmethod
    def restore(
        cls, settings: Mapping[str, Any], arrays: Arrays, tokeniser: Tokeniser, start: int
    ) -> Self:
        """Undo `export`."""
        (sources, targets), gap = np.shape(arrays["coef"]), int(settings["gap"])
        require(gap >= 0 and sources <= gap + targets, "a derived head's columns are wrong")
        coef = numbers(arrays, "coef", sources, targets)
        return cls(coef, numbers(arrays, "intercept", targets), gap, start)
