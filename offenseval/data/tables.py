"""The one reader: any table, as strings, in chunks."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from offenseval.data import columns
from offenseval.data.formats import stream as streams
from offenseval.data.formats.cells import is_marked
from offenseval.data.formats.delimited import read_delimited
from offenseval.data.formats.records import read_json
from offenseval.data.formats.rows import Chunk, data_rows
from offenseval.data.layout import find_layout
from offenseval_features.exceptions import InputError

Select = Callable[[dict[str, pa.ChunkedArray]], list[str]]


def iter_table(
    path: Path | str,
    *,
    names: Iterable[str] = (),
    headless: Sequence[str] = (),
    select: Select | None = None,
    encoding: str | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield a file's rows in one or more chunks of strings, indexed by line or row number.

    Plain lines form the column `text`. A chunk's `attrs["nested"]` gives, for each column with a
    JSON object or list in it, the first such line.

    Parameters
    ----------
    path : the file, or `-` for standard input.
    names : columns that the user named. With the usual names, they show which row is the header.
    headless : the names that a file with no header takes, if it has that many columns.
    select : is given the first rows of every column, and returns the names of those to read.
    encoding : that of a text file that is not UTF-8, UTF-16 or Windows-1252.
    """
    source = streams.name_of(path)
    chosen: list[str] = []
    blank = None
    rows = 0
    with streams.unpacked(Path(path)) as (stream, kind):
        for chunk in _chunks(stream, source, kind, list(names), headless, chosen, encoding):
            found = _name_columns(chunk.table)
            if select and not rows:
                chosen[:] = select(found)
            # Records of JSON may bring a key late, or go without one for a while.
            wanted = chosen if select else list(found)
            cells = {name: found[name] if name in found else _blank(chunk) for name in wanted}
            frame = pd.DataFrame(
                {name: pd.array(array, "str") for name, array in cells.items()},
                pd.Index(chunk.lines, name="line"),
                copy=False,
            )
            frame.attrs = {"nested": chunk.nested} if chunk.nested else {}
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
    path: Path | str,
    *,
    names: Iterable[str] = (),
    headless: Sequence[str] = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Return a whole file as strings, indexed by line or row number. See `iter_table`."""
    table = pd.concat(iter_table(path, names=names, headless=headless, encoding=encoding)).fillna(
        ""
    )
    unused = [
        name for name in table.columns if name.startswith("column ") and (table[name] == "").all()
    ]
    return table.drop(columns=unused)


def _chunks(
    stream: io.BufferedReader,
    source: str,
    kind: str,
    names: list[str],
    headless: Sequence[str],
    used: list[str],
    encoding: str | None,
) -> Iterator[Chunk]:
    marked = is_marked(stream.peek(4096))
    layout = find_layout(stream, source, kind, names, headless, encoding)
    if layout.form == "parquet":
        from offenseval.data.formats.parquet import read_parquet

        return read_parquet(stream, source, names, used)
    if layout.form == "xlsx":
        from offenseval.data.formats.spreadsheet import read_spreadsheet

        known = {*columns.USUAL, *map(columns.key, names)}
        return data_rows(read_spreadsheet(stream, source, known, headless), source)
    if layout.form in ("json", "jsonl"):
        return read_json(layout.blocks, source, layout.form, names)
    if layout.dialect:
        return data_rows(read_delimited(layout.blocks, layout.dialect, source, marked), source)
    return (_lines(block, source) for block in layout.blocks if layout.form == "lines")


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
