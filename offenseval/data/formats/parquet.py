"""Read and write Parquet, a batch at a time."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from offenseval.data.formats.records import Names, as_chunk
from offenseval.data.formats.rows import Chunk
from offenseval.data.formats.stream import BLOCK_BYTES
from offenseval_features.exceptions import InputError


def read_parquet(stream: IO[bytes], source: str, asked: Names, used: Names) -> Iterator[Chunk]:
    """Yield a first batch with every column. Later batches have only those in `used`, if any."""
    try:
        # By default Arrow reads ahead by whole row groups, which may each be the whole file.
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        size = _batch_size(file)
        batches = file.iter_batches(size, use_threads=False)
        first = next(batches, file.schema_arrow.empty_table())
        yield _chunk(first, 0, source, asked)
        needed = {name.strip().split(".")[0] for name in used or first.column_names}
        wanted = [name for name in first.column_names if name.strip().split(".")[0] in needed]
        done = len(first)
        if wanted != first.column_names and done < file.metadata.num_rows:
            batches, done = file.iter_batches(size, columns=wanted, use_threads=False), 0
        for batch in batches:
            if done + len(batch) > (start := max(done, len(first))):
                yield _chunk(batch.slice(start - done), start, source, asked)
            done += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} cannot be read as Parquet ({error}). Get it again.") from error


def write_parquet(tables: Iterator[pa.Table], stream: IO[bytes]) -> None:
    """Write chunks that share their columns."""
    first = next(tables, pa.table({}))
    # A column that begins with nulls alone is one of strings.
    fields = [f.with_type(pa.large_string()) if f.type == pa.null() else f for f in first.schema]
    coded = [field.name for field in fields if pa.types.is_dictionary(field.type)]
    schema = pa.schema(fields)
    with pq.ParquetWriter(stream, schema, use_dictionary=coded, store_schema=False) as out:
        for table in chain([first], tables):
            out.write_table(table.cast(schema))


def _batch_size(file: pq.ParquetFile) -> int:
    groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    widest = max((group.total_byte_size / max(group.num_rows, 1) for group in groups), default=1)
    return int(np.clip(BLOCK_BYTES / max(widest, 1), 16, 16_384))


def _chunk(batch: pa.RecordBatch, done: int, source: str, asked: Names) -> Chunk:
    """Return a batch as strings. Structs and lists are read as those of JSON are."""
    lines = range(done + 1, done + len(batch) + 1)
    cells: dict[str, pa.Array] = {}
    nested: dict[str, int] = {}
    for name, values in zip(batch.column_names, batch.columns, strict=True):
        try:
            cells[name.strip()] = _strings(values)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            part = as_chunk([{name: value} for value in values.to_pylist()], lines, source, asked)
            cells |= zip(part.table.column_names, part.table.columns, strict=True)
            nested |= part.nested
    return Chunk(pa.table(cells), np.arange(lines.start, lines.stop), nested)


def _strings(values: pa.Array) -> pa.Array:
    cells = values.cast(pa.large_string())
    if pa.types.is_floating(values.type):
        # Arrow writes the id 12345678901.0 as 1.2345678901e+10. Past the limit, digits are lost.
        numbers, limit = values.cast(pa.float64()), 2 ** (53 if values.type.bit_width == 64 else 24)
        exact = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), limit))
        whole = pc.if_else(exact, numbers, None).cast(pa.int64()).cast(cells.type)
        cells = pc.if_else(pc.is_nan(numbers), None, pc.coalesce(whole, cells))
    return cells.fill_null("")
