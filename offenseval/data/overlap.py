"""Remove development and test posts from training."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval.data.gold import source_of
from offenseval_features.exceptions import InputError
from offenseval_features.text.text_column import TextColumn

logger = logging.getLogger(__name__)


def held_out(posts: pd.DataFrame, others: Iterable[pd.DataFrame]) -> NDArray[np.bool_]:
    """Return which posts are in `others`, by id or by text without case, punctuation or handles."""
    found, keys = np.zeros(len(posts), bool), _keys(posts)
    for other in others:
        if "id" not in posts and (other["text"].str.strip() == "").all():
            raise InputError(
                f"{source_of(other)} has no posts to leave out: it has no rows, or its column of "
                "posts is blank. Check that it was saved in full."
            )
        same_text = np.isin(keys, _keys(other)) & (keys != 0)
        # Posts with no word, such as "@USER 😂", have no key and must match exactly.
        same_text[keys == 0] = posts["text"][keys == 0].isin(other["text"])
        found |= same_text
        if _share_ids(posts, other):
            found |= (posts["id"].isin(other["id"]) & (posts["id"] != "")).to_numpy()
    return found


def remove_held_out(posts: pd.DataFrame, others: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Return posts without those in `others`, and note how many went."""
    others = list(others)
    if not others:
        return posts
    found = held_out(posts, others)
    if found.all():
        raise InputError(
            f"{source_of(posts)}: every post is also a development or test post. "
            "Train on other posts."
        )
    logger.info(
        f"Removed {found.sum():,} development and test posts from training, by id and by "
        f"normalised text; {(~found).sum():,} remain."
    )
    return posts[~found]


def _keys(posts: pd.DataFrame) -> NDArray[np.uint64]:
    from offenseval_features.text.words import comparison_keys

    return comparison_keys(TextColumn(posts["text"])).astype(np.uint64)


def _share_ids(posts: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Say whether equal ids mean the same post. They do not if both files just number rows."""
    if any("id" not in part or part.attrs.get("numbered") for part in (posts, other)):
        return False
    return not (_counts_rows(posts) and _counts_rows(other))


def _counts_rows(posts: pd.DataFrame) -> bool:
    ids = posts["id"].iloc[:100].tolist()
    return any(ids == [str(start + row) for row in range(len(ids))] for start in (0, 1))
