"""Read JSON and JSON Lines. The fields of nested objects get dotted names, such as `data.text`."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from offenseval.data import columns
from offenseval.data.formats.cells import json_cell
from offenseval.data.formats.header import MAX_COLUMNS
from offenseval.data.formats.rows import Chunk
from offenseval.data.formats.stream import MAX_JSON_BYTES, Block, decode, place, split_lines
from offenseval_features.exceptions import InputError

Names = Sequence[str]  # the columns that the user named

_RECORDS_AT_ONCE = 50_000
_MAX_DEPTH = 12


def read_json(blocks: Iterable[Block], source: str, kind: str, asked: Names) -> Iterator[Chunk]:
    """Yield the records of a file of either kind, whichever its name says."""
    blocks = iter(blocks)
    first = next(blocks)
    whole = kind == "json" or re.match(rb"\s*(\[|\{\s*\n)", first.data)
    if not whole or re.match(rb'\s*(\{.*\}|".*")\s*\n\s*[{"]', first.data):  # a record a line
        for block in chain([first], blocks):
            yield as_chunk(*_lines(block, source), source, asked)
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
        yield as_chunk(part, range(start + 1, start + len(part) + 1), source, asked)


def as_cell(value: Any) -> str:
    """Return a value as a cell: null and NaN are blank, and an object or a list is JSON."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str):
        # An export that cut a post in the middle of an emoji leaves half a surrogate pair.
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return "" if value is None or value != value else json_cell(value)


def _parse(text: str, source: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {line + error.lineno - 1}: this is not JSON ({error.msg}, at "
            f"character {error.colno}). Correct it, or export the file again."
        ) from error
    except (ValueError, RecursionError) as error:
        fault = "the JSON is nested too deeply, or a number is too long"
        raise InputError(f"{source}, line {line}: {fault}.") from error


def _lines(block: Block, source: str) -> tuple[list[Any], list[int]]:
    lines = split_lines(block, source)
    numbers = [number for number, line in enumerate(lines, block.line) if line.strip()]
    lines = [lines[number - block.line] for number in numbers]
    try:
        records = json.loads(f"[{','.join(lines)}]")
    except (ValueError, RecursionError):
        records = []
    if len(records) != len(lines):
        records = [_parse(line, source, at) for line, at in zip(lines, numbers, strict=True)]
    return records, numbers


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
        wrapped = _record_lists(value)
        if not wrapped and not columns.matching(value, columns.TEXT):  # Reddit wraps it twice
            wrapped = [found for part in parts for found in _record_lists(part)]
        if len(wrapped) == 1 and not isinstance(value.get("text"), str):
            return wrapped[0]
        if not wrapped and len(lists) == len(parts) and len(set(map(len, lists))) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
            return [{name: value[name][row] for name in value} for row in parts[0]]
        if not wrapped or "text" in value:
            return [value]
    raise InputError(f'{source}: found no single list of posts. Write [{{"text": "…"}}, …].')


def _record_lists(value: Any) -> list[list[Any]]:
    parts = value.values() if isinstance(value, dict) else ()
    return [part for part in parts if isinstance(part, list) and part and type(part[0]) is dict]


def as_chunk(records: list[Any], numbers: Sequence[int], source: str, asked: Names) -> Chunk:
    """Return records as rows of strings."""
    if set(map(type, records)) - {dict}:
        for number, record in zip(numbers, records, strict=True):
            if not (record is None or isinstance(record, dict | str)):
                raise InputError(
                    f"{place(source, number)}: expected an object or a string, and found "
                    f'{json_cell(record)[:40]}. Write each post as {{"text": "…"}}.'
                )
        records = [record if isinstance(record, dict) else {"text": record} for record in records]
    arrays, names, nested = [], [], {}
    for name, values in _fields(records, "", source, asked):
        names.append(name)
        try:
            arrays.append(pa.array(values, pa.large_string()).fill_null(""))
        except (pa.ArrowException, UnicodeError, OverflowError):
            values = list(map(_unformatted, values)) if name == "text" else values
            arrays.append(pa.array(map(as_cell, values), pa.large_string()))
            if rows := [at for at, value in enumerate(values) if isinstance(value, dict | list)]:
                nested[name] = numbers[rows[0]]
    return Chunk(pa.table(arrays, names=names), np.array(numbers, np.int64), nested)


def _fields(records: list[Any], path: str, source: str, asked: Names) -> Iterator[tuple[str, Any]]:
    """Yield each field's name and values, then its own fields if it may hold what is wanted."""
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    if len(keys) > MAX_COLUMNS or len(keys) * len(records) > 100 * sum(map(len, records)) + 1e6:
        raise InputError(f"{source}: its records share too few keys to form a table.")
    for key in keys:
        name, values = path + as_cell(key).strip(), [record.get(key) for record in records]
        yield name, values
        named = any(other.casefold().startswith(f"{name}.".casefold()) for other in asked)
        if named:  # a list's items are named by number, from 0
            values = [dict(enumerate(v)) if isinstance(v, list) else v for v in values]
        opened = named or (
            columns.key(str(key)) in columns.WRAPPERS and path.count(".") < _MAX_DEPTH
        )
        if opened and all(value is None or isinstance(value, dict) for value in values):
            yield from _fields([value or {} for value in values], f"{name}.", source, asked)


def _unformatted(value: Any) -> Any:
    """Join the pieces in which Telegram exports a message with a link or bold type."""
    if not isinstance(value, list) or not any(isinstance(piece, dict) for piece in value):
        return value
    pieces: list[Any] = [p.get("text") if isinstance(p, dict) and "type" in p else p for p in value]
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else value
