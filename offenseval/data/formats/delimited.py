"""Read CSV and TSV, quoted or raw.

Arrow parses each block that is well formed. Any other goes line by line through the `csv` module,
which repairs a row that has one possible reading, and refuses any other with its line number.
"""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from offenseval.data.formats.cells import GUARDED
from offenseval.data.formats.header import Dialect, check_header, filled
from offenseval.data.formats.rows import Chunk
from offenseval.data.formats.stream import (
    MAX_ROW_BYTES,
    Block,
    count,
    decode,
    split_lines,
    too_long,
)
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

_NO_SEPARATOR = "\x1f"  # both parsers want one, and a single column has none
_QUOTED = '"(?:[^"]|"")*"'


def read_delimited(
    blocks: Iterable[Block], dialect: Dialect, source: str, marked: bool
) -> Iterator[Chunk]:
    """Yield the rows below the header. A `marked` file is our own, with guarded formulas."""
    check_header(dialect.header, dialect.rows, source)
    parser, rest = _Parser(dialect, source), Block(b"", 1 + dialect.lines)
    for block, following in pairwise(chain(blocks, [None])):
        assert block is not None
        data = block.data.split(b"\n", dialect.lines)[-1] if block.line == 1 else block.data
        chunk, rest = parser.parse(Block(rest.data + data, rest.line), final=following is None)
        if len(rest.data) > MAX_ROW_BYTES:
            raise too_long(source, rest.line)
        yield Chunk(_unguard(chunk.table), chunk.lines) if marked else chunk


def _unguard(table: pa.Table) -> pa.Table:
    """Remove the apostrophes that `csv_cell` put before formulas."""
    arrays = [pc.replace_substring_regex(cells, GUARDED, r"\1") for cells in table.columns]
    return pa.table(arrays, names=[re.sub(GUARDED, r"\1", name) for name in table.column_names])


