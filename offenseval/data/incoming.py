"""Posts to score, from arguments, a pipe or a file. Only a table needs pandas and Arrow."""

import io
import logging
import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, cast

from offenseval.data import columns
from offenseval.data.formats import stream as streams
from offenseval.data.layout import find_layout, refuse_other_formats
from offenseval_features.exceptions import InputError
from offenseval_features.text.posts import MAX_POST_LENGTH

logger = logging.getLogger(__name__)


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
    source, empty = streams.STANDARD_INPUT, True
    for block in streams.blocks(cast(io.BufferedReader, stream), source, live=True):
        chunk = _from_block(block, source, keep)
        if empty:
            refuse_other_formats(block.data, source)
        if empty and _is_header(chunk.texts[0]):
            logger.info(
                "Each line of standard input is a post, and the first looks like a header. "
                "To read a table, use --input FILE or --text-column."
            )
        empty = False
        yield chunk
    if empty:
        yield from_texts([], keep)


def _from_block(block: streams.Block, source: str, keep: Sequence[str]) -> Incoming:
    lines = streams.split_lines(block, source)
    if len(block.data) > MAX_POST_LENGTH:
        for number, line in enumerate(lines, block.line):
            if len(line) > MAX_POST_LENGTH:
                raise long_post(streams.place(source, number), len(line))
    return from_texts(lines, keep, block.line)


def from_file(
    path: Path | str,
    text_column: str | None = None,
    keep: Sequence[str] = (),
    encoding: str | None = None,
) -> Iterator[Incoming]:
    """Yield the posts of any file (`-` is standard input), with the columns that `keep` names."""
    file = Path(path)
    # Arrow's arrays repay its import only on a large file. A pipe cannot be opened twice.
    if not text_column and file.is_file() and (_is_small(file) or not _has_tables()):
        with streams.unpacked(file) as (stream, kind):
            names = [name for name in keep if name != "text"]
            layout = find_layout(stream, str(path), kind, names, encoding=encoding)
            if layout.form == "lines":
                yield from (_from_block(block, str(path), keep) for block in layout.blocks)
                return
    import pyarrow as pa

    from offenseval.data.posts import iter_posts

    chunks = iter_posts(
        path, text_column=text_column, labels="ignored", keep=keep, encoding=encoding
    )
    for posts in chunks:
        arrays = {str(name): pa.array(column) for name, column in posts.items()}
        ids, texts = arrays.pop("id"), arrays["text"]
        if "text" not in keep:
            del arrays["text"]
        yield Incoming(ids, texts, arrays)


def long_post(where: str, length: int) -> InputError:
    """Return the refusal of a post past the limit."""
    return InputError(
        f"{where}: the post has {length:,} characters, and the limit is {MAX_POST_LENGTH:,}. "
        "Split it."
    )


def _is_small(file: Path) -> bool:
    return file.stat().st_size <= streams.BLOCK_BYTES


def _has_tables() -> bool:
    try:
        return all(map(find_spec, ("pandas", "pyarrow")))
    except ImportError:
        return False


def _is_header(line: str) -> bool:
    keys = [columns.key(cell) for cell in re.split("[,;\t]", line[:1000])]
    return sum(key in columns.USUAL for key in keys) > 1 or line.startswith('{"')
