"""Tables as people read them, and as Markdown in which every cell is text."""

import re
from dataclasses import dataclass

import pandas as pd

from offenseval.data.escape import printable

_DECIMALS = 3
# Markup, and what GitHub would turn into a link, a mention, an emoji or mathematics.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$@#:!]|(?<=www)\.", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A column as people read it."""

    name: str
    cells: list[str]
    numeric: bool


def heading(name: str) -> str:
    """Return the name of a column, table or plot as it is printed."""
    words = name.replace("macro_f1", "macro-F1").replace("precision_recall", "precision and recall")
    words = words.replace("_", " ")
    return words[0].upper() + words[1:] if len(words) > 1 else words  # t and p stay small


def columns(frame: pd.DataFrame) -> list[Column]:
    """Round a frame's numbers and spell out its control characters."""
    return [_column(str(name), values) for name, values in frame.infer_objects().items()]


def _column(name: str, values: pd.Series) -> Column:
    present = values.dropna()
    if pd.api.types.is_float_dtype(values):
        exact = (d for d in range(_DECIMALS) if (present - present.round(d)).abs().max() < 1e-9)
        decimals = next(exact, _DECIMALS)
        cells = [_number(value, decimals, name) for value in present]
    elif pd.api.types.is_integer_dtype(values) and name != "id":
        cells = [f"{value:,}" for value in present]
    else:
        cells = [printable(re.sub(r"\r\n?", "\n", str(value))) for value in present]
    filled = iter(cells)
    numeric = pd.api.types.is_any_real_numeric_dtype(values)
    return Column(printable(name), [next(filled) if has else "" for has in values.notna()], numeric)


def _number(value: float, decimals: int, column: str) -> str:
    if column in ("p", "p_value") and value < 10**-_DECIMALS:
        return f"<{10**-_DECIMALS}"
    return f"{value:z,.{decimals}f}".replace("-", "−")


def to_markdown(frame: pd.DataFrame) -> str:
    """Return a table in GitHub's Markdown."""
    table = columns(frame)
    grid = [headings(table), *zip(*(column.cells for column in table), strict=True)]
    header, *rows = ([_markdown(cell) for cell in row] for row in grid)
    rule = ["--:" if column.numeric else "---" for column in table]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _markdown(cell: str) -> str:
    return "<br>".join(_MARKDOWN.sub(r"\\\g<0>", cell).splitlines())


def headings(table: list[Column]) -> list[str]:
    """Return the printed name of each column."""
    # Beside `difference`, `difference_low` need only say "Low".
    names = {column.name for column in table}
    parts = (column.name.rpartition("_") for column in table)
    return [
        heading(end if stem in names and end in ("low", "high") else column.name)
        for column, (stem, _, end) in zip(table, parts, strict=True)
    ]
