"""Write tables whole or not at all, and never over an input."""

import gzip
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from offenseval.data.formats import text
from offenseval.data.formats.stream import COMPRESSED, ending
from offenseval_features.exceptions import InputError
from offenseval_features.storage import atomic

if TYPE_CHECKING:
    import pandas as pd

FORMS = (*text.FORMS, "parquet", "xlsx")

Inputs = Iterable[Path | str | None]


def check_output(path: Path | str, inputs: Inputs = ()) -> None:
    """Refuse an output that is one of `inputs` or cannot be written. Call it before long work."""
    path = Path(path)
    folder = path.resolve().parent
    if not folder.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}. Create it first.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Choose another name for the output.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"{path} may not be written. Choose another place for the output.")
    for source in filter(None, inputs):
        with suppress(OSError):  # either may not exist
            status = os.fstat(sys.stdin.fileno()) if str(source) == "-" else Path(source).stat()
            if os.path.samestat(path.stat(), status):
                raise InputError(f"{path} is also an input. Choose another name for the output.")


def form_of(path: Path | str, default: str | None = None) -> str:
    """Return the format that a path's ending names, or else `default`."""
    if (packed := re.search(COMPRESSED, str(path).lower())) and packed[1] != "gz":
        raise InputError(f"{path}: only gzip is written. End the name in .gz to compress it.")
    form = {"ndjson": "jsonl", "tab": "tsv"}.get(ending(path), ending(path))
    if form in FORMS:
        return form
    if default in FORMS:
        return default
    raise InputError(f"{path}: end the name in one of .{', .'.join(FORMS)}, to give its format.")


def write_table(
    frames: "pd.DataFrame | Iterable[pd.DataFrame | text.Columns]",
    path: Path | str,
    inputs: Inputs = (),
    form: str | None = None,
) -> None:
    """Write a frame, or its chunks, in the format that the path's ending names, else in `form`.

    A name that ends in `.gz` is compressed. Posts stay text in a spreadsheet, and `read_table`
    gives them back exactly.
    """
    path = Path(path)
    form = form_of(path, form)
    check_output(path, inputs)
    chunks = as_chunks(frames)
    with atomic(path.resolve()) as partial, ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(partial.open("wb"))
        if path.suffix.lower() == ".gz":
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 4, stream, 0)))
        if form in text.FORMS:
            stream.writelines(text.encode(chunks, form))
            return
        import pyarrow as pa

        tables = (pa.table(dict(chunk)) for chunk in chunks)
        if form == "parquet":
            from offenseval.data.formats.parquet import write_parquet

            write_parquet(tables, stream)
        else:
            from offenseval.data.formats.spreadsheet import write_spreadsheet

            write_spreadsheet(tables, stream, str(path))


def as_chunks(frames: Any, size: int = 50_000) -> Iterator[text.Columns]:
    """Yield the columns of a frame, or of each of several, a slice at a time."""
    for frame in [frames] if hasattr(frames, "iloc") else frames:
        if isinstance(frame, Mapping):
            yield frame
            continue
        for start in range(0, max(len(frame), 1), size):
            part = frame.iloc[start : start + size]
            yield {str(name): _arrow(column) for name, column in part.items()}


def _arrow(column: "pd.Series[Any]") -> Any:
    import pyarrow as pa

    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # values of several types, or very long integers
        return pa.array(column.astype("str"), from_pandas=True)
