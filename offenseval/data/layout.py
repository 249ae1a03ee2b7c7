"""Tell what kind of file a stream holds. Nothing here imports pandas or Arrow."""

import io
import mimetypes
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from offenseval.data import columns
from offenseval.data.formats.header import Dialect, sniff
from offenseval.data.formats.stream import MAX_JSON_BYTES, MAX_ROW_BYTES, Block, blocks
from offenseval_features.exceptions import InputError

_DELIMITED = ("csv", "tsv", "tab")
_JSON = ("json", "jsonl", "ndjson")
_TWITTER_ARCHIVE = re.compile(rb"(\xef\xbb\xbf)?window\.YTD\.[\w.]+ *=")  # JSON follows it
_MARKUP = re.compile(rb"(?i)\s*<(!doctype |\?xml |(html|head|meta|style|table|div)[\s>])")
_NO_TABLES = {
    rb"%PDF-\d\.\d": "a PDF. Save its posts as CSV or plain text",
    rb"(?s).{257}ustar(\0|  \0)": "a tar archive. Unpack it and give one of its files",
    rb"\xd0\xcf\x11\xe0": "an old or locked Office file. Save it as xlsx or CSV",
    rb"\{\\rtf1": "rich text (RTF). Save it as plain text",
    rb"SQLite format 3\0": "a database. Export its posts as CSV",
}


@dataclass(frozen=True)
class Layout:
    """A file's format and, if it is text, its blocks of lines and how its fields are separated."""

    form: Literal["parquet", "xlsx", "json", "jsonl", "delimited", "lines", "empty"]
    blocks: Iterable[Block] = ()
    dialect: Dialect | None = None


def find_layout(
    stream: io.BufferedReader,
    source: str,
    kind: str,
    names: Sequence[str] = (),
    headless: Sequence[str] = (),
) -> Layout:
    """Return the layout of a file whose name ends in `kind`. See `iter_chunks` for the rest."""
    start = stream.peek(4096)
    if start.startswith(b"PAR1") and (kind == "parquet" or b"\0" in start):
        return Layout("parquet")
    if start.startswith(b"PK\x03\x04"):
        return Layout("xlsx")
    refuse_other_formats(start, source)
    if start and kind in ("parquet", "xlsx"):
        raise InputError(f"{source} is not {kind}, despite its name. Correct its ending.")
    if script := _TWITTER_ARCHIVE.match(start):
        stream.read(script.end())
        kind = "json"
    limit = MAX_JSON_BYTES if kind == "json" else MAX_ROW_BYTES  # a list of JSON is often one line
    rest = blocks(stream, source, limit=limit)
    first = next(rest, None)
    if first is None:
        return Layout("empty")
    whole = chain([first], rest)
    if kind != "txt" and _MARKUP.match(first.data):
        raise InputError(f"{source} is HTML or XML. Open it in a spreadsheet, and save it as CSV.")
    records = b"".join(first.data[:200].split()).startswith((b'{"', b'[{"'))
    if kind in _JSON or (records and kind not in _DELIMITED):
        form: Literal["json", "jsonl"] = "json" if kind == "json" else "jsonl"
        return Layout(form if first.data.strip() else "empty", whole)
    asked = frozenset(map(columns.key, names))
    dialect = sniff(first.data, kind, columns.USUAL | asked, headless)
    if kind in _DELIMITED or (dialect and _is_table(dialect, asked, headless)):
        return Layout("delimited" if dialect else "empty", whole, dialect)
    # A new MimeTypes has only Python's own list of types, so the result is the same on any system.
    media = kind not in ("", "txt") and mimetypes.MimeTypes().types_map[True].get(f".{kind}")
    if media and media not in ("text/plain", "text/markdown"):
        raise InputError(
            f"{source} holds no table of posts. Save it as CSV, JSON, Parquet or xlsx or, if each "
            "line is a post, end its name in .txt."
        )
    return Layout("lines", whole)


def refuse_other_formats(start: bytes, source: str) -> None:
    """Refuse a file whose first bytes are those of a format that could pass for lines of text."""
    for magic, what in _NO_TABLES.items():
        if re.match(magic, start):
            raise InputError(f"{source} is {what}.")


def _is_table(dialect: Dialect, asked: frozenset[str], headless: Sequence[str]) -> bool:
    """Say whether a file such as `posts.txt` has a header, rather than a post on each line."""
    header = dialect.header
    if header.skip == 1 and asked & set(map(columns.key, header.names)):
        return True
    if len(header.names) == 1:
        return False
    if headless and header.names == tuple(headless):
        return dialect.agreement == 1
    sure = header.known > 1 or (header.known == 1 and dialect.separator == "\t")
    return sure and (header.skip == 1 or dialect.agreement > 0.5)
