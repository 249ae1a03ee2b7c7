"""Choose the columns of posts, ids and labels, by their names and their first rows."""

import logging
import re
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from offenseval.data import columns
from offenseval.data.tasks import TASKS, Task
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

Need = Literal["required", "optional", "ignored"]
Roles = dict[str, str]  # the file's column for each of `id`, `text`, `label` and so on

_ROWS_CHECKED = 200
_NO_POSTS = {
    "numbers or flags": r"(?i)[-+]?\d[\d.,\s]*[km]?( comments?)?|true|false|n/?a|nan|null|-",
    "links": r"https?://\S+",
    "JSON": r"""(?s)\{\s*(["'].*)?\}|\[\s*([{\["'].*)?\]""",
}


def find_posts(start: pa.Table, source: str, text_column: str | None, texts: Need) -> Roles:
    """Return the columns that serve as `id` and `text`, where a file's first rows have them."""
    roles, names = {}, start.column_names
    others = [name for name in names if columns.key(name) != columns.key(text_column or "")]
    if (column := _ids(start, others, source)) is not None:
        roles["id"] = column
    if text_column:
        roles["text"] = columns.require(names, text_column, source)
    elif texts != "ignored" and (column := _texts(start, source, texts == "required")):
        roles["text"] = column
    elif texts == "required":
        keys = [columns.key(name) for name in names if name != roles.get("id")]
        if keys and all(key.startswith(columns.AVERAGE + columns.STD) for key in keys):
            raise InputError(
                f"{source} has ids and confidences but no text, as SOLID's public release does. "
                "The version with the tweets went to the shared task's registered teams: ask its "
                "authors for it, or add a column called text."
            )
        raise InputError(
            f"{source}: found no column of posts. {columns.listing(names)} Name one with "
            "--text-column (in nested JSON, as data.text), or add a header line if there is none."
        )
    return roles


def find_labels(
    names: list[str], source: str, task: Task | None, column: str | None, need: Need, taken: Roles
) -> Roles:
    """Return the columns of labels and confidences, among those that are not `taken`."""
    if column:
        return {"label": columns.require(names, column, source)}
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
    roles = {role: name for role, name in found.items() if name is not None}
    if not all(role in roles for role in wanted if role.startswith("average")):
        roles = {role: name for role, name in roles.items() if role == "label"}
    plain = columns.key(roles.get("label", "label")).startswith(("label", "gold", "subtask"))
    if not plain and len(free) > len(roles):
        logger.info(f"{source}: taking the labels from column {roles['label']!r}.")
    if "label" in roles and columns.key(roles.get("average", "")) == "confidence":
        return {"label": roles["label"]}  # that is the labeller's certainty, not a score
    if roles or need == "optional":
        return roles
    if len(free) == 1 and columns.key(free[0]) not in columns.AVERAGE + columns.STD:
        logger.info(f"{source}: taking the labels from column {free[0]!r}.")
        return {"label": free[0]}
    raise InputError(
        f"{source}: found no column of labels or confidences"
        f"{f' for task {task.name}' if task else ''}. {columns.listing(names)} "
        "Name the labels with --label-column."
    )


def _ids(start: pa.Table, names: list[str], source: str) -> str | None:
    """Return the column of ids that repeats least: `post_id` repeats in a file of comments."""
    found = columns.matching(names, columns.ID)
    if len(found) > 1:
        distinct = {name: pc.count_distinct(start[name]).as_py() for name in found}
        found = [name for name in found if distinct[name] == max(distinct.values())]
    return columns.find(found, columns.ID, source)


def _texts(start: pa.Table, source: str, required: bool) -> str | None:
    """Return the column with a usual name for posts, passing over those that hold other things."""
    named = columns.matching(start.column_names, columns.TEXT)
    filled = {name: start[name].filter(pc.not_equal(start[name], "")) for name in named}
    other = {name: _other_content(name, filled[name], start.num_columns) for name in named}
    fit = [name for name in named if not other[name]]
    if named and not fit and required:
        raise InputError(
            f"{source}: column {named[0]!r} holds {other[named[0]]}, and no posts. "
            f"{columns.listing(start.column_names)} Name the posts with --text-column."
        )
    # A column called `comment` that is mostly blank holds remarks on the posts beside it.
    most = max((len(filled[name]) for name in fit), default=0)
    fit = [name for name in fit if columns.key(name) == "text" or 2 * len(filled[name]) >= most]
    column = columns.find(fit, columns.TEXT, source)
    peers = [name for name in fit if column and name.count(".") == column.count(".")]
    if len({name.rpartition(".")[0] for name in peers}) > 1:
        raise InputError(
            f"{source}: {' and '.join(map(repr, peers[:3]))} may each hold the posts. "
            "Name one with --text-column."
        )
    if column and (len(named) > 1 or "." in column):
        logger.info(f"{source}: taking the posts from column {column!r} (see --text-column).")
    return column


def _other_content(name: str, values: pa.ChunkedArray, width: int) -> str | None:
    """Name what a column holds in place of posts, if its first values are all of one such kind."""
    first = [value.strip() for value in values[:_ROWS_CHECKED].to_pylist()]
    plainly_posts = width == 1 or columns.key(name) == "text"
    for kind, pattern in _NO_POSTS.items():
        applies = first and (kind == "JSON" or not plainly_posts)
        if applies and all(re.fullmatch(pattern, value) for value in first):
            return kind
    return None
