"""Loops that run as plain Python on a little text, and compiled by numba on more.

Loading numba takes longer than reading a few posts, and compiling takes far longer. So small calls
are interpreted until the machine code is ready, and only a large call waits for it.

The same source serves both ways: it allocates nothing, and leaves what may overflow to
`multiply_add`, in which Python's integers and the machine's agree.
"""

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias, TypeVar

import numpy as np

from offenseval_features.forks import no_fork

Buffer: TypeAlias = Any  # a numpy array when compiled, and a memoryview of it when interpreted
F = TypeVar("F", bound=Callable[..., Any])

KEY_MASK = 2**63 - 1
INDEX = 2**31 - 1  # `array[i & INDEX]` spares numba the test for a negative index
INTERPRETED_WORK = 30_000  # characters, or about a tenth of a second
CALL_WORK = 400  # the least that a call counts for, so that a stream of small calls compiles

_work_done = 0
_this_thread = threading.local()  # `waits`: whether its calls wait for machine code
_preparing: dict["Kernel", threading.Thread] = {}
_one_at_a_time = threading.Lock()


def step(function: F) -> F:
    """Mark a function that kernels call."""
    vars(function).update(inlined=False)
    return function


def inline(function: F) -> F:
    """Mark a small function that kernels call in their inner loops."""
    vars(function).update(inlined=True)
    return function


def compiled_as(make: Callable[[], Callable[..., Any]]) -> Callable[[F], F]:
    """Mark a step whose compiled form is another function, which `make` returns."""

    def mark(function: F) -> F:
        vars(function).update(inlined=True, make_twin=make)
        return function

    return mark


def _unsigned_multiply_add(a: Any, b: Any, c: Any) -> Any:
    # The compiler assumes that signed numbers never overflow.
    return np.int64(np.uint64(a) * np.uint64(b) + np.uint64(c)) & KEY_MASK


@compiled_as(lambda: _unsigned_multiply_add)
def multiply_add(a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c modulo 2**63, for numbers or arrays."""
    return (a * b + c) & KEY_MASK


def _compiled_prefetch() -> Callable[..., None]:
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils
    from numba.extending import intrinsic

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.bitcast(builder.gep(array.data, [arguments[1]]), cgutils.voidptr_t)
        values = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, in all caches, as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch"), values)

    hint: Any = intrinsic(lambda _, array, item: (types.void(array, types.intp), emit))
    return lambda array, item: hint(array, item)


@compiled_as(_compiled_prefetch)
def prefetch(array: Buffer, item: int) -> None:
    """Have the processor start to load an item, counted across all rows. Any number is safe."""


def _not_loaded(*arguments: Any) -> int:
    raise TypeError


class Kernel:
    """A function over arrays and named tuples of arrays. Call it as `kernel(work, *arguments)`.

    `work` says how long the call would take as plain Python, in characters that could be read.
    """

    def __init__(self, function: Callable[..., int]) -> None:
        self.function = function
        self._machine_code: Callable[..., int] = _not_loaded

    def __call__(self, work: int, *arguments: Any) -> int:
        global _work_done
        if _work_done <= INTERPRETED_WORK:
            _work_done += max(work, CALL_WORK)
            if _work_done <= INTERPRETED_WORK:
                return self.interpreted(*arguments)
        try:
            return self._machine_code(*arguments)
        except TypeError:  # there is none yet for arguments of these types
            pass
        if work > INTERPRETED_WORK:
            # This is a batch job, so its later and smaller calls wait for machine code too.
            _this_thread.waits = True
        if getattr(_this_thread, "waits", False):
            return self.compiled(*arguments)
        self._prepare(arguments)
        return self.interpreted(*arguments)

    def interpreted(self, *arguments: Any) -> int:
        """Run the function as plain Python."""
        return self.function(*map(_view, arguments))

    def compiled(self, *arguments: Any) -> int:
        """Run the function as machine code, and wait for that to be compiled if need be."""
        with suppress(TypeError):
            return self._machine_code(*arguments)
        self._load(arguments)
        return self._machine_code(*arguments)

    def _load(self, arguments: tuple[Any, ...]) -> None:
        with no_fork:
            from offenseval_features.text.compiler import load

        self._machine_code = load(self.function, arguments)

    def _prepare(self, arguments: tuple[Any, ...]) -> None:
        """Start to load the machine code in the background, unless that is under way."""
        thread = threading.Thread(target=self._load_in_turn, args=[arguments], daemon=True)
        if _preparing.setdefault(self, thread) is thread:
            with suppress(RuntimeError):  # no thread can start while Python shuts down
                thread.start()

    def _load_in_turn(self, arguments: tuple[Any, ...]) -> None:
        try:
            with _one_at_a_time:
                self._load(arguments)
            del _preparing[self]
        except Exception as error:
            if threading.main_thread().is_alive():
                name = self.function.__name__
                warnings.warn(f"{name} runs slowly, as it did not compile: {error}", stacklevel=1)


@contextmanager
def compiled_only() -> Iterator[None]:
    """Make this thread's calls wait for machine code, however small. Later calls use it too."""
    global _work_done
    waited, _this_thread.waits = getattr(_this_thread, "waits", False), True
    _work_done += INTERPRETED_WORK
    try:
        yield
    finally:
        _this_thread.waits = waited


def _forget_threads() -> None:
    """Let a forked child start its own threads, as it has none of its parent's."""
    global _one_at_a_time
    _one_at_a_time = threading.Lock()
    _preparing.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


def _view(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.data
    if hasattr(argument, "_make"):
        return argument._make(map(_view, argument))
    return argument
