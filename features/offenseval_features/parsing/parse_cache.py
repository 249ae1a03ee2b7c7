"""Parse each post once, on all cores, and keep the result.

The cache is one SQLite file a pipeline, keyed by a hash of the text. Each part is committed as
it arrives, so two runs can share the file, and a run that stops loses only its current parts.
"""

import errno
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from offenseval_features.exceptions import InputError
from offenseval_features.parsing.parser import TOKEN, parse_posts, pipeline_for
from offenseval_features.progress import track
from offenseval_features.storage import cache_folder, entry_key
from offenseval_features.text.tokeniser import batches
from offenseval_features.workers import distribute, on_cluster

logger = logging.getLogger(__name__)

CODE = tuple(f"{__package__}.{name}" for name in ("parse_cache", "parser", "spacy_steps"))
NOT_DAMAGE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_IOERR)
LOOKUP = 10_000  # keys a query; SQLite takes 32,766
PART_CHARACTERS = 50_000  # about a second of parsing
LOCAL_PARTS = 4  # up to this many are parsed here, as a new process is slow to load spaCy
AHEAD_POSTS = 250_000  # held at once; enough for a few parts on each of 128 cores
LOCK_SECONDS = 600  # to wait for another run's write


@dataclass(frozen=True)
class Parses:
    """The tokens of several posts, end to end. Post `i` has `tokens[starts[i] : starts[i + 1]]`."""

    tokens: NDArray[np.void]
    starts: NDArray[np.int64]
    language: str


_supplied: ContextVar[tuple[list[str], Parses] | None] = ContextVar("supplied", default=None)


@contextmanager
def supplied(texts: list[str], parses: Parses) -> Iterator[None]:
    """Make `parse(texts)` return these parses, so that groups share one look-up."""
    token = _supplied.set((texts, parses))
    try:
        yield
    finally:
        _supplied.reset(token)


def parse(texts: Sequence[str], language: str = "en") -> Parses:
    """Return the parse of each post, from the cache where it is there."""
    if (given := _supplied.get()) and given[1].language == language and given[0] == texts:
        return given[1]
    keys = list(map(_key, texts))
    found, _ = _fetch(dict(zip(keys, texts, strict=True)), language)
    posts = [found[key] for key in keys]
    sizes = np.fromiter(chain([0], map(len, posts)), np.int64)
    return Parses(np.frombuffer(b"".join(posts), TOKEN), sizes.cumsum() // TOKEN.itemsize, language)


def parsed_language(groups: Iterable[object]) -> str | None:
    """Return the language in which these feature groups parse posts, or None if none does."""
    parsing = (group for group in groups if getattr(group, "parses", False))
    return next((getattr(group, "language", "en") for group in parsing), None)


def parse_ahead(texts: Iterable[str], language: str = "en") -> int:
    """Put posts in the cache, so that chunks of them need not wait. Return how many were new."""
    remaining, new = iter(texts), 0
    while posts := {_key(text): text for text in islice(remaining, AHEAD_POSTS)}:
        new += _fetch(posts, language)[1]
    return new


def _key(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="surrogatepass")) - 2**63


def _checksum(key: int, tokens: bytes) -> int:
    return xxh32_intdigest(tokens, key & 0xFFFFFFFF)


def _fetch(
    posts: dict[int, str], language: str, retry: bool = True
) -> tuple[dict[int, bytes], int]:
    """Return the tokens under each post's key, and the number of posts that had to be parsed."""
    pipeline = pipeline_for(language)
    name = entry_key(pipeline.sha256, code=CODE, libraries=["spacy"])
    path = cache_folder("parses") / f"{pipeline.label}-{name}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_SECONDS)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS parse (key INTEGER PRIMARY KEY, tokens, checksum)"
            )
            found = dict(_look_up(database, sorted(posts)))
            # In the order of their keys, a part's posts are written to few pages on disk.
            missing = [posts[key] for key in sorted(posts) if key not in found]
            found.update(_parse_and_keep(database, missing, language))
            return found, len(missing)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # its message may quote the damage
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            raise OSError(errno.ENOSPC, "No space left on device", str(path)) from error
        if not retry or code in NOT_DAMAGE or not os.access(path, os.W_OK):
            raise InputError(
                f"The parse cache {path} cannot be used: {error}. Set OFFENSEVAL_CACHE to a "
                "writable folder with free space."
            ) from error
    logger.info(f"{path} is damaged, so its posts are parsed again.")
    path.unlink(missing_ok=True)
    return _fetch(posts, language, retry=False)


def _look_up(database: sqlite3.Connection, keys: list[int]) -> Iterator[tuple[int, bytes]]:
    """SQLite notices damage to its structure, but not to a value, so each row has a checksum."""
    for start in range(0, len(keys), LOOKUP):
        some = keys[start : start + LOOKUP]
        marks = ",".join("?" * len(some))
        query = f"SELECT key, tokens, checksum FROM parse WHERE key IN ({marks})"
        for key, tokens, checksum in database.execute(query, some).fetchall():
            if type(tokens) is bytes and type(key) is int and checksum == _checksum(key, tokens):
                yield key, tokens


def _parse_and_keep(
    database: sqlite3.Connection, texts: list[str], language: str
) -> Iterator[tuple[int, bytes]]:
    parts = list(batches(texts, PART_CHARACTERS)) if texts else []
    # A cluster's workers may have spaCy loaded already, and this process then never needs it.
    sent = len(parts) > (0 if on_cluster() else LOCAL_PARTS)
    work = partial(parse_posts, language=language)
    parsed = distribute(work, parts) if sent else map(work, parts)
    for tokens, part in zip(track(parsed, "Parsing", len(parts)), parts, strict=True):
        keys = list(map(_key, part))
        rows = zip(keys, tokens, map(_checksum, keys, tokens), strict=True)
        with database:
            database.executemany("INSERT OR REPLACE INTO parse VALUES (?, ?, ?)", rows)
        yield from zip(keys, tokens, strict=True)
