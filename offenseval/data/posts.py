"""Read posts, with their ids, labels and confidences, from any table."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from offenseval.data import columns
from offenseval.data.formats.stream import name_of, place
from offenseval.data.incoming import long_post
from offenseval.data.labels import Spellings, confidences, require_confidences
from offenseval.data.roles import Cells, Need, identify
from offenseval.data.tables import iter_table
from offenseval.data.tasks import TASKS, Task, get_task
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
    """Yield a file's posts in chunks, indexed by line number. See `read_posts`."""
    source = name_of(path)
    scheme = get_task(task) if task else None
    named = [name for name in (text_column, label_column) if name]
    named += [name for name in keep if name != "text"]
    headless = () if texts == "required" else HEADLESS
    spellings = Spellings(source, scheme)
    roles: dict[str, str] = {}
    rows = blank = skipped = first_skipped = 0
    kept: dict[str, str] = {}

    def select(cells: Cells) -> list[str]:
        names = list(cells)
        roles.clear()
        kept.clear()
        roles.update(identify(cells, source, text_column, texts))
        if labels != "ignored":
            roles.update(_supervision(names, source, scheme, label_column, labels, roles))
        for name in keep:
            stands_in = roles.get(name) if name == "text" else None
            column = stands_in or columns.require(names, name, source)
            kept[name if roles.get(name, column) == column else columns.KEPT + name] = column
        return list(dict.fromkeys([*roles.values(), *kept.values()]))

    for table in iter_table(path, names=named, headless=headless, select=select, encoding=encoding):
        _refuse_nested(table, roles.get("text"), source)
        posts = _posts(table, kept | roles, source, rows)
        if labels == "ignored" and "id" in roles:
            _refuse_rounded_ids(posts, source)
        rows += len(posts)
        blank += int((posts["text"] == "").sum()) if "text" in posts else 0
        if labels != "ignored":
            supervised = _supervise(posts, table, roles, source, spellings)
            if not supervised.all():
                first_skipped = first_skipped or posts.index[~supervised][0]
                skipped += int((~supervised).sum())
                posts = posts[supervised]
        posts.attrs = {"source": source, "numbered": "id" not in roles}
        yield posts
    if labels == "required" and not rows:
        raise InputError(f"{source} has a header and no rows. Check that it was saved in full.")
    if labels == "required" and skipped == rows:
        whose = f" for task {scheme.name}" if scheme else ""
        raise InputError(f"{source}: no row has a label{whose}. Give a file of labelled posts.")
    if labels == "required" and blank == rows:
        raise InputError(
            f"{source}: column {roles['text']!r} is empty. Name the posts with --text-column."
        )
    if blank:
        logger.info(f"{source}: {blank:,} of {rows:,} posts are blank.")
    if skipped:
        logger.info(
            f"{source}: left out {skipped:,} of {rows:,} rows, which have no label"
            f"{f' for task {scheme.name}' if scheme else ''} (the first is line {first_skipped})."
        )


