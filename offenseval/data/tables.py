"""The one reader: any table, as strings, in chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from offenseval.data import columns
from offenseval.data.formats import stream as streams
from offenseval.data.formats.cells import is_marked
from offenseval.data.formats.delimited import read_delimited
from offenseval.data.formats.records import Names, read_json
from offenseval.data.formats.rows import Chunk, data_rows
from offenseval.data.layout import find_layout
from offenseval_features.exceptions import InputError


def iter_chunks(
    path: Path | str, names: Names = (), headless: Names = (), used: Names = ()
) -> Iterator[Chunk]:
    """Yield a file's rows in chunks. Only a file with no rows gives an empty one.

    Parameters
    ----------
    path : the file, or `-` for standard input. Plain lines form the column `text`.
    names : columns that the user named. With the usual names, they show which row is the header.
    headless : the names that a file with no header takes, if it has that many columns.
    used : a list that the caller may fill after the first chunk. Parquet then skips other columns.
    """
    chunk, rows = None, 0
    for chunk in _read(path, names, headless, used):
        chunk = replace(chunk, table=chunk.table.rename_columns(_unique(chunk.table.column_names)))
        rows += len(chunk.lines)
        if len(chunk.lines):
            yield chunk
    if chunk is None:
        source = streams.name_of(path)
        raise InputError(f"{source} is empty. Check that it was saved or exported in full.")
    if not rows:
        yield chunk


def iter_table(
    path: Path | str, *, names: Names = (), headless: Names = ()
) -> Iterator[pd.DataFrame]:
    """Yield the chunks of `iter_chunks` as frames."""
    for chunk in iter_chunks(path, names, headless):
        yield as_frame({name: chunk.table[name] for name in chunk.table.column_names}, chunk)


def as_frame(cells: dict[str, pa.Array], chunk: Chunk) -> pd.DataFrame:
    """Return columns of a chunk as a frame of strings, indexed by line or row number."""
    arrays = {name: pd.array(array, "str") for name, array in cells.items()}
    return pd.DataFrame(arrays, pd.Index(chunk.lines, name="line"), copy=False)


def read_table(path: Path | str, *, names: Names = (), headless: Names = ()) -> pd.DataFrame:
    """Return a whole file as strings, without blank columns that have no name."""
    table = pd.concat(iter_table(path, names=names, headless=headless)).fillna("")
    unnamed = [name for name in table.columns if name.startswith("column ")]
    return table.drop(columns=[name for name in unnamed if (table[name] == "").all()])


def _read(path: Path | str, names: Names, headless: Names, used: Names) -> Iterator[Chunk]:
    source = streams.name_of(path)
    with streams.unpacked(Path(path)) as (stream, kind):
        marked = is_marked(stream.peek(4096))
        layout = find_layout(stream, source, kind, names, headless)
        if layout.form == "parquet":
            from offenseval.data.formats.parquet import read_parquet

            yield from read_parquet(stream, source, names, used)
        elif layout.form == "xlsx":
            from offenseval.data.formats.spreadsheet import read_spreadsheet

            known = {*columns.USUAL, *map(columns.key, names)}
            yield from data_rows(read_spreadsheet(stream, source, known, headless), source)
        elif layout.form in ("json", "jsonl"):
            yield from read_json(layout.blocks, source, layout.form, names)
        elif layout.dialect:
            rows = read_delimited(layout.blocks, layout.dialect, source, marked)
            yield from data_rows(rows, source)
        elif layout.form == "lines":
            for block in layout.blocks:
                lines = pa.array(streams.split_lines(block, source), pa.large_string())
                yield Chunk(pa.table({"text": lines}), block.line + np.arange(len(lines)))


def _unique(names: Sequence[str]) -> list[str]:
    """Name blank columns by number. A repeated name gains a space, which `columns.find` ignores."""
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column {number}"
        while name in found:
            name += " "
        found[name] = None
    return list(found)
