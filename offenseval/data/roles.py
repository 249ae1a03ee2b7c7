"""Choose the columns of posts and of ids, by their names and by what their first rows hold."""

import logging
import re
from collections.abc import Mapping
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from offenseval.data import columns
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

Need = Literal["required", "optional", "ignored"]
Cells = Mapping[str, pa.ChunkedArray]  # the first rows of each column

_ROWS_CHECKED = 200
_NO_POSTS = {
    "numbers or flags": r"(?i)[-+]?\d[\d.,\s]*[km]?( comments?)?|true|false|n/?a|nan|null|-",
    "links": r"https?://\S+",
    "JSON": r"""(?s)\{\s*(["'].*)?\}|\[\s*([{\["'].*)?\]""",
}


def identify(cells: Cells, source: str, text_column: str | None, texts: Need) -> dict[str, str]:
    """Return the columns that serve as `id` and `text`, where the file has them."""
    roles = {}
    others = [name for name in cells if columns.key(name) != columns.key(text_column or "")]
    if (column := _ids(cells, others, source)) is not None:
        roles["id"] = column
    if text_column:
        roles["text"] = columns.require(cells, text_column, source)
    elif texts != "ignored" and (column := _texts(cells, source, texts == "required")):
        roles["text"] = column
    elif texts == "required":
        keys = [columns.key(name) for name in cells if name != roles.get("id")]
        if keys and all(key.startswith(columns.AVERAGE + columns.STD) for key in keys):
            raise InputError(
                f"{source} has ids and confidences but no text, as SOLID's public release does. "
                "The version with the tweets went to the shared task's registered teams: ask its "
                "authors for it, or add a column called text."
            )
        raise InputError(
            f"{source}: found no column of posts. {columns.listing(list(cells))} Name one with "
            "--text-column (in nested JSON, as data.text), or add a header line if there is none."
        )
    return roles


def _ids(cells: Cells, names: list[str], source: str) -> str | None:
    """Return the column of ids that best tells rows apart: in a file of comments, posts repeat."""
    found = columns.matching(names, columns.ID)
    if len(found) > 1:
        distinct = {name: pc.count_distinct(cells[name]).as_py() for name in found}
        found = [name for name in found if distinct[name] == max(distinct.values())]
    return columns.find(found, columns.ID, source)


def _texts(cells: Cells, source: str, required: bool) -> str | None:
    """Return the column with a usual name for posts, passing over those that hold other things."""
    named = columns.matching(cells, columns.TEXT)
    filled = {name: cells[name].filter(pc.not_equal(cells[name], "")) for name in named}
    other = {name: _other_content(name, filled[name], len(cells)) for name in named}
    fit = [name for name in named if not other[name]]
    if named and not fit and required:
        raise InputError(
            f"{source}: column {named[0]!r} holds {other[named[0]]}, and no posts. "
            f"{columns.listing(list(cells))} Name the posts with --text-column."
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
