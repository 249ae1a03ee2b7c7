"""Join labels to posts by id."""

import logging
from pathlib import Path

import pandas as pd

from offenseval.data.formats.stream import place
from offenseval.data.posts import iter_posts, read_posts
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)


def read_labels(
    path: Path | str, *, task: str | None = None, label_column: str | None = None
) -> pd.DataFrame:
    """Return the `id` and `label` of a gold or submission file, which needs no header."""
    labels = read_posts(
        path, task=task, label_column=label_column, labels="required", texts="ignored"
    )
    require_labels(labels)
    return labels[["id", "label"]]


def require_labels(posts: pd.DataFrame) -> None:
    """Refuse posts that have confidences alone, where gold labels are needed."""
    if "label" not in posts:
        raise InputError(
            f"{source_of(posts)} has confidences but no gold labels. Give a file with labels, "
            "or name their column with --label-column."
        )


def source_of(posts: pd.DataFrame) -> str:
    """Return the file that posts were read from, for a message."""
    return str(posts.attrs.get("source", "the posts"))


def require_unique_ids(posts: pd.DataFrame) -> None:
    """Refuse posts of which two have the same id."""
    repeated = posts["id"][posts["id"].duplicated()]
    if len(repeated):
        raise InputError(
            f"{place(source_of(posts), repeated.index[0])}: the id {repeated.iloc[0][:40]!r} is "
            "there twice. Give each post its own id."
        )


def match_ids(gold: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Return the row of `other` for each row of `gold`. Both must have the same ids, once each."""
    if gold.attrs.get("numbered") != other.attrs.get("numbered"):
        bare = gold if gold.attrs.get("numbered") else other
        if set(gold["id"]) != set(other["id"]):
            raise InputError(f"{source_of(bare)} has no column of ids to join by. Add one: id.")
    require_unique_ids(gold)
    require_unique_ids(other)
    rows = pd.Index(other["id"]).get_indexer(pd.Index(gold["id"]))
    if (rows < 0).any():
        raise _unmatched(gold[rows < 0], other)
    if len(other) > len(gold):
        raise _unmatched(other[~other["id"].isin(gold["id"])], gold)
    return other.take(rows)


def _unmatched(extra: pd.DataFrame, lacking: pd.DataFrame) -> InputError:
    return InputError(
        f"{place(source_of(extra), extra.index[0])}: the id {extra['id'].iloc[0][:40]!r} is not "
        f"in {source_of(lacking)} ({len(extra):,} such in all). Give files of the same posts."
    )


def with_gold(posts: pd.DataFrame, gold: pd.DataFrame) -> pd.DataFrame:
    """Return posts with the `label` that `gold` gives their ids."""
    return posts.assign(label=match_ids(posts, gold)["label"].array)


def with_texts(labels: pd.DataFrame, path: Path | str) -> pd.DataFrame:
    """Return labelled ids with the `text` that they have in a file of any size."""
    chunks = iter_posts(path, labels="ignored")
    posts = pd.concat(chunk[chunk["id"].isin(labels["id"])] for chunk in chunks)
    texts = labels["id"].map(posts.drop_duplicates("id").set_index("id")["text"])
    if texts.isna().all() or posts.attrs["numbered"] or labels.attrs.get("numbered"):
        raise InputError(
            f"{source_of(labels)} has no column of posts, and none of its ids is in {path}. "
            "Add the posts, or train on the file that its ids refer to."
        )
    if texts.isna().any():
        logger.info(
            f"{source_of(labels)}: left out {texts.isna().sum():,} of {len(labels):,} rows, "
            f"whose ids are not in {path}."
        )
    return labels.assign(text=texts)[texts.notna()]
