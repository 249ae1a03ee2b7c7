"""A lock that makes a fork, or the end of the process, wait for work that it must not cut short."""

import atexit
import logging  # noqa: F401 (see below)
import os
import threading

no_fork = threading.RLock()

# Hooks run before a fork in the reverse order of their registration. With `logging` imported first,
# a fork waits here before it takes that module's lock, which the holder of this one may need.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
    )
atexit.register(no_fork.acquire)
