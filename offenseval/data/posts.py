"""Read posts, with their ids, labels and confidences, from any table."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from offenseval.data import columns
from offenseval.data.formats.encoding import using_encoding
from offenseval.data.formats.rows import Chunk
from offenseval.data.formats.stream import name_of, place
from offenseval.data.incoming import refuse_long_posts
from offenseval.data.labels import Spellings, confidences, require_confidences
from offenseval.data.roles import Need, find_labels, find_posts
from offenseval.data.tables import as_frame, iter_chunks
from offenseval.data.tasks import get_task
from offenseval_features.exceptions import InputError
from offenseval_features.text.posts import MAX_POST_LENGTH

logger = logging.getLogger(__name__)

HEADLESS = ("id", "label")  # the columns of a gold or submission file


def iter_posts(
    path: Path | str,
    *,
    task: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    labels: Need = "optional",
    texts: Need = "required",
    keep: Sequence[str] = (),
    encoding: str | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield a file's posts in chunks, indexed by line number.

    The columns are `id`, `text`, those in `keep`, and whichever the file has of `label`,
    `average` and `std` (for task C, `average_IND`, `std_IND` and so on). A file with no ids has
    its rows numbered from 1, and `attrs["numbered"]` says so.

    Parameters
    ----------
    path : the file, or `-` for standard input.
    task : "A", "B" or "C", to take that task's column of labels or confidences.
    text_column, label_column : the columns, if their names are unusual. `data.text` is the field
        `text` of the nested object `data`.
    labels, texts : whether each is "required", "optional" or "ignored".
    keep : further columns to return.
    encoding : that of a text file that is not UTF-8, UTF-16 or Windows-1252, such as "cp1253".
    """
    source, scheme = name_of(path), get_task(task) if task else None
    named = [name for name in (text_column, label_column) if name]
    named += [name for name in keep if name != "text"]
    used: list[str] = []
    chunks = iter_chunks(path, named, () if texts == "required" else HEADLESS, used)
    with using_encoding(encoding):  # the reader looks it up once, as it opens the file
        first = next(chunks)
    names = first.table.column_names
    roles = find_posts(first.table, source, text_column, texts)
    if labels != "ignored":
        roles |= find_labels(names, source, scheme, label_column, labels, roles)
    kept = {}
    for name in keep:
        column = (name == "text" and roles.get(name)) or columns.require(names, name, source)
        kept[name if roles.get(name, column) == column else columns.KEPT + name] = column
    used += (kept | roles).values()

    spellings = Spellings(source, scheme)
    rows = blank = skipped = first_skipped = 0
    for chunk in chain([first], chunks):
        posts = _posts(chunk, kept | roles, source, rows)
        if labels == "ignored" and "id" in roles:
            _refuse_rounded_ids(posts, source)
        rows += len(posts)
        blank += int((posts["text"] == "").sum()) if "text" in posts else 0
        if labels != "ignored":
            labelled = _convert_labels(posts, roles, source, spellings)
            if not labelled.all():
                first_skipped = first_skipped or posts.index[~labelled][0]
                skipped += int((~labelled).sum())
                posts = posts[labelled]
        posts.attrs = {"source": source, "numbered": "id" not in roles}
        yield posts
    whose = f" for task {scheme.name}" if scheme else ""
    if labels == "required" and not rows:
        raise InputError(f"{source} has a header and no rows. Check that it was saved in full.")
    if labels == "required" and skipped == rows:
        raise InputError(f"{source}: no row has a label{whose}. Give a file of labelled posts.")
    if labels == "required" and blank == rows:
        raise InputError(
            f"{source}: column {roles['text']!r} is empty. Name the posts with --text-column."
        )
    if blank:
        logger.info(f"{source}: {blank:,} of {rows:,} posts are blank.")
    if skipped:
        logger.info(
            f"{source}: left out {skipped:,} of {rows:,} rows, which have no label{whose} "
            f"(the first is line {first_skipped})."
        )


