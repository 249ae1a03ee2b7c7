"""What a post's features are divided by. It depends on the number of words alone."""

from typing import Any, NamedTuple

import numpy as np

from offenseval_features.exceptions import InputError
from offenseval_features.text.compiling import inline


@inline
def norm_of(words: Any, offset: float, knee: float) -> Any:
    """Return the root of `words + offset` up to `knee`, and a multiple of it from there on.

    Past the knee a post's features are a mean, so that length alone cannot raise its score.
    """
    size = np.maximum(words + offset, 1.0)
    return np.sqrt(size * np.maximum(size / knee, 1.0))


class Norm(NamedTuple):
    """The settings of `norm_of`."""

    offset: float
    knee: float

    def of(self, words: Any) -> Any:
        """Return the norm of posts with so many words."""
        return norm_of(words, self.offset, self.knee)


NORMS = {"mean": Norm(0.0, 1.0), "root": Norm(3.0, 64.0)}


def norm_named(name: str) -> Norm:
    """Return one of `NORMS`."""
    if name not in NORMS:
        raise InputError(f"Expected a norm among {', '.join(NORMS)}, got {name!r}.")
    return NORMS[name]
