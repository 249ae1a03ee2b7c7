"""What a composer trains on: words drawn by frequency, in plain or disguised spellings."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import cached_property
from itertools import chain
from random import Random
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from offenseval_features.composer.devices import device
from offenseval_features.disguise import KINDS
from offenseval_features.exceptions import InputError

Posts: TypeAlias = Sequence[Sequence[str]]

# The kinds that keep a word in one piece, and that no normalising of letters undoes.
TRAINED_KINDS = ("digits", "symbols", "stars", "stretched", "swapped", "added")
SECOND_DISGUISE = 0.25  # the chance that a disguised word is disguised again
# Zipf's law as Mandelbrot shifted it, so that a few function words do not take most of the draws.
ZIPF_SHIFT = 1_000
RUN = 4


def _blanked(word: str, rng: Random) -> str:
    """Hide a run of any length behind stars, as in "f***"."""
    start, stop = sorted(rng.sample(range(1, len(word) + 1), 2))
    return word[:start] + "*" * (stop - start) + word[stop:]


_DISGUISES = (*(KINDS[kind] for kind in TRAINED_KINDS), _blanked)


class Examples:
    """Known words with their vectors and frequencies, and perhaps posts that use them."""

    def __init__(
        self,
        words: Sequence[str],
        vectors: NDArray[np.float32],
        posts: Posts | None,
        withheld: Container[str],
        seed: int,
    ) -> None:
        self.words = list(words)
        self.rows = {word: row for row, word in enumerate(words)}
        self.vectors = torch.tensor(vectors, device=device())
        self.spread = float(np.sqrt(np.square(vectors).mean())) or 1.0
        self.posts = [post for post in posts or () if any(word in self.rows for word in post)]
        if posts is not None and not self.posts:
            raise InputError("No post holds any of the words. Pass each post as a list of words.")
        if self.posts:
            seen = Counter(chain.from_iterable(self.posts))
            weights = np.array([seen[word] for word in words], np.float64)
        else:
            weights = 1 / (np.arange(len(words), dtype=np.float64) + ZIPF_SHIFT)
        self.shares = weights / weights.sum()
        self._cumulative = np.cumsum(self.shares).tolist()
        self.withheld = withheld
        self.rng = Random(seed)

    def targets(self, rows: list[int]) -> torch.Tensor:
        """Return some words' vectors, scaled so that one learning rate suits any set."""
        return self.vectors[rows] / self.spread

    def draw_words(self, count: int) -> list[int]:
        """Return the rows of words drawn by frequency."""
        return self.rng.choices(range(len(self.words)), cum_weights=self._cumulative, k=count)

    def draw_alike(self, count: int) -> list[int]:
        """Return distinct rows in runs of words that begin alike or end alike."""
        rows = []
        for _ in range(max(1, count // RUN)):
            order = self.rng.choice(self._orders)
            start = self.rng.randrange(len(order))
            rows += order[start : start + RUN]
        return list(dict.fromkeys(rows))

    @cached_property
    def _orders(self) -> list[list[int]]:
        spellings = self.words, [word[::-1] for word in self.words]
        return [sorted(range(len(words)), key=words.__getitem__) for words in spellings]

    def draw_posts(self, count: int) -> tuple[Posts, list[int]]:
        """Return posts that hold at least `count` known words, and the rows of those words."""
        posts = []
        rows: list[int] = []
        while len(rows) < count:
            posts.append(self.rng.choice(self.posts))
            rows += [self.rows[word] for word in posts[-1] if word in self.rows]
        return posts, rows

    def disguise(self, words: Sequence[str], share: float) -> list[str]:
        """Return `words`, with about `share` of them in a disguised spelling."""
        return [self._misspell(word) if self.rng.random() < share else word for word in words]

    def _misspell(self, word: str) -> str:
        if len(word) < 3:
            return word
        spelling = self.rng.choice(_DISGUISES)(word, self.rng)
        again = spelling in self.withheld or spelling == word or self.rng.random() < SECOND_DISGUISE
        return self._misspell(spelling) if again else spelling
