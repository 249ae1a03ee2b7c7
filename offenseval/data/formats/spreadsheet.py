"""Read and write xlsx workbooks."""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import openpyxl
import pyarrow as pa
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from offenseval.data.formats.header import ROWS_SEARCHED, Header, check_header, filled, find_header
from offenseval.data.formats.records import as_cell
from offenseval.data.formats.rows import Chunk
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 1_048_576  # this and the next are the format's own limits
MAX_CELL_LENGTH = 32_767
_ROWS_AT_ONCE = 10_000
# What XML cannot hold or would alter, and text that would be taken for its escape.
_UNSTORABLE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def read_spreadsheet(
    stream: IO[bytes], source: str, known: Collection[str], headless: Sequence[str]
) -> Iterator[Chunk]:
    """Yield the rows of the sheet that holds the table."""
    data = stream.read(MAX_UNPACKED_BYTES + 1)
    if sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{source} unpacks to over {MAX_UNPACKED_BYTES:,} bytes, the limit for a workbook. "
            "Save it as CSV."
        )
    try:
        if (found := _choose_sheet(data, source, known, headless)) is None:
            return
        header, start, rest = found
        check_header(header, start, source)
        # A cell to the right of the header belongs to no column, so it cannot shift one.
        width = max(at + 1 for at, name in enumerate(header.names) if name)
        rows = enumerate(chain(start[header.skip :], rest), header.skip + 1)
        yield Chunk.of({}, header.names[:width])
        empty = [None if width == 1 else ""] * width
        while part := list(islice(rows, _ROWS_AT_ONCE)):
            cells = {at: [*row, *empty] if filled(row) else empty for at, row in part}
            yield Chunk.of(cells, header.names[:width])
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, IndexError, ParseError, OSError) as error:
        raise InputError(f"{source} is not an xlsx workbook ({error}). Save it as one.") from error


def _open(data: bytes, values: bool) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly, which would drop rows
    return book


def _choose_sheet(
    data: bytes, source: str, known: Collection[str], headless: Sequence[str]
) -> tuple[Header, list[list[str]], Iterator[list[str]]] | None:
    sheets = {}
    for sheet in _open(data, values=False).worksheets:
        rows = _rows(sheet, data)
        start = list(islice(rows, ROWS_SEARCHED))
        if sheet.sheet_state == "visible" and (header := find_header(start, known, headless)):
            sheets[sheet.title] = (header, start, rows)
    if not sheets:
        return None
    most = max(header.known for header, _, _ in sheets.values())
    best = [title for title, (header, _, _) in sheets.items() if header.known == most]
    if most and len(best) > 1:
        raise InputError(
            f"{source}: the sheets {best[0]!r} and {best[1]!r} both hold a table of posts. "
            "Put the rows on one sheet, or save each sheet as a file."
        )
    if len(sheets) > 1:
        logger.info(f"{source}: reading the sheet {best[0]!r} alone.")
    return sheets[best[0]]


def _rows(sheet: Any, data: bytes) -> Iterator[list[str]]:
    """Yield cells as they are shown. A formula with no result is a post that begins with `=`."""
    results = None
    for number, row in enumerate(sheet.rows, 1):
        if results is None and any(cell.data_type == "f" for cell in row):
            results = _open(data, values=True)[sheet.title].iter_rows(min_row=number)
        if results is not None:
            row = [
                cell if new.data_type == "e" or (new.data_type, new.value) == ("n", None) else new
                for cell, new in zip(row, next(results), strict=True)
            ]
        yield [_text(cell) for cell in row]


def _text(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "f" and not isinstance(value, str):  # an array formula, or a data table
        value = getattr(value, "text", None)
    if isinstance(value, str):
        return as_cell(unescape(value)) if "_x" in value else value
    if type(value) is int or (type(value) is float and value % 1 == 0 and value < 1e15):
        # An id such as 007 is stored as 7, with the format 000.
        zeros = cell.number_format if set(cell.number_format) == {"0"} else ""
        return str(int(value)).zfill(len(zeros))
    return as_cell(value) if value is None or isinstance(value, bool) else str(value)


def write_spreadsheet(tables: Iterable[pa.Table], stream: IO[bytes], target: str) -> None:
    """Write chunks to one sheet, with every string stored as text and never as a formula."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("table")
    count = 0

    def cell(value: object) -> object:
        if value is None or value != value:
            return None
        # A spreadsheet keeps 15 digits of a number, so a longer integer is stored as text.
        if isinstance(value, float) or (isinstance(value, int) and abs(value) < 1e15):
            return value
        text = _UNSTORABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        # Excel counts in UTF-16, where an emoji is two characters.
        if (length := len(text.encode("utf-16-le")) // 2) > MAX_CELL_LENGTH:
            raise InputError(
                f"{target}, row {count}: a cell has {length:,} characters, and xlsx holds "
                f"{MAX_CELL_LENGTH:,}. Write CSV or Parquet."
            )
        if not text.startswith(("=", "+", "-", "@", "#")):
            return text
        guarded = WriteOnlyCell(sheet, text)
        guarded.data_type, guarded.quotePrefix = "s", True
        return guarded

    try:
        for table in tables:
            if max(count, 1) + len(table) > MAX_ROWS:
                raise InputError(f"{target}: xlsx holds {MAX_ROWS:,} rows. Write CSV or Parquet.")
            rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
            for row in chain([] if count else [table.column_names], rows):
                count += 1
                sheet.append([cell(value) for value in row])
    except BaseException:
        sheet.close()
        raise
    book.save(stream)
