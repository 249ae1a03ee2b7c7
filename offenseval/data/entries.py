"""Read a list of words and phrases, for `--allow` and `--deny`."""

import re
from pathlib import Path

from offenseval.data import columns
from offenseval.data.formats.stream import blocks, ending, split_lines, unpacked
from offenseval.data.layout import refuse_other_formats
from offenseval_features.exceptions import InputError

_NAMES = ("word", "words", "term", "terms", "phrase", "phrases", "entry", "text")
_TABLES = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")


def read_entries(path: Path | str) -> list[str]:
    """Return the entries of a table's column of words, or of a text file.

    Line ends, commas and semicolons separate entries. A line that starts with `# ` is a comment.
    """
    if ending(path) in _TABLES:
        cells = _column(path)
    else:
        with unpacked(Path(path)) as (stream, _):
            refuse_other_formats(stream.peek(4096), str(path))
            parts = (split_lines(block, str(path)) for block in blocks(stream, str(path)))
            cells = [
                line for lines in parts for line in lines if not re.match(r"\s*#+(\s|$)", line)
            ]
    return [entry.strip() for cell in cells for entry in re.split("[,;]", cell) if entry.strip()]


def _column(path: Path | str) -> list[str]:
    from offenseval.data.tables import read_table

    table = read_table(path, names=_NAMES, headless=("word",))
    name = columns.find(table.columns, _NAMES, path)
    if name is not None:
        return table[name].tolist()
    if len(table.columns) == 1:  # its first entry was taken for a header
        return [table.columns[0], *table.iloc[:, 0]]
    raise InputError(
        f"{path}: found no column called word. Give one entry a line, or add a header."
    )
