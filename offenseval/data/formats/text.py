"""Write columns as CSV, TSV, JSON or JSON Lines.

In an Arrow column, Arrow finds the few cells that need escaping. Lists need no Arrow at all.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import Any

from offenseval.data import columns as names
from offenseval.data.formats.cells import FORMULA, csv_cell, csv_header, json_cell

Columns = Mapping[str, Any]  # lists or Arrow arrays of one length

FORMS = ("csv", "tsv", "json", "jsonl")
_CSV_SPECIAL = FORMULA + r'|[",;\t\r\n\x{feff}]'
_JSON_SPECIAL = r'["\\\p{Cc}\x{2028}-\x{202e}\x{2066}-\x{2069}]'


def encode(chunks: Iterable[Columns], form: str, live: bool = False) -> Iterator[bytes]:
    """Yield chunks that share their columns as UTF-8. If `live`, never wait for a later chunk."""
    if form == "jsonl":
        yield from (_json_rows(chunk, "\n") for chunk in chunks)
    elif form == "json":
        opening = b"[\n"
        for chunk in chunks:
            if rows := _json_rows(chunk, ",\n"):
                yield opening + rows[:-2]
                opening = b",\n"
        yield b"[]\n" if opening == b"[\n" else b"\n]\n"
    else:
        yield from _csv(iter(chunks), "\t" if form == "tsv" else ",", live)


def as_list(values: Any) -> list[Any]:
    """Return a column's values as Python's own."""
    return values if isinstance(values, list) else list(values.to_pylist())


def _csv(chunks: Iterator[Columns], separator: str, live: bool) -> Iterator[bytes]:
    start = list(islice(chunks, 1 if live else 2))
    if not start:
        return
    header = list(start[0])
    rows = _csv_rows(start[0], separator)
    # The header is marked (see `cells`) only if a cell was changed, or a later one may be.
    unseen = len(start) > 1 or (live and any(names.key(name) in names.TEXT for name in header))
    # In TSV, the mark also says that quotes are not part of the posts.
    needs_mark = rb"""(^|[,\n])"?'""" if separator == "," else rb"""(^|[\t\n])['"]"""
    changed = re.search(needs_mark, csv_header(header, separator, False).encode() + rows)
    yield csv_header(header, separator, marked=unseen or bool(changed)).encode() + rows
    for chunk in chain(start[1:], chunks):
        yield _csv_rows(chunk, separator)


def _csv_rows(chunk: Columns, separator: str) -> bytes:
    pieces: list[Any] = []
    for name, values in chunk.items():
        cell = partial(_csv_value, is_post=names.key(name) in names.TEXT, alone=len(chunk) == 1)
        pieces += [_cells(values, cell, _CSV_SPECIAL + "|^$" * (len(chunk) == 1), ""), separator]
    return _join([*pieces[:-1], "\n"])


def _csv_value(value: object, is_post: bool, alone: bool) -> str:
    if isinstance(value, str):
        text = csv_cell(value, is_post)
    elif value is None or value != value:
        text = ""
    else:
        text = str(value) if isinstance(value, int | float) else csv_cell(json_cell(value))
    return text or ('""' if alone else "")  # an empty line would be no row


def _json_rows(chunk: Columns, end: str) -> bytes:
    pieces: list[Any] = []
    for at, (name, values) in enumerate(chunk.items()):
        opening = ", " if at else "{"
        pieces += [f"{opening}{json_cell(name)}: ", _cells(values, json_cell, _JSON_SPECIAL, '"')]
    return _join([*pieces, "}" + end])


def _cells(values: Any, cell: Callable[[Any], str], pattern: str, quote: str) -> Any:
    """Apply `cell` to a column. To a string that `pattern` does not match, it only adds `quote`."""
    if isinstance(values, list):
        return [cell(value) for value in values]
    import pyarrow as pa
    import pyarrow.compute as pc

    text = pa.large_string()
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    if pa.types.is_dictionary(values.type):
        cells = _cells(values.dictionary, cell, pattern, quote).take(values.indices)
    elif pa.types.is_integer(values.type):
        cells = values.cast(text)
    elif pa.types.is_floating(values.type):
        cells = pc.if_else(pc.is_finite(values), values, None).cast(text)
    elif values.type in (pa.string(), text):
        cells = values = values.cast(text)
        if quote:
            mark, nothing = pa.scalar(quote, text), pa.scalar("", text)
            cells = pc.binary_join_element_wise(mark, values, mark, nothing)
        special = pc.match_substring_regex(values, pattern).fill_null(False)
        if special.true_count:
            escaped = [cell(value) for value in values.filter(special).to_pylist()]
            cells = pc.replace_with_mask(cells, special, pa.array(escaped, text))
    else:
        cells = pa.array([cell(value) for value in values.to_pylist()], text)
    return cells.fill_null(cell(None))


def _join(pieces: list[Any]) -> bytes:
    """Join, row by row, pieces that are each a column or one string for all rows."""
    if all(isinstance(piece, str | list) for piece in pieces):
        size = next(len(piece) for piece in pieces if isinstance(piece, list))
        parts = [[piece] * size if isinstance(piece, str) else piece for piece in pieces]
        return "".join(chain.from_iterable(zip(*parts, strict=True))).encode(errors="replace")
    import pyarrow as pa
    import pyarrow.compute as pc

    text = pa.large_string()
    arrays = [
        (pa.scalar if isinstance(piece, str) else pa.array)(piece, text) for piece in [*pieces, ""]
    ]
    rows = pc.binary_join_element_wise(*arrays)
    size = pc.sum(pc.binary_length(rows)).as_py()
    return bytes(memoryview(rows.buffers()[2])[:size]) if size else b""
