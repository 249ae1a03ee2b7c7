"""Find a table's header among its first rows, and clear the rows that hold no data."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from offenseval.data import columns
from offenseval.data.formats.stream import place
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

ROWS_SEARCHED = 50
MAX_COLUMNS = 16_384  # a spreadsheet's own limit

Row = Sequence[str]


@dataclass(frozen=True)
class Chunk:
    """Rows of strings, and the line or row number at which each begins."""

    table: pa.Table
    lines: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Sequence[Row], lines: Sequence[int], names: Sequence[str]) -> "Chunk":
        """Make a chunk of rows that each have a cell for every name."""
        arrays = [
            pa.array([row[at] for row in rows], pa.large_string()) for at in range(len(names))
        ]
        return cls(pa.table(arrays, names=list(names)), np.array(lines, np.int64))


@dataclass(frozen=True)
class Header:
    """A table's column names ("" where it gives none), and how many rows precede its data."""

    names: tuple[str, ...]
    skip: int
    known: int  # how many of the names are usual or were asked for


def find_header(
    rows: Sequence[Row], known: Collection[str], headless: Sequence[str] = ()
) -> Header | None:
    """Return the header: the row with most known names, where only a title stands above it.

    With no known name, a table as wide as `headless` has no header and takes those names.
    Returns None if every row is empty.
    """
    widths = [filled(row) for row in rows]
    if not any(widths):
        return None
    best: tuple[int, int, int] | None = None
    for at, row in enumerate(rows):
        if not _only_a_title_above(widths, at, len(row)):  # even if every name were known
            continue
        count = sum(columns.key(_name(cell, known)) in known for cell in row if len(cell) < 200)
        if count < 2 and headless and re.search(r"\d", "".join(row)):
            continue
        if count and _only_a_title_above(widths, at, count):
            # A later row wins only if the table goes on at its width.
            below = [len(other) for other in rows[at + 1 :] if filled(other)]
            fits = 2 * sum(width >= widths[at] for width in below) > len(below)
            if best is None or ((count, widths[at]) > best[:2] and (fits or count > 1)):
                best = (count, widths[at], at)
    if best is None:
        first = next(at for at, width in enumerate(widths) if width >= min(max(widths), 2))
        if headless and len(rows[first]) >= widths[first] == len(headless):
            given = iter(headless)
            return Header(tuple(next(given) if c.strip() else "" for c in rows[first]), first, 0)
        best = (0, widths[first], first)
    return Header(tuple(_name(cell, known) for cell in rows[best[2]]), best[2] + 1, best[0])


def filled(row: Row) -> int:
    """Count the cells that hold something."""
    return sum(map(bool, map(str.strip, row)))


def _only_a_title_above(widths: list[int], at: int, known: int) -> bool:
    narrower = all(width < widths[at] for width in widths[:at])
    return narrower or (at <= 20 and (widths[at - 1] == 0 or known > 1))


def _name(cell: str, known: Collection[str]) -> str:
    if "  " not in cell:
        return cell.strip()
    # The Danish test file's header has a stray name, after spaces, for a column that it lacks.
    parts = re.split(r" {2,}", cell.strip())
    stray = columns.key(cell) not in known and all(columns.key(part) in known for part in parts)
    return parts[0] if stray else cell.strip()


def check_header(header: Header, rows: Sequence[Row], source: str) -> None:
    """Refuse a table past the limit on columns, and note the text that stands above it."""
    if len(header.names) > MAX_COLUMNS:
        raise InputError(
            f"{source} has {len(header.names):,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check that it has a post a row."
        )
    above = [row for row in rows[: max(header.skip - 1, 0)] if filled(row)]
    if above:
        start = " ".join(above[0]).strip()[:40]
        logger.info(f"{source}: passed over {len(above)} row(s) above the header: {start!r}.")


class Clearer:
    """Drop empty rows and repeats of the header, and say so at the end."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._dropped: dict[str, tuple[int, int]] = {}

    def clear(self, chunk: Chunk) -> Chunk:
        """Return a chunk's rows of data. In a single column, a blank cell is a blank post."""
        table = chunk.table
        if table.num_columns < 2:
            return chunk
        empty, repeat = np.ones(len(table), bool), np.ones(len(table), bool)
        for name, cells in zip(table.column_names, table.columns, strict=True):
            if empty.any():
                empty &= np.asarray(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)))
            if repeat.any():
                repeat &= np.asarray(pc.is_in(cells, pa.array([name, "\ufeff" + name])))
        if not (empty.any() or repeat.any()):
            return chunk
        self.count("empty row(s)", chunk.lines[empty].tolist())
        self.count("repeat(s) of the header", chunk.lines[repeat].tolist())
        return Chunk(table.filter(~(empty | repeat)), chunk.lines[~(empty | repeat)])

    def count(self, what: str, lines: Sequence[int]) -> None:
        """Record rows that were passed over."""
        if lines:
            total, first = self._dropped.get(what, (0, lines[0]))
            self._dropped[what] = (total + len(lines), first)

    def report(self) -> None:
        """Note what was passed over."""
        for what, (total, first) in self._dropped.items():
            logger.info(f"{place(self._source, first)}: passed over {total:,} {what} in all.")