class _Parser:
    def __init__(self, dialect: Dialect, source: str) -> None:
        self.source, self.names, self.spaced = source, dialect.header.names, dialect.spaced
        self.width = len(self.names)
        self.separator = dialect.separator if self.width > 1 else _NO_SEPARATOR
        self.tabbed = dialect.separator == "\t"
        # Only TSV is ever raw. None until the file has shown which it is.
        self.quoted = True if dialect.quoted_header or not self.tabbed else None
        separator = f"\\x{ord(self.separator):02x}"
        field = f'(?:{_QUOTED}|[^"\\r\\n{separator}]*)'
        self.row = f"{field}(?:{separator}{field})*\\r?"
        self.open_row = f'(?:{field}{separator})*"(?:[^"]|"")*'

    def parse(self, block: Block, final: bool) -> tuple[Chunk, Block]:
        """Return a block's rows, and the start of a row that goes on in the next block."""
        if self.quoted is None and b'"' in block.data:
            unquote = self._learn_quoting(block, final)
        else:
            unquote = bool(self.quoted) and b'"' in block.data
        if not unquote:
            chunk = self._arrow(block, quotes=False) or self._raw(block)
            return chunk, Block(b"", block.line + count(block.data, "\n"))
        if self.quoted and self._well_formed(block.data, final):
            end = _last_row_end(block.data)
            rows = Block(block.data[:end], block.line)
            if found := self._arrow(rows, quotes=True):
                return found, Block(block.data[end:], block.line + count(rows.data, "\n"))
        return self._line_by_line(block, final)

    def _well_formed(self, data: bytes, final: bool) -> bool:
        pattern = f"^(?:{self.row}\\n)*" + ("$" if final else f"(?:{self.open_row})?$")
        return bool(pc.match_substring_regex(pa.scalar(data, pa.large_binary()), pattern).as_py())

    def _learn_quoting(self, block: Block, final: bool) -> bool:
        """Say whether the quotes in a block of TSV are a CSV writer's or part of the posts."""
        lines = pa.array([line for line in block.data.split(b"\n") if b'"' in line], pa.binary())
        whole = pc.match_substring_regex(lines, f"^{self.row}$")
        stray = len(lines) - whole.true_count
        inner = '(?:^|\\t)"(?:[^"]+""|""[^"])'
        doubled = pc.match_substring_regex(lines.filter(whole), inner).true_count
        well_formed = self._well_formed(block.data, final)
        if doubled and well_formed:
            self.quoted = True
        elif doubled > stray or not self._lines_are_rows(block):
            return True
        elif stray and well_formed and self.width == 1:
            raise InputError(
                f"{self.source} has one column and quotes that span lines, so its rows are in "
                "doubt. End its name in .csv if those are posts of several lines, or in .txt "
                "if each line is a post."
            )
        elif stray:
            self.quoted = False
        else:
            # CSV writers quote every post, or only those that need it (for Excel, with a comma).
            needless = pc.match_substring_regex(lines, '(?:^|\\t)"[^",;]+"').true_count
            return not needless or len(lines) == block.data.count(b"\n")
        return self.quoted

    def _lines_are_rows(self, block: Block) -> bool:
        if self._arrow(block, quotes=False):
            return True
        return all(
            self._fit(line.split(self.separator)) for line in split_lines(block, self.source)
        )

    def _arrow(self, block: Block, quotes: bool) -> Chunk | None:
        """Parse whole rows with Arrow, or return None if they need the slower parser."""
        data = block.data
        lone_return = not quotes and b"\r" in data and re.search(rb"\r[^\n]", data)
        if not data or self.spaced or lone_return or data.startswith(b"\xef\xbb\xbf"):
            return None
        numbers = [str(at) for at in range(self.width)]
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(data),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=numbers
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char=quotes and '"',
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(numbers, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        if self.width == 1 and pc.any(pc.equal(table[0], "")).as_py():
            return None  # Arrow cannot tell an empty line from a blank post in quotes
        lines = np.arange(block.line, block.line + len(table))
        if quotes and len(table) != count(data, "\n"):
            breaks = sum(pc.count_substring(cells, "\n").to_numpy() for cells in table.columns)
            lines += np.cumsum(breaks) - breaks
            if self.width > (1 if self.tabbed else 2) and self._arrow(block, quotes=False):
                logger.info(
                    f"{self.source}, line {lines[np.argmax(breaks)]}: quotes join several lines "
                    "that look like rows into one post. If they are rows, remove the quotes."
                )
        return Chunk(table.rename_columns(list(self.names)), lines)

    def _raw(self, block: Block) -> Chunk:
        split = re.compile(re.escape(self.separator) + " *" * self.spaced).split
        lines = enumerate(split_lines(block, self.source), block.line)
        return self._chunk({number: split(line) if line else [] for number, line in lines})

    def _line_by_line(self, block: Block, final: bool) -> tuple[Chunk, Block]:
        lines = [line + "\n" for line in decode(block, self.source).split("\n")[:-1]]
        style = csv.reader([], delimiter=self.separator, skipinitialspace=self.spaced, strict=True)
        rows, at = {}, 0
        while at < len(lines):
            reader = csv.reader(map(lines.__getitem__, range(at, len(lines))), style.dialect)
            try:
                row, end = next(reader), at + reader.line_num
                whole = all(lines[n].count("\t") == self.width - 1 for n in (at, end - 1))
                if not self.quoted and end > at + 1 and whole:
                    raise csv.Error("two stray quotes join lines that are whole rows")
            except csv.Error as error:
                if not final and "end of data" in str(error):
                    break
                row, end = self._as_typed(lines[at], block.line + at), at + 1
            rows[block.line + at], at = row, end
        return self._chunk(rows), Block("".join(lines[at:]).encode(), block.line + at)

    def _as_typed(self, line: str, number: int) -> list[str]:
        """Return a row whose quotes are not CSV's, such as `7,"No" he said,NOT`."""
        row = line.rstrip("\r\n").split(self.separator)
        if self._fit(row) is None or (not self.tabbed and any(c.count('"') % 2 for c in row)):
            raise InputError(
                f"{self.source}, line {number}: a quote is opened and not properly closed. Put "
                'the whole post in quotes, and double those inside it ("").'
            )
        return row

    def _fit(self, row: list[str]) -> list[str] | None:
        """Return a row at the header's width, or None if that would need a guess."""
        if len(row) == self.width:
            return row
        if self.width == 1:
            return [self.separator.join(row)]
        if not filled(row):
            return [""] * self.width
        if len(row) < self.width and not any(self.names[len(row) :]):
            return row + [""] * (self.width - len(row))
        if self.tabbed and len(row) > self.width and not filled(row[self.width :]):
            return row[: self.width]
        # An editor turned the tabs into spaces, as in the last row of the Danish training file.
        if self.tabbed and len(row) == 1 and re.match(r"\S*\d\S* {2}", row[0]):
            cells = re.split(r" {2,}", row[0].strip())
            return cells if len(cells) == self.width else None
        return None

    def _chunk(self, rows: dict[int, list[str]]) -> Chunk:
        fitted: dict[int, Sequence[str | None]] = {}
        for number, row in rows.items():
            if (cells := self._fit(row)) is None:
                what = "a tab" if self.tabbed else repr(self.separator)
                raise InputError(
                    f"{self.source}, line {number}: the row has {len(row)} field(s), and the "
                    f"header {self.width}. Give every row each field, and put a post in quotes "
                    f"if it holds {what} or a line break."
                )
            fitted[number] = cells if row or self.width > 1 else [None]
        return Chunk.of(fitted, self.names)


def _last_row_end(data: bytes) -> int:
    """Return where the last whole row of well-formed CSV ends: outside any pair of quotes."""
    end, inside = len(data), count(data, '"') % 2
    while inside:
        start = data.rfind(b"\n", 0, data.rfind(b'"', 0, end)) + 1
        end, inside = start, inside ^ data.count(b'"', start, end) % 2
    return end
