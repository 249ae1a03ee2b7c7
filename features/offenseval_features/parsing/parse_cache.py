"""Parse each post once, on all cores, and keep the result.

The cache is one SQLite file a pipeline, keyed by a hash of the text. Each part is committed as
it arrives, so two runs can share the file, and a run that stops loses only the parts in hand.
"""

import errno
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from offenseval_features.exceptions import InputError
from offenseval_features.parsing.parser import TOKEN, parse_posts
from offenseval_features.parsing.pretrained import PARSER
from offenseval_features.progress import track
from offenseval_features.storage import cache_folder
from offenseval_features.workers import distribute, on_cluster

FORMAT = 1
LOOKUP = 10_000  # keys a query; SQLite takes 32,766
PART_CHARACTERS = 50_000  # about a second of parsing
LOCAL_PARTS = 4  # fewer are done before a new process could load spaCy
AHEAD_POSTS = 250_000  # held at once; enough for a few parts on each of 128 cores
PATIENCE = 600  # seconds to wait for another run's write


@dataclass(frozen=True)
class Parses:
    """The tokens of several posts, end to end. Post `i` has `tokens[starts[i] : starts[i + 1]]`."""

    tokens: NDArray[np.void]
    starts: NDArray[np.int64]


_supplied: ContextVar[tuple[list[str], Parses] | None] = ContextVar("supplied", default=None)


@contextmanager
def supplied(texts: list[str], parses: Parses) -> Iterator[None]:
    """Answer for exactly these posts with these parses, so that groups share one look-up."""
    token = _supplied.set((texts, parses))
    try:
        yield
    finally:
        _supplied.reset(token)


def parse(texts: Sequence[str]) -> Parses:
    """Return the parse of each post, from the cache where it is there."""
    if (given := _supplied.get()) and given[0] == texts:
        return given[1]
    keys = list(map(_key, texts))
    with _connect() as database:
        found = dict(_look_up(database, keys))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        found.update(_parse_and_keep(database, missing))
    posts = [found[key] for key in keys]
    sizes = np.fromiter(chain([0], map(len, posts)), np.int64)
    return Parses(np.frombuffer(b"".join(posts), TOKEN), sizes.cumsum() // TOKEN.itemsize)


def parse_ahead(texts: Iterable[str]) -> int:
    """Put posts in the cache, so that chunks of them need not wait. Return how many were new."""
    remaining, new = iter(texts), 0
    with _connect() as database:
        while missing := {_key(text): text for text in islice(remaining, AHEAD_POSTS)}:
            for key, _ in _look_up(database, list(missing)):
                del missing[key]
            new += sum(1 for _ in _parse_and_keep(database, missing))
    return new


def _key(text: str) -> int:
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


@contextmanager
def _connect() -> Iterator[sqlite3.Connection]:
    path = cache_folder("parses") / f"{PARSER.label}-{FORMAT}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=PATIENCE)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS parse (key INTEGER PRIMARY KEY, tokens)")
            yield database
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
            raise OSError(errno.ENOSPC, "No space left on device", str(path)) from error
        raise InputError(
            f"The parse cache {path} cannot be used: {error}. Delete it if it is damaged, or "
            "set OFFENSEVAL_CACHE to a writable folder with free space."
        ) from error


def _look_up(database: sqlite3.Connection, keys: list[int]) -> Iterator[tuple[int, bytes]]:
    keys = sorted(set(keys))
    for start in range(0, len(keys), LOOKUP):
        some = keys[start : start + LOOKUP]
        marks = ",".join("?" * len(some))
        yield from database.execute(f"SELECT * FROM parse WHERE key IN ({marks})", some).fetchall()


def _parse_and_keep(
    database: sqlite3.Connection, posts: dict[int, str]
) -> Iterator[tuple[int, bytes]]:
    parts = list(_parts(posts))
    texts = ([posts[key] for key in part] for part in parts)
    # A cluster's workers may have spaCy loaded already, and this process then never needs it.
    sent = len(parts) > (0 if on_cluster() else LOCAL_PARTS)
    parsed = distribute(parse_posts, texts) if sent else map(parse_posts, texts)
    for tokens, part in zip(track(parsed, "Parsing", len(parts)), parts, strict=True):
        rows = list(zip(part, tokens, strict=True))
        with database:
            database.executemany("INSERT OR IGNORE INTO parse VALUES (?, ?)", rows)
        yield from rows


def _parts(posts: dict[int, str]) -> Iterator[list[int]]:
    """Divide posts by length. In the order of their keys, a part writes to few pages on disk."""
    part: list[int] = []
    characters = 0
    for key in sorted(posts):
        part.append(key)
        characters += len(posts[key])
        if characters >= PART_CHARACTERS:
            yield part
            part, characters = [], 0
    if part:
        yield part
