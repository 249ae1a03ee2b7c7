"""Posts to score, from arguments, a pipe or a file. Only a table needs pandas and Arrow."""

import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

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


def from_lines(stream: io.BufferedReader, keep: Sequence[str] = ()) -> Iterator[Incoming]:
    """Yield a post for each line, as soon as it arrives. There is always a chunk, if empty."""
    source = streams.name_of("-")
    blocks = streams.blocks(stream, source, live=True)
    first = next(blocks, streams.Block(b"", 1))
    refuse_other_formats(first.data, source)
    if _is_header(first.data[:1000].decode(errors="replace").partition("\n")[0]):
        logger.info(
            "Each line of standard input is a post, and the first looks like a header. "
            "To read a table, use --input FILE or --text-column."
        )
    yield from (_from_block(block, source, keep) for block in chain([first], blocks))


def _from_block(block: streams.Block, source: str, keep: Sequence[str]) -> Incoming:
    lines = streams.split_lines(block, source)
    refuse_long_posts(lines, range(block.line, block.line + len(lines)), source)
    return from_texts(lines, keep, block.line)


def from_file(
    path: Path | str, text_column: str | None = None, keep: Sequence[str] = ()
) -> Iterator[Incoming]:
    """Yield the posts of any file (`-` is standard input), with the columns that `keep` names."""
    file = Path(path)
    # Only a large file is worth importing Arrow for. A pipe cannot be opened twice.
    plain = file.is_file() and (file.stat().st_size <= streams.BLOCK_BYTES or not _has_tables())
    if plain and not text_column:
        with streams.unpacked(file) as (stream, kind):
            layout = find_layout(stream, str(path), kind, [name for name in keep if name != "text"])
            if layout.form == "lines":
                yield from (_from_block(block, str(path), keep) for block in layout.blocks)
                return
    import pyarrow as pa

    from offenseval.data.posts import iter_posts

    for posts in iter_posts(path, text_column=text_column, labels="ignored", keep=keep):
        arrays = {str(name): pa.array(column) for name, column in posts.items()}
        ids, texts = arrays.pop("id"), arrays["text"]
        if "text" not in keep:
            del arrays["text"]
        yield Incoming(ids, texts, arrays)


def refuse_long_posts(texts: Iterable[str], lines: Iterable[int], source: str) -> None:
    """Refuse the first post that is past the limit, naming its line."""
    for text, line in zip(texts, lines, strict=True):
        if len(text) > MAX_POST_LENGTH:
            raise InputError(
                f"{streams.place(source, line)}: the post has {len(text):,} characters, and the "
                f"limit is {MAX_POST_LENGTH:,}. Split it."
            )


def _has_tables() -> bool:
    try:
        return all(map(find_spec, ("pandas", "pyarrow")))
    except ImportError:
        return False


def _is_header(line: str) -> bool:
    keys = [columns.key(cell) for cell in re.split("[,;\t]", line)]
    return sum(key in columns.USUAL for key in keys) > 1 or line.startswith('{"')
