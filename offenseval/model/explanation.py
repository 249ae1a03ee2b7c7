"""Why a post got its label."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Share:
    """A word's part of the score. `word` is the model's reading of `text[start:end]`.

    A group that does not belong to words has one share, named `[group]`, with an empty span.
    """

    word: str
    start: int
    end: int
    share: float


@dataclass(frozen=True)
class Explanation:
    """A post's score, which is `bias` plus the shares. Positive shares speak for `towards`.

    With two classes, `towards` is the positive one, and the post gets it if the score is above 0.
    With more, it is the label given. `probability` is that of `towards`.
    """

    label: Any
    towards: Any
    probability: float
    score: float
    bias: float
    shares: tuple[Share, ...]
