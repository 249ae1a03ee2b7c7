"""Keep a forked child from inheriting a lock that another thread holds, which would hang it."""

import atexit
import encodings.cp437  # scoring needs these two, and a late import would hold a lock
import encodings.utf_32_le  # noqa: F401
import functools
import logging  # noqa: F401 (see below)
import os
import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

T = TypeVar("T")

# A fork, or the end of the process, waits for the work that holds this lock.
no_fork = threading.RLock()

# Hooks run before a fork in the reverse order of their registration. With `logging` imported first,
# a fork waits here before it takes that module's lock, which the holder of this one may need.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
    )
atexit.register(no_fork.acquire)


class cached_property(functools.cached_property[T]):
    """The standard one, without the lock that it holds in Python 3.11 while it computes."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
