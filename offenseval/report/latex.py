"""Tables as LaTeX, laid out to fit one column of a two-column paper.

Long text, such as a post, goes below its row. If the rest is too wide, the layout tightens step by
step: intervals go below their figures, leading columns that repeat become subheadings, the rows'
names wrap, and the columns that still do not fit go on in a further tabular.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise, takewhile
from textwrap import wrap

import pandas as pd

from offenseval.report.latex_text import OTHER_SCRIPTS, escaped, plain, width
from offenseval.report.markup import columns, headings

COLUMN_WIDTH = 216  # points: ACL's column has 219
MOST_CHARACTERS = 1_000  # of a cell, since a row cannot run over to the next page
_GAP = 6  # points between two columns
_LONG_TEXT = 90  # points: wider text goes below its row
_NAMES_LEAST = 70  # points, of a first column that wraps
_HEADING_LETTERS = 10  # of a line in a tight layout
_MOST_LINES = 45  # of one tabular. `longtable` would run over pages, but not in two columns

# Fonts differ, so a tabular that is still a little too wide is scaled.
_PLACE = (
    r"\noindent\ifdim\wd0>1.0001\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi\par"
)

Cell = tuple[str, ...]  # its lines


@dataclass(frozen=True)
class _Column:
    name: str
    heading: Cell
    cells: list[Cell]
    numeric: bool
    room: float | None = None  # the width at which it wraps, if it does

    @cached_property
    def width(self) -> float:
        lines = {line for cell in (self.heading, *self.cells) for line in cell}
        return self.room or max(map(width, lines), default=0)

    def height(self, row: int) -> int:
        cell = self.cells[row]
        return math.ceil(1.1 * width(cell[0]) / self.room) if self.room else len(cell)

    def typeset(self, cell: Cell, align: str = "t") -> str:
        if self.room:
            return _paragraph(" ".join(cell), f"{self.room:.0f}pt", self.room, align)
        lines = r"\\".join(map(escaped, cell))
        if len(cell) < 2:
            return lines
        return rf"\begin{{tabular}}[{align}]{{@{{}}{self.side}@{{}}}}{lines}\end{{tabular}}"

    @property
    def side(self) -> str:
        return "r" if self.numeric else "l"


def to_latex(frame: pd.DataFrame) -> str:
    """Return a frame as one booktabs tabular, or as several if it is too wide or too long."""
    found = columns(frame)
    table = [
        _Column(column.name, (plain(heading),), list(map(_cell, column.cells)), column.numeric)
        for column, heading in zip(found, headings(found), strict=True)
    ]
    # The first column that does not repeat names the rows.
    names = 1 + len(list(takewhile(_repeats, (table[:n] for n in range(1, len(table) - 1)))))
    below = [column for column in table[names:] if not column.numeric and _is_long(column)]
    table = [column for column in table if all(column is not other for other in below)]
    groups: list[_Column] = []
    if _width(table) > COLUMN_WIDTH:
        table = list(map(_with_narrow_heading, _with_intervals_below(table)))
    while _width(table) > COLUMN_WIDTH and len(groups) < names - 1:
        groups.append(table.pop(0))
    lines = [
        line
        for number, part in enumerate(_parts(table, groups) if table else ())
        for line in _tabulars(part, groups, [] if number else below, len(frame))
    ]
    start = [
        r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}.",
        rf"\begingroup\footnotesize\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}",
        *(OTHER_SCRIPTS if any(r"\otherscript{" in line for line in lines) else ()),
    ]
    return "\n".join([*start, *lines[:-1], r"\endgroup", ""])


def _cell(text: str) -> Cell:
    return (plain(text[:MOST_CHARACTERS]) + "…" * (len(text) > MOST_CHARACTERS),)


def _is_long(column: _Column) -> bool:
    return any(width(text) > _LONG_TEXT for (text,) in set(column.cells))


def _width(table: list[_Column]) -> float:
    return sum(column.width + _GAP for column in table) - _GAP


def _rows(table: list[_Column]) -> list[tuple[Cell, ...]]:
    return list(zip(*(column.cells for column in table), strict=True))


def _with_intervals_below(table: list[_Column]) -> list[_Column]:
    """Move each pair of columns `low` and `high` into the cells of the figure before them."""
    kept: list[_Column] = []
    for column in table:
        kept.append(column)
        if len(kept) > 2 and [each.heading for each in kept[-2:]] == [("Low",), ("High",)]:
            high, low, figure = kept.pop(), kept.pop(), kept.pop()
            cells = [
                (*value, f"[{least}, {most}]") if least else value
                for value, (least,), (most,) in zip(
                    figure.cells, low.cells, high.cells, strict=True
                )
            ]
            kept.append(replace(figure, cells=cells, numeric=True))
    return kept


def _with_narrow_heading(column: _Column) -> _Column:
    letters = max([_HEADING_LETTERS, *(len(line) for cell in column.cells for line in cell)])
    lines = wrap(column.heading[0], letters, break_long_words=False, break_on_hyphens=False)
    if any(width(line) > _LONG_TEXT for line in lines):
        lines = wrap(column.heading[0], _HEADING_LETTERS)
    return replace(column, heading=tuple(lines))


def _repeats(leading: list[_Column]) -> bool:
    """Say whether these columns keep their values over runs of rows, as subheadings do."""
    rows = _rows(leading)
    runs = 1 + sum(a != b for a, b in pairwise(rows))
    return not leading[-1].numeric and 2 * runs <= len(rows)


def _parts(table: list[_Column], groups: list[_Column]) -> Iterator[list[_Column]]:
    """Yield runs of columns that fit. Each begins with those that tell the rows apart."""
    first, *rest = table
    narrowest = first if first.width <= _NAMES_LEAST else replace(first, room=_NAMES_LEAST)
    names = [narrowest]
    while len(rest) > 1 and _width([*names, rest[0]]) < 0.55 * COLUMN_WIDTH:
        if len(set(_rows([*groups, *names]))) == len(first.cells):
            break
        names.append(rest.pop(0))
    parts = [list(names)]
    for column in rest:
        if len(parts[-1]) > len(names) and _width([*parts[-1], column]) > COLUMN_WIDTH:
            parts.append(list(names))
        parts[-1].append(column)
    for _, *others in parts:
        room = max(COLUMN_WIDTH - _GAP - _width(others), _NAMES_LEAST)
        yield [first if first.width <= room else replace(first, room=room), *others]


def _tabulars(
    table: list[_Column], groups: list[_Column], below: list[_Column], rows: int
) -> Iterator[str]:
    """Yield the lines of as many tabulars as it takes for each to fit on a page."""

    def across(text: str, style: str = "") -> str:
        box = f"{style}{escaped(text)}"
        if width(text) > 0.9 * COLUMN_WIDTH:
            box = _paragraph(text, r"\linewidth", COLUMN_WIDTH / 2, style=style)
        return rf"\multicolumn{{{len(table)}}}{{@{{}}l@{{}}}}{{{box}}} \\"

    def subheading(row: int) -> str:
        return "; ".join(f"{' '.join(g.heading)}: {g.cells[row][0]}" for g in groups)

    wraps = [replace(column, room=COLUMN_WIDTH) for column in below]
    heights = [
        max(column.height(row) for column in table) + sum(column.height(row) for column in wraps)
        for row in range(rows)
    ]
    for page in _pages(heights):
        yield rf"\sbox0{{\begin{{tabular}}{{@{{}}{''.join(c.side for c in table)}@{{}}}}"
        yield r"\toprule"
        yield " & ".join(column.typeset(column.heading, "b") for column in table) + r" \\"
        yield from (across(column.heading[0]) for column in below)
        for title, run in groupby(page, subheading):
            yield r"\midrule"
            yield from [across(title, r"\itshape ")] if title else ()
            for row in run:
                yield " & ".join(column.typeset(column.cells[row]) for column in table) + r" \\"
                if texts := [text for column in below if (text := column.cells[row][0])]:
                    yield from (*map(across, texts), r"\addlinespace")
        yield from (r"\bottomrule", r"\end{tabular}}", _PLACE, r"\medskip")


def _pages(heights: list[int]) -> Iterator[range]:
    start = lines = 0
    for row, height in enumerate(heights):
        if lines and lines + height > _MOST_LINES:
            yield range(start, row)
            start, lines = row, 0
        lines += height
    yield range(start, len(heights))


def _paragraph(text: str, size: str, room: float, align: str = "t", style: str = "") -> str:
    return rf"\parbox[{align}]{{{size}}}{{\raggedright{style}\strut {escaped(text, room)}\strut}}"
