"""The report as one HTML page that needs no other file."""

import base64
import hashlib
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from offenseval.data.escape import printable
from offenseval.report.markup import columns, heading
from offenseval.report.mistakes import MOST_SHOWN, Span
from offenseval.report.style import render

SHADES = 4
MOST_CHARACTERS = 3_000  # of a post
_FAINT = 0.1  # of the post's largest share: a word below it is not shaded
_LATIN_TAG = re.compile(r"(?=[@#][A-Za-z])")
_HANDLES_AND_LINKS = re.compile(r"@\w+|\bURL\b|https?://\S+|<LF>")


@dataclass(frozen=True)
class _Piece:
    text: str
    share: float | None = None
    shade: int = 0


@dataclass(frozen=True)
class _Post:
    pieces: list[_Piece]
    direction: str
    cut: int


def to_html(
    record: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    figures: Mapping[str, Figure],
    mistakes: pd.DataFrame | None,
) -> str:
    """Return the page. `record` gives its title, notes, settings, versions and inputs."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("offenseval.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"heading": heading, "printable": _in_words}
    style, script = (environment.get_template(name).render() for name in ("page.css", "page.js"))
    return environment.get_template("page.html").render(
        record=record,
        tables={name: columns(frame) for name, frame in tables.items()},
        figures={name: (plot.get_label(), _image(plot)) for name, plot in figures.items()},
        mistakes=None if mistakes is None else _mistakes(mistakes),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _in_words(value: object, nested: bool = False) -> str:
    """Return a setting, which may be a list or hold further settings, as plain text."""
    if isinstance(value, dict):
        parts = {key: _in_words(part, True) for key, part in value.items() if part is not None}
        text = ", ".join(f"{printable(key)} {part}".strip() for key, part in parts.items())
    elif isinstance(value, list):
        text = ", ".join(_in_words(part, True) for part in value)
    else:
        return printable(str(value))
    return f"({text})" if nested and text else text


def _image(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(render(figure, 'svg')).decode()}"


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _mistakes(mistakes: pd.DataFrame) -> dict[str, Any]:
    shown = mistakes.head(MOST_SHOWN)
    return {
        "total": len(mistakes),
        "explained": sum(map(bool, shown["shares"])),
        "columns": {column.name: column for column in columns(shown.drop(columns="shares"))},
        "posts": list(map(_post, shown["text"], shown["shares"])),
    }


def _post(text: str, spans: Sequence[Span]) -> _Post:
    shown = text[:MOST_CHARACTERS]
    pieces, direction = list(_pieces(shown, spans)), _direction(shown)
    if direction == "rtl":
        # Without a left-to-right mark, @USER is drawn as USER@.
        pieces = [replace(part, text=_LATIN_TAG.sub("\u200e", part.text)) for part in pieces]
    return _Post(pieces, direction, len(text) - len(shown))


def _pieces(text: str, spans: Sequence[Span]) -> Iterator[_Piece]:
    # Words read out of one stretch of text, such as a hashtag, share its place.
    merged: list[Span] = []
    for span in sorted(span for span in spans if span.start < min(span.end, len(text))):
        if merged and span.start < merged[-1].end:
            last = merged.pop()
            span = Span(last.start, max(last.end, span.end), last.share + span.share)
        merged.append(span)
    largest = max((abs(span.share) for span in merged), default=0) or 1
    done = 0
    for start, end, share in merged:
        strength = abs(share) / largest
        yield _Piece(_plain(text[done:start]))
        shade = math.ceil(strength * SHADES) if strength >= _FAINT else 0
        yield _Piece(_plain(text[start:end]), share, shade)
        done = end
    yield _Piece(_plain(text[done:]))


def _plain(text: str) -> str:
    return printable(text.replace("\r\n", "\n").replace("\t", " "))


def _direction(text: str) -> str:
    """Go by most letters. A browser goes by the first, which in a tweet is often a handle's."""
    kinds = [unicodedata.bidirectional(letter) for letter in _HANDLES_AND_LINKS.sub("", text)]
    return "rtl" if kinds.count("R") + kinds.count("AL") > kinds.count("L") else "ltr"
