"""The look of every plot: one column of a paper wide, in colours that everyone can tell apart."""

import warnings
from io import BytesIO
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from offenseval.data.escape import printable

# Okabe and Ito's palette without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#666666"
WIDTH = 3.6  # inches: about a paper's column, and a phone's screen
NAME_LENGTH = 32

_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": "#E4E4E4",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "savefig.dpi": 300,
    "text.parse_math": False,  # a label with two dollar signs is text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "offenseval",  # the same plot gives the same bytes
}
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
# A decorator that draws in this style, and leaves the user's own as it was.
styled = matplotlib.style.context(["default", _SETTINGS])


def new_figure(caption: str, height: float) -> Figure:
    """Return an empty figure. The report shows `caption` below it."""
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    figure.set_label(caption)
    return figure


def legend_below(figure: Figure, axes: Axes, columns: int = 2) -> None:
    """Name the lines of `axes` where the names cannot hide them."""
    # Naming the handles keeps labels that begin with an underscore, as fastText's do.
    lines = [line for line in axes.get_lines() if line.get_gid()]
    names = [str(line.get_gid()) for line in lines]
    figure.legend(lines, names, loc="outside lower center", ncols=columns)


def short(name: object, length: int = NAME_LENGTH) -> str:
    """Return a user's name for something as one line that fits beside a plot."""
    line = printable(" ".join(str(name).split()))
    # The middle goes, since long names such as recipes often differ only at their ends.
    half = (length - 1) // 2
    return line if len(line) <= length else f"{line[:half]}…{line[-half:]}"


@styled
def render(figure: Figure, form: str) -> bytes:
    """Return the figure as a pdf, png or svg file."""
    file = BytesIO()
    with warnings.catch_warnings():
        # A layout pass and each format would repeat it for every letter that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(file, format=form, metadata=_NO_DATE.get(form))
        figure.set_layout_engine(None)  # the other formats reuse this layout
    return file.getvalue()
