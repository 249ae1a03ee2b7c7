"""The functions that kernels may call, and which of them a kernel depends on."""

import hashlib
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

Function: TypeAlias = Callable[..., Any]

STEPS: dict[Function, bool] = {}  # with whether each is to be inlined
TWINS: dict[Function, Callable[[], Function]] = {}  # with what makes its compiled form


def fingerprint(kernel: Function) -> str:
    """Return a hash of the modules of all steps that a kernel reaches, and of their constants.

    It does not depend on which other modules happen to have been imported.
    """
    reached, constants = [kernel], []
    for function in reached:
        for name in function.__code__.co_names:
            value = function.__globals__.get(name)
            if isinstance(value, int | float | tuple):
                constants.append(value)
            elif callable(value) and (value in STEPS or value in TWINS) and value not in reached:
                reached.append(value)
    reached += [TWINS[function] for function in reached if function in TWINS]
    digest = hashlib.sha256(repr(constants).encode())
    names = {function.__module__ for function in reached} | {f"{__package__}.compiler"}
    for name in sorted(names):
        module: Any = sys.modules[name]
        digest.update(module.__loader__.get_data(module.__file__))
    return digest.hexdigest()
