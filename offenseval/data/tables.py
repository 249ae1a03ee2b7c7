"""Read any table as strings."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from offenseval.data import columns


def iter_table(
    path: Path | str, *, names: Iterable[str] = (), headless: Sequence[str] = ()
) -> Iterator[pd.DataFrame]:
    """Yield a file's rows in chunks of strings, indexed by line number."""
    path = Path(path)
    if path.suffix == ".gz":
        yield pd.read_csv(path, dtype=str, na_filter=False)
        return
    text = path.read_text("utf-8-sig")
    lines = [line + "\n" for line in text.rstrip("\n").split("\n")]
    separator = "\t" if "\t" in lines[0] else ","
    try:
        rows = list(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error:
        rows = [line[:-1].split(separator) for line in lines]
    if headless and not columns.USUAL & set(map(columns.key, rows[0])):
        yield pd.DataFrame(rows, range(1, len(rows) + 1), list(headless), dtype=str)
    else:
        header = [name.split("  ")[0] for name in rows[0]]
        yield pd.DataFrame(rows[1:], range(2, len(rows) + 1), header, dtype=str).fillna("")


def read_table(
    path: Path | str, *, names: Iterable[str] = (), headless: Sequence[str] = ()
) -> pd.DataFrame:
    """Return a whole file as strings, indexed by line number."""
    return pd.concat(iter_table(path, names=names, headless=headless))
