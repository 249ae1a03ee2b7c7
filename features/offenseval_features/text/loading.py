"""Bring a kernel's machine code into this process, with no long pause for its other threads.

Compiling here would hold the interpreter's lock for long spells, and numba's own locks for many
seconds, which a forked child could never take. So another process compiles. This one only imports
numba and loads the code, and a fork or an exit waits for those short steps to end.
"""

import hashlib
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from offenseval_features.forks import no_fork
from offenseval_features.text import compiler
from offenseval_features.text.steps import Function, fingerprint

CHILD = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    f"from {compiler.__name__} import serve_parent; serve_parent()"
)

_dispatchers: dict[Function, Any] = {}


def load(function: Function, arguments: tuple[Any, ...]) -> Any:
    """Return a kernel's dispatcher, with machine code for the types of these arguments."""
    with no_fork:
        import numba

        if function not in _dispatchers:
            _dispatchers[function] = compiler.new_dispatcher(function)
        dispatcher, signature = _dispatchers[function], tuple(map(numba.typeof, arguments))
        if signature in dispatcher.overloads:
            return dispatcher
        machine = dispatcher.targetctx.codegen().magic_tuple(), numba.__version__, sys.version
        key = repr((fingerprint(function), _describe(signature), machine))
    name = f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:20]}.kernel"
    places = compiler.places_for(name)
    code = compiler.read_kept(places) or _compile_in_child(function, signature, places)
    with no_fork:
        if signature not in dispatcher.overloads:
            # Compiling here also shows the error, if the child met one.
            code = code or compiler.compile_and_keep(function, signature, places)
            compiler.add_machine_code(dispatcher, code)
    return dispatcher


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
        if compiler.is_whole(code):
            return code
    return b""
