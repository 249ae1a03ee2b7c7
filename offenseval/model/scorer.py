"""What a model asks of a scorer, and the tokenised posts that it hands to one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from offenseval_features.text.tokeniser import Batch, Tokeniser

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Arrays: TypeAlias = dict[str, NDArray[Any]]

UNKNOWN, MUTED = -1, -2  # in place of a token's word number; an allowed word is muted


class Pooling(NamedTuple):
    """How a table makes one score of words' scores: its `Norm`, and the highest word's multiple."""

    offset: float = 0.0
    knee: float = 1.0
    highest: float = 0.0


@dataclass(slots=True)
class Reading:
    """Some posts, tokenised once, and the sums that the scorers add to.

    Parameters
    ----------
    texts, batch : the posts and their tokens. A `MUTED` token must count for nothing.
    bias, logits : the heads' biases, and posts × the model's columns, which start at them.
    shares : tokens × the model's columns, or None if no explanation is wanted.
    other_shares : by name, the parts of `logits` that belong to no token, in the same shape.
    word_scores : each token's own score in the first column of the first table, once that has run.
    pooling : that of the same column.
    denied : the tokens that a head's word list denies.
    memory : where a scorer may keep, under itself as the key, work that serves several heads.
    """

    texts: Sequence[str]
    batch: Batch
    bias: Floats
    logits: Floats
    shares: Floats | None = None
    other_shares: dict[str, Floats] = field(default_factory=dict)
    word_scores: Floats | None = None
    pooling: Pooling = Pooling()  # noqa: RUF009 (it is immutable)
    denied: list[int] = field(default_factory=list)
    memory: dict[object, Any] = field(default_factory=dict)


class Scorer(Protocol):
    """A part of a model that turns tokens into scores. It is a frozen dataclass with `eq=False`.

    To add a kind, write a subclass and list it in `offenseval.model.stored.KINDS`.
    """

    kind: ClassVar[str]  # its name in a model file
    # True if it looks at what earlier scorers gave its first column. That column is then always
    # asked for first, and for every post, so the scorer can note its choice in `Reading.memory`.
    gated: ClassVar[bool] = False
    # True if it spreads its own work over the cores. It then gets long runs of posts, in turn.
    parallel: ClassVar[bool] = False

    @property
    def start(self) -> int:
        """The first of the model's columns that it scores. This is a field of the dataclass."""

    @property
    def width(self) -> int:
        """How many columns it scores."""

    def add(self, reading: Reading, posts: Indices, columns: range) -> None:
        """Add to these rows and columns of `reading.logits`, and as much to the shares if wanted.

        `posts` ascend. `columns` count from the model's first, and all are this scorer's.
        """

    def over(self, tokeniser: Tokeniser) -> Self:
        """Return the scorer for another lexicon, such as its own with listed words at the end."""
        return self

    def export(self) -> tuple[dict[str, Any], Arrays]:
        """Return its settings as JSON values, and its arrays. The caller stores `start`."""

    @classmethod
    def restore(
        cls, settings: Mapping[str, Any], arrays: Arrays, tokeniser: Tokeniser, start: int
    ) -> Self:
        """Undo `export`. Compiled loops check no bounds, so `require` all that they rely on."""


def require(condition: object, fault: str) -> None:
    """Refuse a model file with this fault, unless `condition` holds."""
    if not condition:
        raise ValueError(fault)


def numbers(arrays: Arrays, name: str, *shape: int) -> NDArray[Any]:
    """Return one of a model file's arrays, which must hold finite numbers in this shape."""
    array = arrays[name]
    require(array.dtype.kind in "fi" and array.shape == shape, f"{name} has the wrong shape")
    require(array.dtype.kind == "i" or np.isfinite(array).all(), f"{name} is not finite")
    return array
