"""The cache folder, and files that appear whole or not at all."""

import errno
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from offenseval_features.exceptions import InputError

PARTIAL_PREFIX = ".partial-"
ABANDONED_AFTER = 24 * 3600  # seconds after which a partial file is taken for a killed run's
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
    """Yield a path to write a cache entry at. A full disk gets a message that names the cure."""
    try:
        with atomic(cache_folder(section) / name) as partial:
            yield partial
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        cure = (
            "Make room (`offenseval cache` shows what it holds) and run this again to go on, or "
            "set OFFENSEVAL_CACHE to a folder on a larger disk"
        )
        raise OSError(error.errno, f"{error.strerror}. {cure}", str(cache_root())) from error


def cached(section: str, name: str, build: Callable[[Path], object]) -> Path:
    """Return a cache entry, calling `build(path)` to write it if no run has done so yet."""
    path = cache_folder(section) / name
    if not path.exists():
        from filelock import FileLock

        with FileLock(f"{path}.lock"):
            if not path.exists():
                _sweep(path.parent)
                with new_entry(section, name) as partial:
                    build(partial)
    return path


@cache
def code_digest() -> str:
    """Return a name for the source of both packages, on which computed results depend."""
    digest = hashlib.sha256()
    for spec in filter(None, map(find_spec, ("offenseval_features", "offenseval"))):
        for path in sorted(Path(str(spec.origin)).parent.rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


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
        excess -= size


def _sweep(folder: Path) -> None:
    for partial in folder.glob(f"{PARTIAL_PREFIX}*"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > ABANDONED_AFTER:
                shutil.rmtree(partial)
