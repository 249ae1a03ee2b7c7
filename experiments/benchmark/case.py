"""One row of the benchmark, and the posts that the rows share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from synthetic import synthetic_file

from offenseval.data.posts import read_posts

WORK = Path(__file__).parents[1] / "work" / "benchmark"
MOST_POSTS = 130_000


@dataclass(frozen=True)
class Case:
    """`make(size)` prepares the input, and returns our call and the plain one or None."""

    name: str
    make: Callable
    counts: tuple[int, ...]
    equivalent: str = ""
    warm_up: bool = True

    def sizes(self):
        return [(count, partial(self.make, count)) for count in self.counts]


@cache
def _posts(data):
    return read_posts(synthetic_file(data, MOST_POSTS, labelled=True)).reset_index(drop=True)


def posts(data, size):
    """Return the `id`, `text` and `label` of some synthetic posts."""
    return _posts(data).iloc[:size]
