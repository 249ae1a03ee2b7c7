"""Score a long list of posts in runs, on all cores."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import numpy as np

from offenseval.model.passes import Passes
from offenseval.model.scorer import Floats, Reading
from offenseval_features.text.posts import as_texts, listed
from offenseval_features.text.tokeniser import BATCH_CHARACTERS, batches
from offenseval_features.workers import distribute

RUN_CHARACTERS = 200_000  # of the posts that a thread takes at once; shorter runs are slower
LEAST_CHARACTERS = 30  # a shorter post counts as this long
SAMPLE_POSTS = 200
POSTS_AT_ONCE = 100_000  # of a generator, and for scorers that use all cores themselves
LONG_BATCH = 4_000_000  # characters, for such scorers

Result = TypeVar("Result")


def read_all(
    passes: Passes, posts: list[Any], keep: Callable[[Reading, int], Result]
) -> Iterator[Result]:
    """Yield `keep(reading, first_row)` for each batch of posts, in order. There is at least one."""
    if passes.parallel:
        size, first, characters = POSTS_AT_ONCE, POSTS_AT_ONCE, LONG_BATCH
    else:
        sample = posts[:: len(posts) // SAMPLE_POSTS + 1]
        mean = sum(len(post) for post in sample if isinstance(post, str)) / (len(sample) or 1)
        size = int(RUN_CHARACTERS / max(mean, LEAST_CHARACTERS)) + 1
        first, characters = size // 4 + 1, BATCH_CHARACTERS

    def read(run: tuple[int, int]) -> list[Result]:
        (row, stop), results = run, []
        for part in batches(as_texts(posts[row:stop]), characters):
            results.append(keep(passes.read(part), row))
            row += len(part)
        return results

    runs = pairwise([0, *range(first, len(posts), size), len(posts)])
    yield from read(next(runs))  # a short first run builds the indexes, which the threads share
    alone = passes.parallel or len(posts) <= 1.5 * size
    for results in map(read, runs) if alone else distribute(read, runs, threads=True, local=True):
        yield from results


def run_passes(passes: Passes, posts: Iterable[Any]) -> Floats:
    """Return the logits up to the last wanted head's, with NaN where a head does not apply."""
    if not hasattr(posts, "__len__"):
        stream = iter(posts)
        parts = iter(lambda: list(islice(stream, POSTS_AT_ONCE)), [])
        return np.concatenate([run_passes(passes, part) for part in chain([[]], parts)])
    texts = listed(posts)
    if len(texts) == 1:
        return passes.read(as_texts(texts)).logits
    return np.concatenate(list(read_all(passes, texts, lambda reading, _: reading.logits)))
