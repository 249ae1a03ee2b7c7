"""The one reader: any table, as strings, in chunks."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa

from offenseval.data import columns
from offenseval.data.formats import stream as streams
from offenseval.data.formats.cells import is_marked
from offenseval.data.formats.delimited import read_delimited
from offenseval.data.formats.dialect import Dialect, sniff
from offenseval.data.formats.header import Chunk
from offenseval.data.formats.records import MAX_JSON_BYTES, looks_like_json, read_json
from offenseval_features.exceptions import InputError

Select = Callable[[list[str]], list[str]]

_DELIMITED = ("csv", "tsv", "tab")
_JSON = ("json", "jsonl", "ndjson")
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"


def iter_table(
    path: Path | str,
    *,
    names: Iterable[str] = (),
    headless: Sequence[str] = (),
    select: Select | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield a file's rows in one or more chunks of strings, indexed by line or row number.

    The header is found by the usual column names and `names`. A file with none of them takes the
    names in `headless`, if it has that many columns. `select` is given the columns and returns
    those to read. Plain lines form the column `text`.
    """
    asked = frozenset(map(columns.key, names))
    source = str(path)
    chosen: list[str] | None = None

    def choose(found: list[str]) -> list[str]:
        nonlocal chosen
        if chosen is None:
            chosen = select(found) if select else found
        return chosen

    blank = None
    rows = 0
    with streams.unpacked(Path(path)) as (stream, kind):
        for chunk in _chunks(stream, source, kind, asked, headless, choose):
            found = _name_columns(chunk.table)
            # Records of JSON may bring a key late, or go without one for a while.
            wanted = choose(list(found)) if select else list(found)
            cells = {name: found[name] if name in found else _blank(chunk) for name in wanted}
            frame = pd.DataFrame(
                {name: pd.array(array, "str") for name, array in cells.items()},
                pd.Index(chunk.lines, name="line"),
                copy=False,
            )
            rows += len(frame)
            if len(frame):
                yield frame
            else:
                blank = frame
    if blank is None and not rows:
        raise InputError(f"{source} is empty. Check that it was saved or exported in full.")
    if blank is not None and not rows:
        yield blank


def read_table(
    path: Path | str, *, names: Iterable[str] = (), headless: Sequence[str] = ()
) -> pd.DataFrame:
    """Return a whole file as strings, indexed by line or row number. See `iter_table`."""
    table = pd.concat(iter_table(path, names=names, headless=headless)).fillna("")
    unused = [
        name for name in table.columns if name.startswith("column ") and (table[name] == "").all()
    ]
    return table.drop(columns=unused)


def _chunks(
    stream: io.BufferedReader,
    source: str,
    kind: str,
    asked: frozenset[str],
    headless: Sequence[str],
    select: Select,
) -> Iterator[Chunk]:
    known = columns.USUAL | asked
    start = stream.peek(4096)
    if start.startswith(b"PAR1") and (kind == "parquet" or b"\0" in start):
        from offenseval.data.formats.parquet import read_parquet

        return read_parquet(stream, source, select)
    if start.startswith(streams.ZIP_MAGIC):
        from offenseval.data.formats.spreadsheet import read_spreadsheet

        return read_spreadsheet(stream, source, known, headless)
    if start.startswith(_OLD_OFFICE_MAGIC):
        raise InputError(f"{source} is an old or locked Office file. Save it as xlsx or CSV.")
    if start and kind in ("parquet", "xlsx"):
        raise InputError(f"{source} is not {kind}, as its name says. Give it its format's ending.")
    # A list of JSON is often one line.
    limit = MAX_JSON_BYTES if kind == "json" else streams.MAX_ROW_BYTES
    blocks = streams.blocks(stream, source, limit=limit)
    first = next(blocks, None)
    if first is None:
        return iter(())
    blocks = chain([first], blocks)
    if kind in _JSON or (kind not in _DELIMITED and looks_like_json(first.data)):
        return read_json(blocks, source, kind) if first.data.strip() else iter(())
    dialect = sniff(first.data, kind, known, headless)
    if kind in _DELIMITED or (dialect and _is_table(dialect, asked, headless)):
        return read_delimited(blocks, dialect, source, is_marked(start)) if dialect else iter(())
    return (_lines(block, source) for block in blocks)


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


def _lines(block: streams.Block, source: str) -> Chunk:
    lines = streams.split_lines(block, source)
    table = pa.table({"text": pa.array(lines, pa.large_string())})
    return Chunk(table, pd.RangeIndex(block.line, block.line + len(lines)).to_numpy())


def _name_columns(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    """Give each column a name of its own. A repeated name gains a space, which `find` ignores."""
    found: dict[str, pa.ChunkedArray] = {}
    for at, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True), 1):
        name = name or f"column {at}"
        while name in found:
            name += " "
        found[name] = cells
    return found


def _blank(chunk: Chunk) -> pa.Array:
    return pa.repeat(pa.scalar("", pa.large_string()), len(chunk.lines))
