"""Where parallel work runs, and on how many cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)


def jobs() -> int:
    """Return the number of cores that work may use: all at hand, unless `using` says fewer."""
    if limit := _jobs.get():
        return limit
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def using(jobs: int | None = None) -> Iterator[None]:
    """Run the enclosed work on at most `jobs` cores."""
    token = _jobs.set(jobs)
    try:
        yield
    finally:
        _jobs.reset(token)


def distribute(work: Callable[[T], R], parts: Iterable[T], threads: bool = False) -> Iterator[R]:
    """Yield `work(part)` for each part, in order, computed in parallel.

    Set `threads` where `work` releases the interpreter's lock.
    """
    from joblib import Parallel, delayed

    parallel = Parallel(jobs(), return_as="generator", prefer="threads" if threads else None)
    results: Iterator[R] = parallel(delayed(work)(part) for part in parts)
    return results
