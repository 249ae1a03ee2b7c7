"""The cache folder, and files that appear whole or not at all."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

PARTIAL_PREFIX = ".partial-"


def cache_folder(*parts: str) -> Path:
    """Return a folder of the cache, which `OFFENSEVAL_CACHE` moves, and create it."""
    root = Path(os.environ.get("OFFENSEVAL_CACHE") or user_cache_path("offenseval"))
    folder = root.expanduser().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at, which becomes `path` if no error is raised."""
    with TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        yield partial
        partial.replace(path)


def cached(section: str, name: str, build: Callable[[Path], object]) -> Path:
    """Return a cache entry, calling `build(path)` to write it if no run has done so yet."""
    path = cache_folder(section) / name
    if not path.exists():
        from filelock import FileLock

        with FileLock(f"{path}.lock"):
            if not path.exists():
                with atomic(path) as partial:
                    build(partial)
    return path
