"""Check that two files mean the same post by the same id."""

import pandas as pd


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
