"""The rows that every format's reader yields, and the removal of those that hold no data."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from offenseval.data.formats.stream import place

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chunk:
    """Rows of strings, and the line or row number at which each begins."""

    table: pa.Table
    lines: NDArray[np.int64]
    nested: Mapping[str, int] = field(default_factory=dict)  # a column's first object or list

    @classmethod
    def of(cls, rows: Mapping[int, Sequence[str | None]], names: Sequence[str]) -> "Chunk":
        """Make a chunk of rows, by line number, that each have a cell for every name."""
        cells = ([row[at] for row in rows.values()] for at in range(len(names)))
        arrays = [pa.array(column, pa.large_string()) for column in cells]
        return cls(pa.table(arrays, names=list(names)), np.fromiter(rows, np.int64))


def data_rows(chunks: Iterable[Chunk], source: str) -> Iterator[Chunk]:
    """Drop empty rows and repeats of the header, and say so at the end.

    In a single column, an empty row is a null, and "" is a blank post.
    """
    dropped: dict[str, tuple[int, int]] = {}
    for chunk in chunks:
        table, alone = chunk.table, chunk.table.num_columns == 1
        empty = np.asarray(table[0].is_null()) if alone else np.ones(len(table), bool)
        repeat = np.full(len(table), not alone)
        for name, cells in zip(table.column_names, table.columns, strict=True):
            if empty.any() and not alone:
                empty &= np.asarray(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)))
            if repeat.any():
                repeat &= np.asarray(pc.is_in(cells, pa.array([name, "\ufeff" + name])))
        for what, rows in (("empty row(s)", empty), ("repeat(s) of the header", repeat)):
            if rows.any():
                total, first = dropped.get(what, (0, chunk.lines[rows][0]))
                dropped[what] = (total + int(rows.sum()), first)
        kept = ~(empty | repeat)
        yield chunk if kept.all() else Chunk(table.filter(kept), chunk.lines[kept])
    for what, (total, first) in dropped.items():
        logger.info(f"{place(source, first)}: passed over {total:,} {what} in all.")
