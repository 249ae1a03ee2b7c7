"""Posts to score, from arguments, a pipe or a file. Only a file needs pandas and Arrow."""

import io
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from offenseval.data import columns
from offenseval.data.formats.stream import blocks, long_post, split_lines
from offenseval_features.text.posts import MAX_POST_LENGTH

logger = logging.getLogger(__name__)

STANDARD_INPUT = "standard input"


class Incoming(NamedTuple):
    """A chunk of posts and the columns that go with them, as lists or as Arrow arrays."""

    ids: Any
    texts: Any
    kept: dict[str, Any]


def from_texts(texts: list[str], keep: Sequence[str] = (), first: int = 1) -> Incoming:
    """Number posts that come with no ids. Their one column is `text`."""
    names = [columns.require(["text"], name, "The input") for name in keep if name.lower() != "id"]
    ids = list(map(str, range(first, first + len(texts))))
    return Incoming(ids, texts, dict.fromkeys(names, texts))


def from_lines(stream: io.BufferedIOBase, keep: Sequence[str] = ()) -> Iterator[Incoming]:
    """Yield a post for each line, as soon as it arrives. There is always a chunk, if empty."""
    empty = True
    for block in blocks(stream, STANDARD_INPUT, live=True):
        lines = split_lines(block, STANDARD_INPUT)
        if len(block.data) > MAX_POST_LENGTH:
            for number, line in enumerate(lines, block.line):
                if len(line) > MAX_POST_LENGTH:
                    raise long_post(f"{STANDARD_INPUT}, line {number}", len(line))
        if empty and _is_header(lines[0]):
            logger.info(
                "Each line of standard input is a post, and the first looks like a header. "
                "To read a table, use --input FILE or --text-column."
            )
        empty = False
        yield from_texts(lines, keep, block.line)
    if empty:
        yield from_texts([], keep)


def from_file(
    path: Path | str, text_column: str | None = None, keep: Sequence[str] = ()
) -> Iterator[Incoming]:
    """Yield the posts of any table, with the columns that `keep` names."""
    import pyarrow as pa

    from offenseval.data.posts import iter_posts

    for posts in iter_posts(path, text_column=text_column, labels="ignored", keep=keep):
        arrays = {str(name): pa.array(column) for name, column in posts.items()}
        ids, texts = arrays.pop("id"), arrays["text"]
        if "text" not in keep:
            del arrays["text"]
        yield Incoming(ids, texts, arrays)


def _is_header(line: str) -> bool:
    keys = [columns.key(cell) for cell in re.split("[,;\t]", line[:1000])]
    return sum(key in columns.USUAL for key in keys) > 1 or line.startswith('{"')