def read_posts(
    path: Path | str, *, sample: int | None = None, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """Return a file's posts as one frame, or `sample` of them, drawn with `seed` in one pass.

    `options` are those of `iter_posts`, which also describes the columns.
    """
    chunks = iter_posts(path, **options)
    return pd.concat(chunks) if sample is None else draw(chunks, sample, seed)


def draw(chunks: Iterable[pd.DataFrame], size: int, seed: int = 0) -> pd.DataFrame:
    """Return `size` rows drawn evenly from chunks, in their order, holding at most twice that."""
    rng = np.random.default_rng(seed)
    held: list[pd.DataFrame] = []
    ranks: list[np.ndarray] = []  # each row gets a random rank, and the lowest ranks win

    def winners() -> tuple[list[pd.DataFrame], list[np.ndarray]]:
        every = np.concatenate(ranks)
        won = every < (np.partition(every, size)[size] if len(every) > size else 1)
        return [pd.concat(held)[won]], [every[won]]

    for chunk in chunks:
        held.append(chunk)
        ranks.append(rng.random(len(chunk)))
        if sum(map(len, ranks)) > 2 * size:
            held, ranks = winners()
    return winners()[0][0]


def _posts(chunk: Chunk, roles: dict[str, str], source: str, before: int) -> pd.DataFrame:
    """Return a chunk's columns under their roles' names. `before` rows precede it in the file."""
    # Records of JSON may go without a key for a whole chunk.
    size, table = len(chunk.lines), chunk.table
    blank = pa.repeat(pa.scalar("", pa.large_string()), size)
    cells = {role: table[n] if n in table.column_names else blank for role, n in roles.items()}
    if "id" in cells:
        parts = {"id": pc.utf8_trim_whitespace(cells.pop("id"))}
    else:
        parts = {"id": pa.array(np.arange(size) + before + 1).cast(pa.large_string())}
    if "text" in cells:
        parts["text"] = cells.pop("text")
        _check_texts(parts["text"], chunk, roles["text"], source)
    return as_frame(parts | cells, chunk)


def _check_texts(texts: pa.ChunkedArray, chunk: Chunk, column: str, source: str) -> None:
    if line := chunk.nested.get(column):
        raise InputError(
            f"{place(source, line)}: column {column!r} holds a JSON object or list, and no post: "
            f"{str(texts[chunk.lines.searchsorted(line)])[:60]}. Name the field with a dot, as in "
            f"--text-column {column}.body, or {column}.0 for a list's first item."
        )
    # Counting bytes is quick, and a post has no more characters than bytes.
    if (np.asarray(pc.binary_length(texts)) > MAX_POST_LENGTH).any():
        refuse_long_posts(texts.to_pylist(), chunk.lines, source)


def _refuse_rounded_ids(posts: pd.DataFrame, source: str) -> None:
    found = pc.match_substring_regex(pa.array(posts["id"]), r"^\d([.,]\d+)?[eE]\+\d\d$")
    if pc.any(found).as_py():
        rounded = posts["id"][np.asarray(found)]
        raise InputError(
            f"{place(source, rounded.index[0])}: the id {rounded.iloc[0]} has lost digits, as a "
            "long number does in a spreadsheet. Export the ids again as text, or remove them."
        )


def _convert_labels(
    posts: pd.DataFrame, roles: dict[str, str], source: str, spellings: Spellings
) -> np.ndarray:
    """Convert the labels and confidences in place, and return which rows have them."""
    scores = [role for role in roles if role.partition("_")[0] in ("average", "std")]
    cells = {role: posts[role].rename(roles[role]) for role in scores}
    for role in scores:
        posts[role] = confidences(cells[role], source)
    if "label" in roles:
        posts["label"] = spellings.unify(posts["label"].rename(roles["label"]))
        return (posts["label"] != "").to_numpy()
    if not scores:
        return np.ones(len(posts), bool)
    # NULL says that the task does not apply, and a cell that is merely empty is a mistake.
    null = posts[scores].isna().all(axis=1).to_numpy(copy=True)
    null[null] = cells[scores[0]][null].str.strip() != ""
    require_confidences(posts[~null] if null.any() else posts, scores, source)
    return ~null
