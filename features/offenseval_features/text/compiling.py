"""Loops that run as plain Python on a little text, and compiled by numba on more.

Loading numba takes longer than reading a few posts, so a process interprets its first small calls.
The same source serves both ways: it allocates nothing, and leaves what may overflow to
`multiply_add`, in which Python's integers and the machine's agree.
"""

import sys
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

Buffer: TypeAlias = Any  # a numpy array when compiled, and a memoryview of it when interpreted
F = TypeVar("F", bound=Callable[..., Any])

KEY_MASK = 2**63 - 1
INDEX = 2**31 - 1  # `array[i & INDEX]` spares numba the test for a negative index
INTERPRETED_WORK = 30_000  # characters, or about a tenth of a second
CALL_WORK = 400  # the least that a call counts for, so that a stream of small calls compiles

_steps: list[tuple[Callable[..., Any], bool]] = []
_twins: list[tuple[Callable[..., Any], Callable[[], Callable[..., Any]]]] = []
_work_done = 0


def step(function: F) -> F:
    """Mark a function that kernels call."""
    _steps.append((function, False))
    return function


def inline(function: F) -> F:
    """Mark a small function that kernels call in their inner loops."""
    _steps.append((function, True))
    return function


def compiled_as(make: Callable[[], Callable[..., Any]]) -> Callable[[F], F]:
    """Mark a function whose compiled twin is another, which `make` returns once numba is loaded."""

    def mark(function: F) -> F:
        _twins.append((function, make))
        return function

    return mark


def _unsigned_multiply_add(a: Any, b: Any, c: Any) -> Any:
    # The compiler assumes that signed numbers never overflow.
    return np.int64(np.uint64(a) * np.uint64(b) + np.uint64(c)) & KEY_MASK


@compiled_as(lambda: _unsigned_multiply_add)
def multiply_add(a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c modulo 2**63, for numbers or arrays."""
    return (a * b + c) & KEY_MASK


def _register_twin(function: Callable[..., Any], twin: Callable[..., Any]) -> None:
    from numba.extending import overload

    options = {"forceinline": True, "_nrt": False}
    overload(function, jit_options=options, strict=False)(lambda *types: twin)


class Kernel:
    """A function over arrays and named tuples of arrays. Call it as `kernel(work, *arguments)`."""

    def __init__(self, function: Callable[..., int]) -> None:
        self.function = function

    def __call__(self, work: int, *arguments: Any) -> int:
        global _work_done
        if _work_done <= INTERPRETED_WORK:
            _work_done += max(work, CALL_WORK)
            if _work_done <= INTERPRETED_WORK:
                return self.interpreted(*arguments)
        return self.compiled(*arguments)

    def interpreted(self, *arguments: Any) -> int:
        """Run the function as plain Python."""
        return self.function(*map(_view, arguments))

    @cached_property
    def compiled(self) -> Callable[..., int]:
        """The function as machine code, which releases the interpreter's lock."""
        from numba import njit
        from numba.extending import register_jitable

        # Without its runtime, numba counts no references to the arrays that steps pass around.
        options: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
        while _twins:
            function, make = _twins.pop()
            _register_twin(function, make())
        while _steps:
            function, small = _steps.pop()
            register_jitable(forceinline=small, no_cfunc_wrapper=True, **options)(function)

        # numba's cache watches the kernel's own file alone, so the name stands for the steps' too.
        sources = [Path(str(sys.modules[self.function.__module__].__file__))]
        sources += sorted(Path(__file__).parent.glob("*.py"))
        entry = FunctionType(self.function.__code__, self.function.__globals__)
        entry.__qualname__ += f"_{zlib.crc32(b''.join(map(Path.read_bytes, sources))):x}"
        try:
            machine_code = njit(cache=True, nogil=True, **options)(entry)
        except RuntimeError:  # no folder can be written, so each process compiles
            machine_code = njit(nogil=True, **options)(entry)
        return cast(Callable[..., int], machine_code)


def _view(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.data
    if hasattr(argument, "_make"):
        return argument._make(map(_view, argument))
    return argument
