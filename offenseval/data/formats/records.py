"""Read JSON and JSON Lines."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from offenseval.data.formats.cells import json_cell
from offenseval.data.formats.header import MAX_COLUMNS, Chunk
from offenseval.data.formats.stream import Block, decode, place, split_lines
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

MAX_JSON_BYTES = 500_000_000  # one JSON value is parsed whole; JSON Lines has no limit
_RECORDS_AT_ONCE = 50_000


def read_json(blocks: Iterable[Block], source: str, kind: str) -> Iterator[Chunk]:
    """Yield the records of a file of either kind, whichever its name says."""
    blocks = iter(blocks)
    first = next(blocks)
    line, _, more = first.data.strip().partition(b"\n")
    one_a_line = not line.startswith(b"[") if kind != "json" else bool(more) and _is_json(line)
    if one_a_line and line != b"{":
        for block in chain([first], blocks):
            yield _lines(block, source)
        return
    parts, size = [], 0
    for block in chain([first], blocks):
        parts.append(decode(block, source))
        if (size := size + len(block.data)) > MAX_JSON_BYTES:
            raise InputError(
                f"{source} passes the limit of {MAX_JSON_BYTES:,} bytes for JSON, which is read "
                "whole. Save it as JSON Lines, CSV or Parquet."
            )
    records = _records(_parse("".join(parts), source, 1), source)
    del parts
    for start in range(0, len(records), _RECORDS_AT_ONCE):
        part = records[start : start + _RECORDS_AT_ONCE]
        yield _chunk(part, range(start + 1, start + len(part) + 1), source)


def looks_like_json(data: bytes) -> bool:
    """Say whether a file with no telling name begins as records of JSON do."""
    return b"".join(data[:200].split()).startswith((b'{"', b'[{"'))


def strings(values: Sequence[Any]) -> pa.Array:
    """Return Python values as cells: null and NaN are blank, and nested values are JSON."""
    try:
        return pa.array(values, pa.large_string()).fill_null("")
    except (pa.ArrowException, UnicodeError, OverflowError):
        return pa.array([_cell(value) for value in values], pa.large_string())


def _cell(value: Any) -> str:
    if isinstance(value, str):
        # An export that cut a post in the middle of an emoji leaves half a surrogate pair.
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if type(value) is int:
        return str(value)
    return "" if value is None or value != value else json_cell(value)


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parse(text: str, source: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {line + error.lineno - 1}: this is not JSON ({error.msg}, at "
            f"character {error.colno}). Correct it, or export the file again."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{source}, line {line}: the JSON is nested too deeply, or a number is too long."
        ) from error


def _lines(block: Block, source: str) -> Chunk:
    lines = split_lines(block, source)
    numbers = [number for number, line in enumerate(lines, block.line) if line.strip()]
    lines = [lines[number - block.line] for number in numbers]
    try:
        records = json.loads(f"[{','.join(lines)}]")
    except (ValueError, RecursionError):
        records = []
    if len(records) != len(lines):
        records = [_parse(line, source, at) for line, at in zip(lines, numbers, strict=True)]
    return _chunk(records, numbers, source)


def _records(value: Any, source: str) -> list[Any]:
    """Return the records of a list, of an object that wraps one, or of an object of columns."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and value:
        parts = list(value.values())
        if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
            names = list(map(str, value["columns"]))
            if all(isinstance(row, list) and len(row) == len(names) for row in value["data"]):
                return [dict(zip(names, row, strict=True)) for row in value["data"]]
        lists = [part for part in parts if isinstance(part, list) and part]
        wrapped = [part for part in lists if isinstance(part[0], dict)]
        if len(wrapped) == 1 and not isinstance(value.get("text"), str):
            return wrapped[0]
        if not wrapped and len(lists) == len(parts) and len(set(map(len, lists))) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
            return [{name: value[name][row] for name in value} for row in parts[0]]
        if not wrapped or "text" in value:
            return [value]
    raise InputError(f'{source}: found no single list of posts. Write [{{"text": "…"}}, …].')


def _chunk(records: list[Any], numbers: Sequence[int], source: str) -> Chunk:
    if set(map(type, records)) - {dict}:
        for number, record in zip(numbers, records, strict=True):
            if not (record is None or isinstance(record, dict | str)):
                raise InputError(
                    f"{place(source, number)}: expected an object or a string, and found "
                    f'{json_cell(record)[:40]}. Write each post as {{"text": "…"}}.'
                )
        records = [record if isinstance(record, dict) else {"text": record} for record in records]
    names = list(dict.fromkeys(chain.from_iterable(records)))
    if len(names) > MAX_COLUMNS or len(names) * len(records) > 100 * sum(map(len, records)) + 1e6:
        raise InputError(f"{source}: its records share too few keys to form a table.")
    arrays = [strings([record.get(name) for record in records]) for name in names]
    table = pa.table(arrays, names=[_cell(name).strip() for name in names])
    return Chunk(table, np.array(numbers, np.int64))
