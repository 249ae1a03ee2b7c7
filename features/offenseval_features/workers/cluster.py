"""A Dask cluster, whose workers share no disk with this machine."""

import ctypes
import io
import logging
import os
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from typing import Any, TypeVar

import cloudpickle
import distributed

from offenseval_features.exceptions import InputError
from offenseval_features.storage import code_digest

logger = logging.getLogger(__name__)

R = TypeVar("R")

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 300  # to wait for a worker, which a batch queue may be slow to start
TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # glibc's numbers for two settings of malloc


class Cluster:
    """A connection to the scheduler at `address`, such as `tcp://10.0.0.5:8786`."""

    def __init__(self, address: str) -> None:
        refusal = (
            "No Dask scheduler answers at {!r} ({}). Give the address that `dask scheduler` "
            "prints, such as tcp://10.0.0.5:8786."
        )
        if not address.strip():  # Dask would start a cluster of its own
            raise InputError(refusal.format(address, "the address is empty"))
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(refusal.format(address, error)) from error
        self.client: Any = client
        self.address, self._checked = address, set[str]()
        self.executor = self.client.get_executor(pure=False)

    def cores(self) -> int:
        """Return the number of the workers' threads, once there is a worker."""
        if not (threads := self.client.nthreads()):
            logger.info(f"Waiting for a worker to join {self.address}.")
            try:
                self.client.wait_for_workers(1, FIRST_WORKER_SECONDS)
            except TimeoutError as error:
                raise InputError(
                    f"The scheduler at {self.address} has no worker. Start one with "
                    f"`dask worker {self.address} --nthreads 1`."
                ) from error
            threads = self.client.nthreads()
        if unchecked := threads.keys() - self._checked:
            self._require_this_code(unchecked)
        return sum(threads.values())

    def send(self, work: Callable[[Any], Any]) -> Any:
        """Send a function, with all that it holds, once. Return a handle to pass to tasks.

        It is the result of a task, because scattered data is lost with the worker that has it.
        """
        self.cores()
        stream = io.BytesIO()
        _FilePickler(stream).dump(work)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(_PackedFunction, stream.getvalue(), pure=False)

    def result(self, task: Future[R], resubmit: Callable[[], Future[R]]) -> R:
        """Wait for a task of `executor`."""
        # The executor raises one of these if a worker dies just as its result arrives.
        if type(self._wait(task).exception()) in (TypeError, ValueError):
            task = self._wait(resubmit())
        return task.result()

    def guard(self, results: Iterator[R]) -> Iterator[R]:
        """Yield `results`, with a plain message if the cluster fails."""
        try:
            yield from results
        except Exception as error:
            lost = isinstance(error, CancelledError | distributed.KilledWorker)
            if not lost and self.client.status == "running":
                raise
            raise InputError(
                f"The cluster lost a task ({type(error).__name__}). See that the scheduler runs "
                "and that its workers have enough memory, then run this again to go on."
            ) from error

    def _wait(self, task: Future[R]) -> Future[R]:
        """Wait for a task, and poll the connection: Dask may hang if the scheduler stops."""
        while not wait([task], timeout=1).done:
            if self.client.status != "running":
                raise ConnectionError
        return task

    def _require_this_code(self, workers: set[str]) -> None:
        """Refuse a worker with other source code, which would silently compute other features."""

        def identify() -> str:  # a local function is sent whole, so any worker can run it
            from offenseval_features.storage import code_digest

            return code_digest()

        found = self.client.run(identify, workers=list(workers), on_error="return")
        for worker, theirs in found.items():
            if theirs != code_digest() and not isinstance(theirs, OSError):  # or it has just left
                raise InputError(
                    f"The worker {worker} lacks offenseval, or has another version of it. Install "
                    "this one on each worker, and restart them."
                )
        self._checked |= workers


class _FilePickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Send a local file's content with the object that refers to it."""
        if carry := getattr(type(value), "reduce_with_files", None):
            return carry(value)
        return super().reducer_override(value)


class _PackedFunction:
    """A pickled function. A worker unpacks it in its first task, where slowness does no harm."""

    def __init__(self, packed: bytes) -> None:
        self._packed, self._lock = packed, threading.Lock()
        self._work: Callable[[Any], Any] | None = None

    def __call__(self, part: Any) -> Any:
        with self._lock:
            if self._work is None:
                _reuse_freed_memory()
                self._work = pickle.loads(self._packed)
        return self._work(part)

    def __reduce__(self) -> tuple[Any, ...]:
        return _PackedFunction, (self._packed,)


def _reuse_freed_memory() -> None:
    """Undo Dask's default, under which each array is fresh pages and parsing is far slower.

    The values are those that glibc reaches by itself. A cluster's own setting is left alone.
    """
    if sys.platform == "linux" and os.environ.get("MALLOC_TRIM_THRESHOLD_") == "65536":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(MMAP_THRESHOLD, 32 << 20)
            ctypes.CDLL(None).mallopt(TRIM_THRESHOLD, 64 << 20)
