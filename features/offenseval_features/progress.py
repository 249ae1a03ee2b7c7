"""Progress bars on standard error."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield `steps`, with a bar once they have taken a second, if standard error is a terminal."""
    from tqdm import tqdm

    bar: Iterable[T] = tqdm(steps, description, total, leave=False, disable=None, delay=1)
    return bar
