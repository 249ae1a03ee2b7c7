"""Join labels to posts: by id or, where a file has no ids, by text."""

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
    """Return the `id`, `label` and any `text` of a gold file, which needs no header."""
    labels = read_posts(
        path, task=task, label_column=label_column, labels="required", texts="optional"
    )
    require_labels(labels)
    return labels.filter(["id", "label", "text"])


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


def clashes(posts: pd.DataFrame, known: "pd.Series[str]") -> pd.DataFrame:
    """Return the posts whose id has another text in `known`, beyond case and punctuation."""
    others = posts["id"].map(known)
    suspect = others.notna() & (others != posts["text"])
    if not suspect.any():
        return posts[suspect]
    from offenseval_features.text.words import comparison_keys

    ours, theirs = (comparison_keys(texts[suspect].tolist()) for texts in (posts["text"], others))
    differing: pd.DataFrame = posts[suspect].loc[ours != theirs]
    return differing


def with_ids_of(gold: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Return `other` with the ids that its posts have in `gold`, if either file has no ids.

    Files of the same texts are joined by text, in any order. Otherwise row numbers stand for ids.
    """
    bare, partner = (gold, other) if gold.attrs.get("numbered") else (other, gold)
    if not bare.attrs.get("numbered"):
        return other
    if "text" in gold and "text" in other:
        rows = _occurrences(gold).get_indexer(_occurrences(other))
        if (rows >= 0).all():
            return other.assign(id=gold["id"].array.take(rows))
    # For a file with no ids, `predict` and `annotate` write its row numbers as ids, in any order.
    names_rows = "text" in bare and "label" in partner and set(bare["id"]) == set(partner["id"])
    counts_rows = partner["id"].tolist() == bare["id"].tolist()
    if not (partner.attrs.get("numbered") or names_rows or counts_rows):
        raise InputError(f"{source_of(bare)} has no column of ids to join by. Add one: id.")
    return other


def _occurrences(posts: pd.DataFrame) -> pd.MultiIndex:
    """Identify each post by its text, and by how often that text came before."""
    texts = posts["text"].str.strip()
    return pd.MultiIndex.from_arrays([texts, texts.groupby(texts).cumcount()])


def match_ids(gold: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Return the row of `other` for each row of `gold`. Both must hold the same posts."""
    require_unique_ids(gold)
    require_unique_ids(other)
    other = with_ids_of(gold, other)
    if "text" in gold and "text" in other:
        wrong = clashes(other, gold.set_index("id")["text"])
        if len(wrong):
            line = gold.index[gold["id"] == wrong["id"].iloc[0]][0]
            raise InputError(
                f"{place(source_of(other), wrong.index[0])} is joined by its id or row number to "
                f"{place(source_of(gold), line)}, but their texts differ ({len(wrong):,} such in "
                "all). Give files in which the same post has the same id and text."
            )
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
