"""Compile a kernel with numba, usually in a child process, and keep the machine code.

numba's own cache will not do. It cannot be read without being writable, as in an image that runs
as another user than built it, and it overlooks changes in the steps that a kernel calls.
"""

import gc
import os
import pickle
import sys
import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from offenseval_features.storage import cache_root
from offenseval_features.text.steps import STEPS, TWINS, Function

# Without its runtime, numba counts no references to the arrays that steps pass around.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_registered: set[Function] = set()


def new_dispatcher(function: Function) -> Any:
    """Return numba's wrapper for a kernel. Its machine code releases the interpreter's lock."""
    from numba import njit

    return njit(nogil=True, **OPTIONS)(function)


def compile_here(function: Function, signature: Any) -> bytes:
    """Return a kernel's machine code for arguments of these types."""
    from numba.core import serialize
    from numba.extending import overload, register_jitable

    for step in STEPS.keys() - _registered:
        register_jitable(forceinline=STEPS[step], **OPTIONS)(step)
    for step in TWINS.keys() - _registered:
        options: Any = OPTIONS | {"forceinline": True}
        overload(step, jit_options=options, strict=False)(_always(TWINS[step]()))
    _registered.update(STEPS, TWINS)
    dispatcher = new_dispatcher(function)
    dispatcher.compile(signature)
    return zlib.compress(serialize.dumps(dispatcher.overloads[signature]._reduce()))


def _always(twin: Function) -> Function:
    return lambda *types: twin


def add_machine_code(dispatcher: Any, code: bytes) -> None:
    """Load what `compile_here` gave into a dispatcher, which then compiles nothing by itself."""
    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock

    with global_compiler_lock:
        parts = pickle.loads(zlib.decompress(code))
        dispatcher.add_overload(CompileResult._rebuild(dispatcher.targetctx, *parts))
        dispatcher.disable_compile()


def places_for(name: str) -> list[Path]:
    """Return where a file of machine code may be kept: in the package, or in the user's cache."""
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(folder) / name]
    return [Path(__file__).with_name("__pycache__") / name, cache_root() / "kernels" / name]


def read_kept(places: Sequence[Path]) -> bytes:
    """Return the first of these files that is whole, or nothing."""
    for place in places:
        with suppress(OSError):
            if is_whole(code := place.read_bytes()):
                return code
    return b""


def is_whole(code: bytes) -> bool:
    """Check machine code against the checksum that zlib gave it."""
    with suppress(zlib.error):
        return bool(zlib.decompress(code))
    return False


def compile_and_keep(function: Function, signature: Any, places: Sequence[Path]) -> bytes:
    """Compile a kernel, and keep its code in the first of `places` that can be written."""
    for place in places:
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            file = place.open("ab", buffering=0)
        except OSError:
            continue
        with file:
            # Of a server's many workers, one compiles and the others wait for its file.
            with suppress(ImportError, OSError):
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
            if not (code := read_kept([place])):
                code = compile_here(function, signature)
                with suppress(OSError):  # a file cut short fails its checksum
                    file.truncate(0)
                    file.write(code)
            return code
    return compile_here(function, signature)


def serve_parent() -> None:
    """Compile the kernel that standard input names, and write its code to standard output."""
    gc.disable()  # a fifth of the time would go to it
    module, name, signature, places = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # whatever else is printed stays out of the code
        kernel = getattr(import_module(module), name)
        output.write(compile_and_keep(kernel.function, signature, places))
    os._exit(0)


def _exit_with_parent() -> None:
    os.read(0, 1)  # it returns when the parent's end of the pipe closes
    os._exit(1)
