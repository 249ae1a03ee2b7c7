"""Where parallel work runs, and on how many cores.

One rule keeps the cores from being oversubscribed: work that was handed out gets its share of
`jobs()`, and its numerical libraries get one thread.
"""

import os
import pickle
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from offenseval_features.exceptions import InputError, require_extra

if TYPE_CHECKING:
    from offenseval_features.workers.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R")

AHEAD = 2  # parts a core that are handed out before the first result is needed
# What BLAS, OpenMP (and so torch and LightGBM) and Arrow read as they load.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_cluster: "ContextVar[Cluster | None]" = ContextVar("cluster", default=None)
_unwanted: ContextVar[threading.Event | None] = ContextVar("unwanted", default=None)


def jobs() -> int:
    """Return the number of cores that work may use here: all at hand, unless `using` says fewer."""
    return _jobs.get() or _cores_at_hand()


def on_cluster() -> bool:
    """Say whether `distribute` sends work to a cluster."""
    return _cluster.get() is not None


@contextmanager
def using(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the enclosed work on at most `jobs` cores here, and on the cluster of a Dask scheduler.

    A library that is first imported inside the block keeps its limit afterwards.

    >>> with using(jobs=1):
    ...     jobs()
    1
    """
    with ExitStack() as stack:
        if jobs is not None:
            if jobs < 1:
                raise InputError(f"Expected at least 1 job, got {jobs}.")
            stack.callback(_jobs.reset, _jobs.set(jobs))
            stack.enter_context(_library_threads(jobs))
        if scheduler is not None:
            require_extra("dask", "A cluster", "distributed")
            from offenseval_features.workers.cluster import Cluster

            cluster = stack.enter_context(Cluster.connect(scheduler))
            stack.callback(_cluster.reset, _cluster.set(cluster))
        yield


def distribute(work: Callable[[T], R], parts: Iterable[T], threads: bool = False) -> Iterator[R]:
    """Yield `work(part)` for each part, in order, computed on the cluster or else on these cores.

    Set `threads` where `work` releases the interpreter's lock. `work` and the parts must pickle,
    and need no file of this machine. Only a few parts a core are in hand at once.
    """
    if cluster := _cluster.get():
        return _through_joblib(cluster.send(work), parts, cluster.cores(), cluster.backend)
    if threads or jobs() == 1:
        return share(work, parts)
    from joblib.parallel import LokyBackend

    backend = partial(LokyBackend, nesting_level=0, inner_max_num_threads=1)
    return _through_joblib(work, parts, jobs(), backend)


def share(work: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
    """Yield `work(part)` for each part, in order, computed by threads of this process."""
    # No signal stops a thread, so after Ctrl-C long work ends as it next shares something out.
    if (unwanted := _unwanted.get()) and unwanted.is_set():
        raise CancelledError
    cores = 1 if isinstance(parts, Sized) and len(parts) <= 1 else jobs()
    threads = min(cores, len(parts)) if isinstance(parts, Sized) else cores
    if threads <= 1:
        yield from map(work, parts)
        return
    pending: deque[Future[R]] = deque()
    ended = threading.Event()

    def begin() -> None:
        _jobs.set(cores // threads)
        _unwanted.set(ended)

    with one_blas_thread, ThreadPoolExecutor(threads, initializer=begin) as pool:
        try:
            for part in parts:
                pending.append(pool.submit(work, part))
                if len(pending) > AHEAD * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            ended.set()
            pool.shutdown(cancel_futures=True)


class _OneBlasThread:
    """A context in which BLAS has one thread. The limit is the process's, so threads share it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_pools().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


one_blas_thread = _OneBlasThread()


def _through_joblib(
    work: Any, parts: Iterable[Any], cores: int, backend: Callable[[], Any]
) -> Iterator[Any]:
    """joblib would run ahead of a slow reader, so it is given the parts in two open windows."""
    from joblib import Parallel, delayed

    remaining = iter(parts)
    windows: deque[Generator[Any, None, None]] = deque()
    try:
        # As bytes, a part travels inside its task, so a worker that dies takes no only copy along.
        while window := list(map(pickle.dumps, islice(remaining, cores))):
            # With one job, joblib would stay in this process.
            parallel = Parallel(max(cores, 2), backend(), return_as="generator", batch_size=1)
            windows.append(parallel(delayed(_on_one_core)(work, part) for part in window))
            if len(windows) > 1:
                yield from _drain(windows)
        if windows:
            yield from _drain(windows)
    finally:
        with warnings.catch_warnings(action="ignore"):  # of tasks that were cancelled
            for results in windows:
                results.close()


def _drain(windows: deque[Generator[Any, None, None]]) -> Iterator[Any]:
    for result in windows[0]:  # noqa: UP028 (`yield from` would close it, with that warning)
        yield result
    windows.popleft()


def _on_one_core(work: Callable[[Any], R], part: bytes) -> R:
    token = _jobs.set(1)
    try:
        with one_blas_thread:
            return work(pickle.loads(part))
    finally:
        _jobs.reset(token)


@contextmanager
def _library_threads(threads: int) -> Iterator[None]:
    """Limit the libraries that are loaded, and those that load meanwhile."""
    before = {name: os.environ.get(name) for name in THREAD_VARIABLES}
    with ExitStack() as stack:
        if "numpy" in sys.modules:
            for pool in _pools().lib_controllers:
                stack.callback(pool.set_num_threads, pool.num_threads)
                pool.set_num_threads(min(threads, pool.num_threads))
        if arrow := sys.modules.get("pyarrow"):
            stack.callback(arrow.set_cpu_count, arrow.cpu_count())
            arrow.set_cpu_count(min(threads, arrow.cpu_count()))
        for name, value in before.items():
            if value is None:
                stack.callback(os.environ.pop, name, None)
            else:
                stack.callback(os.environ.__setitem__, name, value)
            fewer = value and value.isdigit() and 0 < int(value) < threads
            os.environ[name] = str(value if fewer else threads)
        yield


def _pools() -> Any:
    return _find_pools(len(sys.modules))


@lru_cache(1)
def _find_pools(modules: int) -> Any:
    """The search takes milliseconds, and only an import can change what it finds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@cache
def _cores_at_hand() -> int:
    from joblib import cpu_count  # it heeds a container's quota as well as the process's affinity

    return int(cpu_count())
