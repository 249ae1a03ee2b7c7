"""Print results on standard output as a table, JSON or CSV."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from offenseval.data.escape import printable
from offenseval.data.formats.text import encode

if TYPE_CHECKING:
    import pandas as pd


def show(frame: "pd.DataFrame", form: str = "table", title: str = "", caption: str = "") -> None:
    """Print a frame's columns. Only a table has the title above it and the caption below."""
    from offenseval.data.output import as_chunks  # it loads numpy, which `--help` should not

    if form == "table":
        _table(frame, title, caption)
    else:
        emit(encode(as_chunks(frame), form))


def emit(blocks: Iterable[bytes]) -> None:
    """Send each block of UTF-8 to standard output at once. A terminal gets no control character."""
    sys.stdout.flush()
    for block in blocks:
        if sys.stdout.isatty():
            block = printable(block.decode()).encode()
        click.echo(block, nl=False)


def _table(frame: "pd.DataFrame", title: str, caption: str) -> None:
    import pandas as pd
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    # In a pipe, a row stays on one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, column in frame.items():
        numeric = pd.api.types.is_numeric_dtype(column) and column.dtype != bool
        table.add_column(
            Text(printable(str(name))),
            justify="right" if numeric else "left",
            no_wrap=numeric,
            overflow="fold",
        )
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(_cell(value)) for value in row))
    if title:
        console.print(Text(printable(title), "bold"))
    if sys.stdout.isatty():
        console.print(table)
    else:  # one long cell must not pad every other line to its width
        with console.capture() as capture:
            console.print(table)
        lines = [line.rstrip() for line in capture.get().rstrip("\n").split("\n")]
        lines[1:2] = (rule[: len(lines[0])] for rule in lines[1:2])
        click.echo("\n".join(lines))
    if caption:
        console.print(Text(printable(caption), "dim"))
    console.print()


def _cell(value: object) -> str:
    import pandas as pd

    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if pd.api.types.is_float(value):
        return f"{value:.3f}"
    if pd.api.types.is_integer(value):
        return f"{value:,}"
    return printable(str(value)).replace("\n", "\\n")
