"""Work out how a delimited file is laid out, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from offenseval.data.formats.header import ROWS_SEARCHED, Header, filled, find_header
from offenseval.data.formats.stream import MAX_ROW_BYTES

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))

_SEPARATORS = {"tsv": "\t,;|", "tab": "\t,;|", "csv": ",;\t|"}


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
    """Return the reading of a file's start that finds most known names. None if it is blank."""
    start = data.split(b"\n", 20 * ROWS_SEARCHED)[:-1]
    lines = [line.decode(errors="replace").replace("\r", "") + "\n" for line in start]
    separators = _SEPARATORS.get(kind, "\t,;|")
    if lines and (told := re.fullmatch(r'"?sep=([,;\t|])"?\n', lines[0])):  # a hint for Excel
        separators, lines[0] = told[1], "\n"
    readings = [_reading(lines, separator, known, headless) for separator in separators]

    def merit(dialect: Dialect) -> tuple[int, bool]:
        return dialect.header.known, len(dialect.header.names) > 1 and dialect.agreement > 0.5

    return max(filter(None, readings), key=merit, default=None)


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