def read_posts(
    path: Path | str,
    *,
    task: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    labels: Need = "optional",
    texts: Need = "required",
    keep: Sequence[str] = (),
    sample: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Return a file's posts, indexed by line number.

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
    sample, seed : draw this many rows, in one pass.
    encoding : that of a text file that is not UTF-8, UTF-16 or Windows-1252, such as "cp1253".
    """
    chunks = iter_posts(
        path,
        task=task,
        text_column=text_column,
        label_column=label_column,
        labels=labels,
        texts=texts,
        keep=keep,
        encoding=encoding,
    )
    return pd.concat(chunks) if sample is None else draw(chunks, sample, seed)


def draw(chunks: Iterable[pd.DataFrame], size: int, seed: int = 0) -> pd.DataFrame:
    """Return `size` rows drawn evenly from chunks, in their order, holding at most twice that."""
    rng = np.random.default_rng(seed)
    held: list[pd.DataFrame] = []
    ranks = np.empty(0)
    cutoff = 1.0

    def shrink() -> None:
        nonlocal held, ranks, cutoff
        if len(ranks) > size:
            cutoff = np.partition(ranks, size)[size]
            ends = np.cumsum([len(part) for part in held])
            stays = np.split(ranks < cutoff, ends[:-1])
            held = [pd.concat(part[stay] for part, stay in zip(held, stays, strict=True))]
            ranks = ranks[ranks < cutoff]

    for chunk in chunks:
        drawn = rng.random(len(chunk))
        held.append(chunk[drawn < cutoff])
        ranks = np.concatenate([ranks, drawn[drawn < cutoff]])
        if len(ranks) > 2 * size:
            shrink()
    shrink()
    return pd.concat(held)


def _refuse_nested(table: pd.DataFrame, column: str | None, source: str) -> None:
    if line := table.attrs.get("nested", {}).get(column):
        raise InputError(
            f"{place(source, line)}: column {column!r} holds a JSON object or list, and no post: "
            f"{table[column].loc[line][:60]}. Name the field with a dot, as in --text-column "
            f"{column}.body, or {column}.0 for a list's first item."
        )


def _supervision(
    names: list[str],
    source: str,
    task: Task | None,
    label_column: str | None,
    labels: Need,
    taken: dict[str, str],
) -> dict[str, str]:
    """Find the columns of labels and confidences."""
    if label_column:
        return {"label": columns.require(names, label_column, source)}
    free = [name for name in names if name not in taken.values()]
    level = task or TASKS["A"]
    # `predict` calls the labels of tasks B and C `type` and `target`.
    cascade = {"B": ["type"], "C": ["target"]}.get(level.name, [])
    cascade = cascade if {"label", "type", "target"} <= set(free) else []
    usual = [level.column, *cascade, *columns.LABEL] if task else [*columns.LABEL, level.column]
    wanted = {"label": usual}
    for role, stems in (("average", columns.AVERAGE), ("std", columns.STD)):
        if level.positive:
            wanted[role] = [stem + end for end in (level.name, "") for stem in stems]
        else:
            wanted |= {f"{role}_{name}": [stem + name for stem in stems] for name in level.labels}
    found = {role: columns.find(free, options, source) for role, options in wanted.items()}
    roles = {role: column for role, column in found.items() if column is not None}
    if not all(role in roles for role in wanted if role.startswith("average")):
        roles = {role: column for role, column in roles.items() if role == "label"}
    plain = columns.key(roles.get("label", "label")).startswith(("label", "gold", "subtask"))
    if not plain and len(free) > len(roles):
        logger.info(f"{source}: taking the labels from column {roles['label']!r}.")
    if "label" in roles and columns.key(roles.get("average", "")) == "confidence":
        return {"label": roles["label"]}  # how sure the labeller was, and not of which class
    if roles or labels == "optional":
        return roles
    if len(free) == 1 and columns.key(free[0]) not in columns.AVERAGE + columns.STD:
        logger.info(f"{source}: taking the labels from column {free[0]!r}.")
        return {"label": free[0]}
    raise InputError(
        f"{source}: found no column of labels or confidences"
        f"{f' for task {task.name}' if task else ''}. {columns.listing(names)} "
        "Name the labels with --label-column."
    )


def _posts(table: pd.DataFrame, roles: dict[str, str], source: str, before: int) -> pd.DataFrame:
    order = sorted(roles, key=lambda role: (role != "id", role != "text"))
    parts = {role: table[roles[role]] for role in order}
    if "id" in parts:
        parts["id"] = parts["id"].str.strip()
    else:
        numbers = pa.array(np.arange(before + 1, before + len(table) + 1)).cast(pa.large_string())
        parts = {"id": pd.Series(numbers, table.index, "str"), **parts}
    # Bytes are counted for nothing, and a post has no more characters than bytes.
    if (
        "text" in parts
        and (np.asarray(pc.binary_length(pa.array(parts["text"]))) > MAX_POST_LENGTH).any()
    ):
        lengths = parts["text"].str.len()
        if lengths.max() > MAX_POST_LENGTH:
            line = lengths.index[int(lengths.argmax())]
            raise long_post(place(source, line), lengths.max())
    return pd.DataFrame(parts, copy=False)


def _refuse_rounded_ids(posts: pd.DataFrame, source: str) -> None:
    found = pc.match_substring_regex(pa.array(posts["id"]), r"^\d([.,]\d+)?[eE]\+\d\d$")
    if pc.any(found).as_py():
        rounded = posts["id"][np.asarray(found)]
        raise InputError(
            f"{place(source, rounded.index[0])}: the id {rounded.iloc[0]} has lost digits, as a "
            "long number does in a spreadsheet. Export the ids again as text, or remove them."
        )


def _supervise(
    posts: pd.DataFrame,
    table: pd.DataFrame,
    roles: dict[str, str],
    source: str,
    spellings: Spellings,
) -> np.ndarray:
    """Convert the labels and confidences in place, and return which rows have them."""
    scores = [role for role in roles if role.partition("_")[0] in ("average", "std")]
    for role in scores:
        posts[role] = confidences(table[roles[role]], source)
    if "label" in roles:
        posts["label"] = spellings.unify(table[roles["label"]])
        return (posts["label"] != "").to_numpy()
    if not scores:
        return np.ones(len(posts), bool)
    # NULL says that the task does not apply, and a cell that is merely empty is a mistake.
    null = posts[scores].isna().all(axis=1).to_numpy(copy=True)
    null[null] = table[roles[scores[0]]][null].str.strip() != ""
    require_confidences(posts[~null] if null.any() else posts, scores, source)
    return ~null
