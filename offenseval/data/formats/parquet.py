"""Read and write Parquet, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from offenseval.data.formats.header import Chunk
from offenseval.data.formats.records import strings
from offenseval.data.formats.stream import BLOCK_BYTES
from offenseval_features.exceptions import InputError


def read_parquet(
    stream: IO[bytes], source: str, select: Callable[[list[str]], list[str]]
) -> Iterator[Chunk]:
    """Yield the columns that `select` picks, as strings. The others are never decoded."""
    try:
        # By default Arrow reads ahead by whole row groups, which may each be the whole file.
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        stored = {name.strip(): name for name in file.schema_arrow.names}
        names = select([name.strip() for name in file.schema_arrow.names])
        wanted = [stored[name] for name in names]
        yield Chunk.of([], [], names)
        done = 0
        for batch in file.iter_batches(_batch_size(file), columns=wanted, use_threads=False):
            arrays = [_strings(batch.column(name)) for name in wanted]
            yield Chunk(pa.table(arrays, names=names), np.arange(done, done + len(batch)) + 1)
            done += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} cannot be read as Parquet ({error}). Get it again.") from error


def write_parquet(tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    """Write chunks that share their columns."""
    with ExitStack() as stack:
        writer = None
        for table in tables:
            if writer is None:
                # A column that begins with nulls alone is one of strings.
                fields = [
                    field.with_type(pa.large_string()) if field.type == pa.null() else field
                    for field in table.schema
                ]
                coded = [field.name for field in fields if pa.types.is_dictionary(field.type)]
                writer = stack.enter_context(
                    pq.ParquetWriter(
                        stream, pa.schema(fields), use_dictionary=coded, store_schema=False
                    )
                )
            writer.write_table(table.cast(writer.schema))


def _batch_size(file: pq.ParquetFile) -> int:
    groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    widest = max((group.total_byte_size / max(group.num_rows, 1) for group in groups), default=1)
    return int(np.clip(BLOCK_BYTES / max(widest, 1), 16, 16_384))


def _strings(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    try:
        return values.cast(pa.large_string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return strings([None if value is None else _plain(value) for value in values.to_pylist()])


def _plain(value: object) -> object:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value
