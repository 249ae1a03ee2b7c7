"""A Dask cluster, through joblib's back end. Its workers share no disk with this machine."""

import asyncio
import ctypes
import io
import logging
import os
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
import distributed
from joblib._dask import DaskDistributedBackend

from offenseval_features.exceptions import InputError
from offenseval_features.storage import code_digest

logger = logging.getLogger(__name__)

CONNECT_SECONDS = 10
PATIENCE = 300  # seconds to wait for a first worker, which a batch queue may be slow to start
TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # glibc's numbers for two settings of malloc


class Cluster:
    """A connection to a scheduler."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self._checked: set[str] = set()
        self._pending: set[Future[Any]] = set()

    @classmethod
    @contextmanager
    def connect(cls, address: str) -> Iterator["Cluster"]:
        """Yield the cluster of the scheduler at `address`, such as `tcp://10.0.0.5:8786`."""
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
        with client:
            cluster, ended = cls(client, address), threading.Event()
            threading.Thread(target=cluster._watch, args=(ended,), daemon=True).start()
            try:
                yield cluster
            finally:
                ended.set()

    def cores(self) -> int:
        """Return the number of the workers' threads, once there is a worker."""
        if not (threads := self.client.nthreads()):
            logger.info(f"Waiting for a worker to join {self.address}.")
            try:
                self.client.wait_for_workers(1, PATIENCE)
            except TimeoutError as error:
                raise InputError(
                    f"The scheduler at {self.address} has no worker. Start one with "
                    f"`dask worker {self.address} --nthreads 1`."
                ) from error
            threads = self.client.nthreads()
        self._require_this_code(threads.keys() - self._checked)
        return sum(threads.values())

    def send(self, work: Callable[[Any], Any]) -> Any:
        """Send a function, with all that it holds, once. Return what stands for it in a task.

        It is the result of a task, because scattered data is lost with the worker that has it.
        """
        self.cores()
        stream = io.BytesIO()
        _Packer(stream).dump(work)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(_Parcel, stream.getvalue(), pure=False)

    def backend(self) -> Any:
        """Return a back end for one call of `joblib.Parallel`."""
        return _Backend(self.client, self._pending)

    def _require_this_code(self, workers: set[str]) -> None:
        """Other code would give other features, with no error."""
        if not workers:
            return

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

    def _watch(self, ended: threading.Event) -> None:
        """Dask never answers for a task whose result was on its way when the scheduler went."""
        while not ended.wait(1):
            for future in list(self._pending) if self.client.status != "running" else ():
                with suppress(InvalidStateError):
                    future.set_exception(ConnectionError())


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Let what stands for a file of this machine take the file's content along."""
        if carry := getattr(type(value), "reduce_with_files", None):
            return carry(value)
        return super().reducer_override(value)


class _Parcel:
    """A pickled function. A worker unpacks it once, in a task, where that may take its time."""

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
        return _Parcel, (self._packed,)


def _reuse_freed_memory() -> None:
    """Undo Dask's default, under which each array is fresh pages and parsing is far slower.

    The values are those that glibc reaches by itself. A cluster's own setting is left alone.
    """
    if sys.platform == "linux" and os.environ.get("MALLOC_TRIM_THRESHOLD_") == "65536":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(MMAP_THRESHOLD, 32 << 20)
            ctypes.CDLL(None).mallopt(TRIM_THRESHOLD, 64 << 20)


class _Backend(DaskDistributedBackend):
    """joblib's own waits for ever for a task that Dask has given up on. This one raises."""

    def __init__(self, client: Any, pending: set[Future[Any]]) -> None:
        super().__init__(client=client)
        self._pending = pending

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs  # of a cluster with one core left, joblib would do the work here

    def submit(self, func: Any, callback: Any = None) -> Any:
        future = super().submit(func, lambda result: None)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        outcome = future.exception() or future.result()
        if future.exception() or isinstance(outcome, CancelledError | asyncio.CancelledError):
            raise InputError(
                f"The cluster lost a task ({type(outcome).__name__}). See that the scheduler runs "
                "and that its workers have enough memory, then run this again to go on."
            ) from outcome
        return super().retrieve_result_callback(outcome)
