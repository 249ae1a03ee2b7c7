"""Print predictions as a table that grows as they come, with explained words in colour."""

import os
import shutil
import sys
from collections.abc import Iterable
from typing import Any

import click

from offenseval.data.escape import printable
from offenseval.data.formats.text import Columns, as_list

_WORDS_LISTED = 5
_FAINT = 0.15  # a share below this part of the largest is not coloured
_STRONG = 0.5
# Orange and blue, which colour-blind readers can tell apart.
_FOR, _AGAINST = 208, 33


def show_predictions(chunks: Iterable[tuple[Any, Columns]], classes: list[Any], text: bool) -> None:
    """Print chunks of posts and their rows. With `text` or shares, a row ends with its post."""
    widths: dict[str, int] = {}
    for texts, rows in chunks:
        explained = "shares" in rows
        ends_in_post = text or explained or "text" in rows or "masked" in rows
        names = [name for name in rows if name not in ("text", "bias", "shares", "masked")]
        texts = rows.get("masked", texts)  # which keeps every word's span
        cells = {name: _cells(as_list(rows[name])) for name in names}
        lines = []
        if first := not widths:
            widths = {name: len(name) for name in names}
            widths["label"] = max(len("label"), *(len(str(label)) for label in classes))
        for name in names:
            widths[name] = min(max(widths[name], *map(len, cells[name]), 0), 40)
        layout = "  ".join(f"{{:<{width}}}" for width in widths.values())
        if first:
            last = "  masked" if "masked" in rows else "  text"
            header = layout.format(*map(_one_line, names)) + last * ends_in_post
            lines.append(_style(header.rstrip(), bold=True))
        starts = map(layout.format, *cells.values())
        indent = sum(widths.values()) + 2 * len(widths)
        if explained:
            parts = zip(starts, as_list(texts), rows["shares"], rows["bias"], strict=True)
            for start, post, shares, bias in parts:
                lines += [f"{start}  {_coloured(post, shares)}", " " * indent + _sum(shares, bias)]
        elif ends_in_post:
            cut = sys.stdout.isatty() and not {"text", "masked"} & set(rows)
            room = max(shutil.get_terminal_size().columns - indent, 20) if cut else sys.maxsize
            for start, post in zip(starts, map(_one_line, as_list(texts)), strict=True):
                lines.append(f"{start}  {post if len(post) <= room else post[: room - 1] + '…'}")
        else:
            lines += map(str.rstrip, starts)
        if lines:
            click.echo("\n".join(lines).encode())


def _cells(values: list[Any]) -> list[str]:
    if values and isinstance(values[0], float):
        return [f"{value:.3f}" for value in values]
    cells = ["-" if value is None else str(value) for value in values]
    return cells if "".join(cells).isprintable() else list(map(_one_line, cells))


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _style(text: str, **style: Any) -> str:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return click.style(text, **style) if coloured else text


def _coloured(post: str, shares: list[dict[str, Any]]) -> str:
    """Return a post with each word that counts in the colour of its share."""
    spans: dict[tuple[int, int], float] = {}
    for word in shares:  # the words of a hashtag may share one span
        span = word["start"], word["end"]
        spans[span] = spans.get(span, 0.0) + word["share"]
    largest = max(map(abs, spans.values()), default=0.0)
    parts, at = [], 0
    for (start, end), share in sorted(spans.items()):
        if abs(share) > _FAINT * largest and end > max(start, at):
            start = max(start, at)
            colour, strong = _FOR if share > 0 else _AGAINST, abs(share) > _STRONG * largest
            parts += [
                _one_line(post[at:start]),
                _style(_one_line(post[start:end]), fg=colour, bold=strong),
            ]
            at = end
    return "".join(parts) + _one_line(post[at:])


def _sum(shares: list[dict[str, Any]], bias: float) -> str:
    """Return the score as a sum: its largest shares, the other words, and the bias."""
    ranked = sorted(shares, key=lambda word: -abs(word["share"]))
    terms = [(_one_line(word["word"][:30]), word["share"]) for word in ranked[:_WORDS_LISTED]]
    if rest := ranked[_WORDS_LISTED:]:
        terms.append((f"({len(rest)} more)", sum(word["share"] for word in rest)))
    return "  ".join(f"{name} {share:+.2f}" for name, share in [*terms, ("(bias)", bias)])
