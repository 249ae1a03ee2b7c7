"""Score a long list of posts in runs, on all cores."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from offenseval_features.workers import distribute

RUN_CHARACTERS = 120_000  # for one thread at a time
LEAST_CHARACTERS = 30  # that a post counts for
SAMPLE_POSTS = 200

Result = TypeVar("Result")


class Run(NamedTuple):
    """Neighbouring posts, and the row of the first."""

    row: int
    posts: list[Any]


def in_runs(score: Callable[[Run], Result], posts: list[Any]) -> Iterator[Result]:
    """Yield the result for each run of posts, in order. No posts make one empty run."""
    sample = posts[:: len(posts) // SAMPLE_POSTS + 1]
    characters = sum(len(post) for post in sample if isinstance(post, str))
    size = int(RUN_CHARACTERS / max(characters / (len(sample) or 1), LEAST_CHARACTERS)) + 1
    runs = (Run(row, posts[row : row + size]) for row in range(0, len(posts) or 1, size))
    yield score(next(runs))  # the first run builds the indexes, which the threads then share
    few = len(posts) <= 2 * size
    yield from map(score, runs) if few else distribute(score, runs, threads=True, local=True)
