"""Score a long list of posts in runs, on all cores."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from offenseval.model.passes import Passes
from offenseval.model.scorer import Floats
from offenseval_features.text.posts import as_texts, listed
from offenseval_features.workers import distribute

RUN_CHARACTERS = 200_000  # for one thread at a time. In less, the look-ups find a colder cache
LEAST_CHARACTERS = 30  # that a post counts for
SAMPLE_POSTS = 200
POSTS_AT_ONCE = 100_000  # of a generator, and for scorers that use all cores themselves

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
    ends = pairwise([0, *range(size // 4 + 1, len(posts), size), len(posts)])
    runs = (Run(row, posts[row:stop]) for row, stop in ends)
    yield score(next(runs))  # a short first run builds the indexes, which the threads then share
    few = len(posts) <= 1.5 * size
    yield from map(score, runs) if few else distribute(score, runs, threads=True, local=True)


def run_passes(passes: Passes, posts: Iterable[Any]) -> Floats:
    """Return what `passes` gives for any number of posts."""
    if not hasattr(posts, "__len__"):
        stream = iter(posts)
        parts = iter(lambda: list(islice(stream, POSTS_AT_ONCE)), [])
        return np.concatenate([passes([]), *(run_passes(passes, part) for part in parts)])
    texts = listed(posts)
    if len(texts) == 1:
        return passes.read(as_texts(texts)).logits
    if passes.parallel:
        starts = range(0, len(texts) or 1, POSTS_AT_ONCE)
        return np.concatenate([passes(as_texts(texts[at : at + POSTS_AT_ONCE])) for at in starts])
    return np.concatenate(list(in_runs(lambda run: passes(as_texts(run.posts)), texts)))
