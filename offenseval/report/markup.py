"""Tables as LaTeX and Markdown, in which every cell is text."""

import re
from dataclasses import dataclass

import emoji
import pandas as pd

from offenseval.data.escape import printable

_DECIMALS = 3
_PAGE_ROWS = 40
_LINE_LETTERS = 40  # a LaTeX column with longer cells wraps
_WIDE_LETTERS = 60  # a LaTeX table with longer rows is set smaller

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        # At the start of a row these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
_BEYOND_T1 = re.compile("(?:[^ -~¡-ž–—‘’“”†…€]|[ĦħĸĿŀŉŦŧ])+")
_OTHER_SCRIPTS = (
    "% Other scripts need LuaLaTeX or XeLaTeX and a font that has them. pdfLaTeX shows codes.",
    r"\providecommand{\otherscript}[2]{\ifdefined\Umathcode#1\else[#2]\fi}",
)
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
    return Column(printable(name), [next(filled) if is_ else "" for is_ in values.notna()], numeric)


def _number(value: float, decimals: int, column: str) -> str:
    if column in ("p", "p_value") and value < 10**-_DECIMALS:
        return f"<{10**-_DECIMALS}"
    return f"{value:z,.{decimals}f}".replace("-", "−")


def to_latex(frame: pd.DataFrame) -> str:
    """Return a booktabs table, which runs over pages if it is long or holds posts."""
    table = columns(frame)
    wraps = [max(map(len, column.cells), default=0) > _LINE_LETTERS for column in table]
    width = 0.45 / max(sum(wraps), 1)
    layout = "".join(
        rf"p{{{width:.2f}\linewidth}}" if wrap else "r" if column.numeric else "l"
        for column, wrap in zip(table, wraps, strict=True)
    )
    grid = _rows(table)
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in grid)
    long = len(rows) > _PAGE_ROWS or any(wraps)
    kind = "longtable" if long else "tabular"
    letters = sum(min(max(map(len, cells)), _LINE_LETTERS) for cells in zip(*grid, strict=True))
    size = r"\footnotesize" if letters > _WIDE_LETTERS else r"\small"
    lines = [
        rf"% Needs \usepackage[T1]{{fontenc}} and \usepackage{{booktabs{',longtable' * long}}}.",
        rf"\begingroup{size}\setlength{{\tabcolsep}}{{4pt}}",
        *(_OTHER_SCRIPTS if any(r"\otherscript{" in row for row in (header, *rows)) else ()),
        rf"\begin{{{kind}}}{{{layout}}}",
        r"\toprule",
        header,
        r"\midrule" + (r" \endhead" if long else ""),
        *rows,
        r"\bottomrule",
        rf"\end{{{kind}}}",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _latex(cell: str) -> str:
    # No text font has emoji, so they are named.
    text = " ".join(emoji.demojize(cell, ("[", "]")).split())
    escaped = _LIGATURE.sub(r"\1{}", text.translate(_LATEX))
    escaped = _BEYOND_T1.sub(_other_script, escaped)
    # After one of booktabs' rules, a parenthesis too may open an argument.
    return f"{{}}{escaped}" if escaped.startswith("(") else escaped


def _other_script(match: re.Match[str]) -> str:
    codes = " ".join(f"U+{ord(character):04X}" for character in match[0])
    return rf"\otherscript{{{match[0]}}}{{{codes}}}"


def to_markdown(frame: pd.DataFrame) -> str:
    """Return a table in GitHub's Markdown."""
    table = columns(frame)
    header, *rows = ([_markdown(cell) for cell in row] for row in _rows(table))
    rule = ["--:" if column.numeric else "---" for column in table]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _markdown(cell: str) -> str:
    return "<br>".join(_MARKDOWN.sub(r"\\\g<0>", cell).splitlines())


def _rows(table: list[Column]) -> list[tuple[str, ...]]:
    # Beside `difference`, `difference_low` need only say "Low".
    names = {column.name for column in table}
    rows = []
    for column in table:
        stem, _, end = column.name.rpartition("_")
        bound = stem in names and end in ("low", "high")
        rows.append([heading(end if bound else column.name), *column.cells])
    return list(zip(*rows, strict=True))
