"""The cache, and files that appear whole or not at all.

An entry's name comes from `entry_key`, which covers its inputs and the code that makes it, so none
is ever stale. Its checksum lies beside it, and an entry that fails `is_intact` is made again.
"""

import errno
import hashlib
import json
import logging
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

Code = str | Callable[..., object]  # a function, or the name of a module or package

PACKAGES = ("offenseval_features", "offenseval")
LIBRARIES = ("emoji", "lightgbm", "numpy", "scikit-learn", "spacy", "torch")
CHECKSUM_SUFFIX = ".check"
PARTIAL_PREFIX = ".partial-"
ABANDONED_AFTER = 24 * 3600  # seconds; an older partial file was left by a killed run
BOUNDED = ("blocks", "fits")  # the sections that every new set of posts adds to
DEFAULT_GB = 10.0
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def cache_root() -> Path:
    """Return the cache's folder, which `OFFENSEVAL_CACHE` moves."""
    return Path(os.environ.get("OFFENSEVAL_CACHE") or user_cache_path("offenseval")).expanduser()


def cache_folder(*parts: str) -> Path:
    """Return a folder of the cache, and create it."""
    folder = cache_root().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder in `parent`, and remove it afterwards.

    On Windows, a file that is moved out of a `TemporaryDirectory` stays its owner's alone.
    """
    folder = parent / f"{PARTIAL_PREFIX}{os.urandom(6).hex()}"
    try:
        folder.mkdir(0o777 if os.name == "nt" else 0o700)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at, which becomes `path` if no error is raised."""
    with scratch_folder(path.parent) as scratch:
        partial = scratch / path.name
        yield partial
        with suppress(OSError):  # a file that is replaced keeps its rights
            shutil.copymode(path, partial)
        partial.replace(path)


@contextmanager
def new_entry(section: str, name: str) -> Iterator[Path]:
    """Yield a path to write a cache entry at. If the disk is full, the error says what to do."""
    try:
        with atomic(path := cache_folder(section) / name) as partial:
            yield partial
            checksum_file(path).write_bytes(_checksum(partial))
            if path.is_dir():  # a damaged entry; only a file can be replaced in one step
                shutil.rmtree(path)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        cure = (
            "Make room (`offenseval cache` shows what it holds) and run this again to go on, or "
            "set OFFENSEVAL_CACHE to a folder on a larger disk"
        )
        raise OSError(error.errno, f"{error.strerror}. {cure}", str(cache_root())) from error


def cached(section: str, name: str, build: Callable[[Path], object]) -> Path:
    """Return a cache entry, calling `build(path)` to write it if it is absent or damaged."""
    path = cache_folder(section) / name
    if not is_intact(path):
        from filelock import FileLock

        with FileLock(f"{path}.lock"):
            if not is_intact(path):
                if path.exists():
                    logger.info(f"{path} fails its checksum, so it is made again.")
                _sweep(path.parent)
                with new_entry(section, name) as partial:
                    build(partial)
    return path


def entry_key(
    *inputs: object,
    code: Sequence[Code] = PACKAGES,
    libraries: Iterable[str] = LIBRARIES,
) -> str:
    """Return a name for a computed value.

    Parameters
    ----------
    inputs : what it is computed from, as values that JSON takes.
    code : the functions, and the names of the modules and packages, whose source computes it.
        Only what is costly to make again should narrow the default, which is the whole project.
    libraries : the installed packages whose versions bear on it.
    """
    described = json.dumps([inputs, code_digest(code), list(map(_version, libraries))], default=int)
    return hashlib.sha256(described.encode()).hexdigest()[:24]


def code_digest(code: Sequence[Code] = PACKAGES) -> str:
    """Return a digest of the source of functions, and of the modules and packages named."""
    # Source that cannot be found, such as a notebook's, may have changed at any time.
    sources = (_source(part) or os.urandom(16) for part in code)
    return hashlib.sha256(b"".join(sources)).hexdigest()


def modules_of(values: Iterable[object]) -> list[str]:
    """Return the `code` of a key for the project and these objects, whose class may be a user's."""
    names = {kind.__module__ for value in values for kind in type(value).__mro__}
    known = (*PACKAGES, *sys.stdlib_module_names, "sklearn")
    return [*PACKAGES, *sorted(name for name in names if name.partition(".")[0] not in known)]


def is_intact(path: Path) -> bool:
    """Say whether an entry is there, with the content that `new_entry` wrote."""
    try:
        return path.exists() and checksum_file(path).read_bytes() == _checksum(path)
    except OSError:
        return False


def checksum_file(path: Path) -> Path:
    """Return the file that holds an entry's checksum."""
    return path.with_name(path.name + CHECKSUM_SUFFIX)


def mark_used(path: Path) -> None:
    """Put an entry of a bounded section last in line for removal."""
    with suppress(OSError):  # it may be another user's, or just removed
        os.utime(path)


def limit_bytes() -> int:
    """Return the size that the bounded sections are cut back to: `OFFENSEVAL_CACHE_GB`."""
    given = os.environ.get("OFFENSEVAL_CACHE_GB") or DEFAULT_GB
    with suppress(ValueError, OverflowError):
        if (limit := int(float(given) * 1e9)) >= 0:
            return limit
    raise InputError(f"OFFENSEVAL_CACHE_GB is {given!r}. Set it to a number, such as 10.")


def trim(since: float) -> None:
    """Cut the bounded sections back to their limit, from the entry that was used longest ago.

    What has been used `since` that time stays, so that a run larger than the limit can resume.
    """
    entries = []
    for folder in map(cache_folder, BOUNDED):
        _sweep(folder)
        for path in folder.glob("[!.]*"):
            if path.suffix == CHECKSUM_SUFFIX:
                continue
            with suppress(FileNotFoundError):
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
    excess = sum(size for _, size, _ in entries) - limit_bytes()
    for used, size, path in sorted(entries):
        if excess <= 0 or used >= since - 2:  # some file systems keep times to two seconds
            break
        # A run that has the file mapped keeps its content; on Windows, the file itself.
        with suppress(OSError):
            path.unlink()
            checksum_file(path).unlink()
        excess -= size


def _sweep(folder: Path) -> None:
    for partial in folder.glob(f"{PARTIAL_PREFIX}*"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > ABANDONED_AFTER:
                shutil.rmtree(partial)


@cache
def _source(code: Code) -> bytes | None:
    """Return a digest of some source, as it was when this process first asked."""
    import inspect

    with suppress(OSError, ValueError, ImportError):
        if not isinstance(code, str):
            return hashlib.sha256(inspect.getsource(code).encode()).digest()
        file = getattr(sys.modules.get(code), "__file__", None)
        if file := file or getattr(find_spec(code), "origin", None):
            path = Path(file)
            paths = path.parent.rglob("*.py") if path.stem == "__init__" else [path]
            source = b"".join(map(Path.read_bytes, sorted(paths, key=Path.as_posix)))
            return hashlib.sha256(source.replace(b"\r\n", b"\n")).digest()
    return None


@cache
def _version(library: str) -> str | None:
    from importlib.metadata import distributions

    return next((package.version for package in distributions(name=library)), None)


def _checksum(path: Path) -> bytes:
    files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    stamps = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(Path.stat, files)]
    return "\n".join(map(_file_checksum, files, stamps)).encode()


@lru_cache(256)
def _file_checksum(path: Path, stamp: object) -> str:
    """Hash a file once for each `stamp`, as a large set of vectors is opened many times a run."""
    from xxhash import xxh3_64

    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()
