"""Count the available cores, and limit the threads of numerical libraries."""

import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from offenseval_features.forks import no_fork

# What BLAS, OpenMP (and so torch and LightGBM) and Arrow read as they load.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
CONTROL_GROUP = Path("/sys/fs/cgroup")


@cache
def cores_at_hand() -> int:
    """Return the number of cores that this process may run on, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2 and v1
        with suppress(OSError, ValueError):  # no such file, or a quota of "max"
            text = " ".join((CONTROL_GROUP / name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores


@contextmanager
def library_threads(threads: int) -> Iterator[None]:
    """Limit the libraries that are loaded, and those that load meanwhile."""
    before = {name: os.environ.get(name) for name in THREAD_VARIABLES}
    with ExitStack() as stack:
        _limit_pools(stack, threads, ("blas", "openmp"))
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


class _OneBlasThread:
    """A context in which BLAS has one thread, in the whole process, until its last user leaves."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()
        if sys.platform != "win32":  # a child must not inherit a lock that another thread holds
            os.register_at_fork(after_in_child=lambda: setattr(self, "_lock", threading.Lock()))

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                _limit_pools(self._limit, 1, ("blas",))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


one_blas_thread = _OneBlasThread()


def _limit_pools(stack: ExitStack, threads: int, kinds: tuple[str, ...]) -> None:
    for pool in _loaded_pools(len(sys.modules)) if "numpy" in sys.modules else ():
        if pool.user_api in kinds:
            stack.callback(pool.set_num_threads, pool.num_threads)
            pool.set_num_threads(min(threads, pool.num_threads))


@lru_cache(1)
def _loaded_pools(modules: int) -> Any:
    """Find the libraries' thread pools. It is slow, so it is cached until the next import."""
    with no_fork:  # both the import and the search hold locks
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().lib_controllers
