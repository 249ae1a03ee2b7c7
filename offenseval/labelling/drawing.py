"""Choose the posts to label, in one pass over a file of any size."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval.data.gold import source_of
from offenseval_features.exceptions import InputError

BANDS = 10


def band(posts: pd.DataFrame) -> NDArray[np.int64]:
    """Return which tenth of 0 to 1 holds each post's confidence: in task C, its highest."""
    averages = posts.filter(regex="^average")
    if averages.columns.empty:
        raise InputError(
            f"{source_of(posts)} has no confidences (a column called average), so it has no "
            "bands. Give a file like SOLID's, or use --draw random or --draw unsure."
        )
    tenths = np.round(averages.to_numpy(float).max(axis=1) * BANDS, 9)
    return np.asarray(np.minimum(tenths, BANDS - 1), np.int64)


def across_bands(chunks: Iterable[pd.DataFrame], size: int, seed: int = 0) -> pd.DataFrame:
    """Return `size` posts, as many from each confidence band as from any other that has enough.

    They come in shuffled rounds of one post from each band. So the order does not reveal a post's
    confidence, and the bands are still even if the labelling stops early.
    """
    rng = np.random.default_rng(seed)
    held = _lowest(chunks, size, lambda posts: rng.random(len(posts)), band)
    rounds = held.groupby("group").cumcount()
    return held.iloc[np.lexsort((rng.random(len(held)), rounds))].head(size)


def least_sure(chunks: Iterable[pd.DataFrame], size: int, model: Any) -> pd.DataFrame:
    """Return the `size` posts whose two likeliest classes lie closest, the closest first."""

    def margin(posts: pd.DataFrame) -> NDArray[Any]:
        if posts.empty:
            return np.empty(0)
        ranked = np.sort(model.predict_proba(posts["text"]), axis=1)
        return np.asarray(ranked[:, -1] - ranked[:, -2])

    return _lowest(chunks, size, margin, lambda posts: 0)


def _lowest(
    chunks: Iterable[pd.DataFrame],
    size: int,
    key: Callable[[pd.DataFrame], NDArray[Any]],
    group: Callable[[pd.DataFrame], NDArray[np.int64] | int],
) -> pd.DataFrame:
    """Return the `size` posts of each group that have the lowest key, in the key's order."""
    held: list[pd.DataFrame] = []
    for chunk in chunks:
        posts = pd.concat([*held, chunk.assign(key=key(chunk), group=group(chunk))])
        ranks = posts[["key", "group"]].reset_index(drop=True).sort_values("key", kind="stable")
        held = [posts.iloc[ranks.groupby("group").head(size).index]]
    return held[0]
