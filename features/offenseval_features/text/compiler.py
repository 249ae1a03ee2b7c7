"""Compile a kernel with numba in a child process, keep the machine code on disk, and load it.

Compiling here would hold the interpreter's lock for long spells, and numba's own locks for many
seconds, which a forked child could never take. This process only imports numba and loads the code,
and a fork or an exit waits for those short steps to end.

numba's own cache will not do. It cannot be read without being writable, as in an image that runs
as another user than built it, and it overlooks changes in the steps that a kernel calls.
"""

import gc
import hashlib
import os
import pickle
import subprocess
import sys
import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

from offenseval_features.forks import no_fork
from offenseval_features.storage import cache_root

Function: TypeAlias = Callable[..., Any]

# Without its runtime, numba counts no references to the arrays that steps pass around.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
CHILD = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as m; m.serve_parent()"

_dispatchers: dict[Function, Any] = {}
_registered: set[Function] = set()


def load(function: Function, arguments: tuple[Any, ...]) -> Any:
    """Return a kernel's dispatcher, with machine code for the types of these arguments."""
    with no_fork:
        import numba

        if function not in _dispatchers:
            _dispatchers[function] = numba.njit(nogil=True, **OPTIONS)(function)
        dispatcher, signature = _dispatchers[function], tuple(map(numba.typeof, arguments))
        if signature in dispatcher.overloads:
            return dispatcher
        machine = dispatcher.targetctx.codegen().magic_tuple(), numba.__version__, sys.version
        key = repr((_fingerprint(function), _describe(signature), machine))
    name = f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:20]}.kernel"
    places = _places_for(name)
    code = _read_kept(places) or _compile_in_child(function, signature, places)
    with no_fork:
        if signature not in dispatcher.overloads:
            # Compiling here also shows the error, if the child met one.
            code = code or _compile_and_keep(function, signature, places)
            _add_machine_code(dispatcher, code)
    return dispatcher


def _reach(kernel: Function) -> tuple[list[Function], list[Any]]:
    """Return the steps that a kernel calls, directly or not, and the constants that all use."""
    reached, constants = [kernel], []
    for function in reached:
        for value in map(function.__globals__.get, function.__code__.co_names):
            if isinstance(value, int | float | tuple):
                constants.append(value)
            elif callable(value) and hasattr(value, "inlined") and value not in reached:
                reached.append(value)
    return reached[1:], constants


def _fingerprint(kernel: Function) -> str:
    """Return a hash of the source and the constants that a kernel's machine code depends on."""
    steps, constants = _reach(kernel)
    digest = hashlib.sha256(repr(constants).encode())
    for name in sorted({__name__, kernel.__module__, *(step.__module__ for step in steps)}):
        module: Any = sys.modules[name]
        digest.update(module.__loader__.get_data(module.__file__))
    return digest.hexdigest()


def _describe(types: Any) -> list[Any]:
    """Name numba's types, with the fields of named tuples, whose order its own names leave out."""
    return [
        (kind.fields, _describe(kind.types)) if hasattr(kind, "fields") else str(kind)
        for kind in types
    ]


def _compile_in_child(function: Function, signature: Any, places: list[Path]) -> bytes:
    """Return a kernel's machine code, or nothing if no other process can make it."""
    # In a frozen program, or a server that embeds Python, `sys.executable` is something else.
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return b""
    with suppress(OSError):
        with no_fork:
            request = pickle.dumps((function.__module__, function.__name__, signature, places))
            child: Any = subprocess.Popen(
                [sys.executable, "-c", CHILD, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,  # a buffer has a lock, which a fork could leave taken
                start_new_session=True,  # Ctrl-C is for the parent, whose end stops the child
            )
        with child:
            child.stdin.write(request)
            code: bytes = child.stdout.read()
        if _is_whole(code):
            return code
    return b""


def compile_here(function: Function, signature: Any) -> bytes:
    """Return a kernel's machine code for arguments of these types."""
    from numba import njit
    from numba.core import serialize
    from numba.extending import overload, register_jitable

    for step in set(_reach(function)[0]) - _registered:
        options: Any = OPTIONS | {"forceinline": vars(step)["inlined"]}
        if make_twin := vars(step).get("make_twin"):
            overload(step, jit_options=options, strict=False)(_always(make_twin()))
        else:
            register_jitable(**options)(step)
        _registered.add(step)
    dispatcher: Any = njit(nogil=True, **OPTIONS)(function)
    dispatcher.compile(signature)
    return zlib.compress(serialize.dumps(dispatcher.overloads[signature]._reduce()))


def _always(twin: Function) -> Function:
    return lambda *types: twin


def _add_machine_code(dispatcher: Any, code: bytes) -> None:
    """Load what `compile_here` gave into a dispatcher, which then compiles nothing by itself."""
    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock

    with global_compiler_lock:
        parts = pickle.loads(zlib.decompress(code))
        dispatcher.add_overload(CompileResult._rebuild(dispatcher.targetctx, *parts))
        dispatcher.disable_compile()


def _places_for(name: str) -> list[Path]:
    """Return where a file of machine code may be kept: in the package, or in the user's cache."""
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(folder) / name]
    return [Path(__file__).with_name("__pycache__") / name, cache_root() / "kernels" / name]


def _read_kept(places: Sequence[Path]) -> bytes:
    """Return the first of these files that is whole, or nothing."""
    for place in places:
        with suppress(OSError):
            if _is_whole(code := place.read_bytes()):
                return code
    return b""


def _is_whole(code: bytes) -> bool:
    """Check machine code against the checksum that zlib gave it."""
    with suppress(zlib.error):
        return bool(zlib.decompress(code))
    return False


def _compile_and_keep(function: Function, signature: Any, places: Sequence[Path]) -> bytes:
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
            if not (code := _read_kept([place])):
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
        output.write(_compile_and_keep(kernel.function, signature, places))
    os._exit(0)


def _exit_with_parent() -> None:
    os.read(0, 1)  # it returns when the parent's end of the pipe closes
    os._exit(1)
