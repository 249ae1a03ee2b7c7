"""Hand out parallel work: to threads, to processes or to a cluster.

Work that was handed out gets its share of `jobs()`, so nested work starts no more threads than
there are cores.
"""

import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from offenseval_features.exceptions import InputError, require_extra
from offenseval_features.workers.limits import (
    THREAD_VARIABLES,
    cores_at_hand,
    library_threads,
    one_blas_thread,
)

if TYPE_CHECKING:
    from offenseval_features.workers.cluster import Cluster

__all__ = ["distribute", "jobs", "on_cluster", "one_blas_thread", "using"]

T = TypeVar("T")
R = TypeVar("R")

AHEAD = 2  # parts that are queued for each core
IDLE_SECONDS = 300  # for which a worker process keeps what it has loaded, such as spaCy

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_cluster: "ContextVar[Cluster | None]" = ContextVar("cluster", default=None)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def jobs() -> int:
    """Return the number of cores that work may use here: all, unless `using` sets a limit."""
    return _jobs.get() or cores_at_hand()


def on_cluster() -> bool:
    """Say whether `distribute` sends work to a cluster."""
    return _cluster.get() is not None


@contextmanager
def using(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Set where the enclosed work runs.

    Parameters
    ----------
    jobs : the most cores to use on this machine. It also limits the threads of numerical
        libraries, and one that is first imported inside the block keeps its limit afterwards.
    scheduler : the address of a Dask scheduler, whose cluster then does the heavy work.

    >>> with using(jobs=1):
    ...     jobs()
    1
    """
    with ExitStack() as stack:
        if jobs is not None:
            if jobs < 1:
                raise InputError(f"Expected at least 1 job, got {jobs}.")
            stack.callback(_jobs.reset, _jobs.set(jobs))
            stack.enter_context(library_threads(jobs))
        if scheduler is not None:
            require_extra("dask", "A cluster", "distributed")
            from offenseval_features.workers.cluster import Cluster

            cluster = Cluster(scheduler)
            stack.enter_context(cluster.client)
            stack.callback(_cluster.reset, _cluster.set(cluster))
        yield


def distribute(
    work: Callable[[T], R], parts: Iterable[T], threads: bool = False, local: bool = False
) -> Iterator[R]:
    """Yield `work(part)` for each part, in order. Only a few parts for each core are queued.

    Parameters
    ----------
    work, parts : for processes or a cluster they must pickle, and need no file of this machine.
    threads : use threads, not processes, because `work` releases the interpreter's lock. BLAS
        keeps its own threads, so a caller that owns the process may add `one_blas_thread`.
    local : stay on this machine, even where `using` names a cluster.
    """
    # Ctrl-C cannot interrupt a thread, so long work in one stops at its next call of this.
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise CancelledError
    if not local and (cluster := _cluster.get()):
        submit = partial(cluster.executor.submit, _on_one_core, cluster.send(work))
        # As bytes, a part stays inside its task, where Dask does not search it for other tasks.
        return cluster.guard(
            _in_order(submit, map(pickle.dumps, parts), cluster.cores(), cluster.result)
        )
    cores = jobs()
    workers = min(cores, len(parts)) if isinstance(parts, Sized) else cores
    # Python starts no new work in a pool once the main thread has ended.
    if workers <= 1 or not threading.main_thread().is_alive():
        return (work(part) for part in parts)
    if threads:
        return _on_threads(work, parts, workers, cores // workers)
    return _on_processes(work, parts, cores)


def _on_threads(
    work: Callable[[T], R], parts: Iterable[T], threads: int, cores_each: int
) -> Iterator[R]:
    """Run the parts in a new thread pool, so that no fork or other caller can wait on it."""
    abandoned = threading.Event()

    def begin() -> None:
        _jobs.set(cores_each)
        _abandoned.set(abandoned)

    with ThreadPoolExecutor(threads, initializer=begin) as pool:
        try:
            yield from _in_order(lambda part: pool.submit(work, part), parts, threads)
        finally:
            abandoned.set()


def _on_processes(work: Callable[[T], R], parts: Iterable[T], cores: int) -> Iterator[R]:
    from multiprocessing import current_process

    if current_process().daemon:  # which may have no children
        yield from map(work, parts)
        return
    submit = partial(_process_pool(cores, os.getpid()).submit, _on_one_core, work)
    try:
        yield from _in_order(submit, map(pickle.dumps, parts), cores)
    except (BrokenExecutor, KeyboardInterrupt):  # Ctrl-C reaches the workers too
        _process_pool.cache_clear()
        raise


@lru_cache(1)
def _process_pool(cores: int, owner: int) -> Any:
    """Return a pool of loky's. The standard library's would run the user's script again."""
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        cores, timeout=IDLE_SECONDS, env=dict.fromkeys(THREAD_VARIABLES, "1")
    )


def _in_order(
    submit: Callable[[T], Future[R]],
    parts: Iterable[T],
    workers: int,
    result: Callable[[Future[R], Callable[[], Future[R]]], R] = lambda task, _: task.result(),
) -> Iterator[R]:
    """Yield results in order. `result(task, resubmit)` waits for one, and may run it again."""
    pending: deque[tuple[Future[R], Callable[[], Future[R]]]] = deque()
    try:
        for part in parts:
            pending.append((submit(part), partial(submit, part)))
            if len(pending) > AHEAD * workers:
                yield result(*pending.popleft())
        while pending:
            yield result(*pending.popleft())
    finally:
        for task, _ in pending:
            task.cancel()


def _on_one_core(work: Callable[[Any], R], part: bytes) -> R:
    token = _jobs.set(1)
    try:
        with one_blas_thread:
            return work(pickle.loads(part))
    finally:
        _jobs.reset(token)
