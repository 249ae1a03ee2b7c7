"""Find a table's header, and a delimited file's separator, among the first rows."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from offenseval.data import columns
from offenseval.data.formats.stream import MAX_ROW_BYTES
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)
csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))

ROWS_SEARCHED = 50
MAX_COLUMNS = 16_384  # a spreadsheet's own limit

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """A table's column names ("" where it gives none), and how many rows precede its data."""

    names: tuple[str, ...]
    skip: int
    known: int  # how many of the names are usual or were asked for


def find_header(
    rows: Sequence[Row], known: Collection[str], headless: Sequence[str] = ()
) -> Header | None:
    """Return the header: the row with the most known names that has at most a title above it.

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
            # A later row wins only if the rows below it are as wide.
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


@dataclass(frozen=True)
class Dialect:
    """A file's separator and header, and the first rows as that separator splits them."""

    separator: str
    header: Header
    rows: list[list[str]]
    lines: int  # how many precede the data
    quoted_header: bool
    spaced: bool  # a space follows each separator

    @property
    def agreement(self) -> float:
        """The share of the first rows that are as wide as the header."""
        body = [row for row in self.rows[self.header.skip :] if filled(row)]
        return sum(len(row) == len(self.header.names) for row in body) / len(body) if body else 1


def sniff(
    data: bytes, kind: str, known: Collection[str], headless: Sequence[str] = ()
) -> Dialect | None:
    """Try each separator, and keep the one that finds most known names. None for a blank file."""
    start = data.split(b"\n", 20 * ROWS_SEARCHED)[:-1]
    lines = [line.decode(errors="replace").replace("\r", "") + "\n" for line in start]
    separators = ",;\t|" if kind == "csv" else "\t,;|"
    if lines and (told := re.fullmatch(r'"?sep=([,;\t|])"?\n', lines[0])):  # a hint for Excel
        separators, lines[0] = told[1], "\n"
    readings = [_reading(lines, separator, known, headless) for separator in separators]

    def rank(dialect: Dialect) -> tuple[int, bool]:
        return dialect.header.known, len(dialect.header.names) > 1 and dialect.agreement > 0.5

    return max(filter(None, readings), key=rank, default=None)


def _reading(
    lines: list[str], separator: str, known: Collection[str], headless: Sequence[str]
) -> Dialect | None:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = [], [0]
    for row in islice(reader, ROWS_SEARCHED):
        rows.append(row)
        ends.append(reader.line_num)
    header = find_header(rows, known, headless)
    if header is None:
        return None
    line = "".join(lines[ends[max(header.skip - 1, 0)] : ends[header.skip]])
    spaced = separator != "\t" and 0 < line.count(separator + " ") == line.count(separator)
    quoted = any(f'"{name}"' in line for name in header.names if name)
    return Dialect(separator, _widen(header, rows), rows, ends[header.skip], quoted, spaced)


def _widen(header: Header, rows: list[list[str]]) -> Header:
    """Match the header to rows that have more, or fewer, bare separators at their end."""
    body = [row for row in rows[header.skip :] if filled(row)]
    if not body or len(header.names) == 1:
        return header
    width = Counter(map(len, body)).most_common(1)[0][0]
    if any(header.names[width:]) or any(filled(row[len(header.names) :]) for row in body):
        return header
    return Header((header.names + ("",) * width)[:width], header.skip, header.known)
