"""Millions of posts, of which only a slice at a time becomes Python strings."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from offenseval_features.text.posts import as_texts

AT_ONCE = 50_000


class TextColumn(Sequence[str]):
    """Posts as callers pass them. A Series stays as it is, and its slices are lists of strings.

    >>> TextColumn(["a", None, "c"]).take(np.array([1, 2]))[:]
    ['', 'c']
    """

    def __init__(self, posts: Iterable[Any]) -> None:
        self._rows: NDArray[np.intp] | None = None
        if isinstance(posts, TextColumn):
            self._cells: Any = posts._cells
            self._rows = posts._rows
        elif hasattr(posts, "array") and getattr(posts, "ndim", None) == 1:
            self._cells = posts.array
        else:
            self._cells = as_texts(posts)

    def take(self, rows: NDArray[np.intp]) -> "TextColumn":
        """Return a view of some posts. `rows` ascend."""
        view = TextColumn(self)
        view._rows = rows if self._rows is None else self._rows[rows]
        return view

    def slices(self, size: int = AT_ONCE) -> Iterator[list[str]]:
        """Yield the posts, so many at a time."""
        return (self[start : start + size] for start in range(0, len(self), size))

    def __len__(self) -> int:
        return len(self._cells if self._rows is None else self._rows)

    def __iter__(self) -> Iterator[str]:
        return (text for texts in self.slices() for text in texts)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: int | slice) -> str | list[str]:
        span = range(len(self))[place]
        if isinstance(span, int):
            return self[span : span + 1][0]
        if self._rows is None and span.step == 1:
            return as_texts(self._cells[place])
        rows = np.arange(span.start, span.stop, span.step)
        rows = rows if self._rows is None else self._rows[rows]
        if isinstance(self._cells, list):
            return [self._cells[row] for row in rows.tolist()]
        # To take rows from a whole column, Arrow would first join its chunks into one copy.
        texts: list[str] = []
        for run in np.split(rows, np.flatnonzero(np.diff(rows // AT_ONCE)) + 1):
            if len(run):
                first = run[0] // AT_ONCE * AT_ONCE
                texts += as_texts(self._cells[first : first + AT_ONCE][run - first])
        return texts
