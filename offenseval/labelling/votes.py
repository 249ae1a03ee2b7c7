"""Where annotators differ, and what most of them say."""

from collections import Counter
from itertools import pairwise

import pandas as pd

from offenseval.data.tasks import TASKS
from offenseval.labelling.annotators import Annotations
from offenseval.labelling.sheet import HAS_NEXT_TASK, NULL

TIE = ""
_NEXT = dict(pairwise(TASKS))


def tally(labels: pd.DataFrame) -> pd.DataFrame:
    """Return each post's `majority` label and, where annotators differ, their `votes`.

    The majority is the label with most votes: blank in a tie, and NULL if there is no vote.
    """
    groups = labels.groupby(list(labels.columns), dropna=False, sort=False).ngroup()
    distinct = labels[~groups.duplicated()]
    results = [_count(votes) for votes in distinct.to_dict("records")]
    table = pd.DataFrame(results, groups.unique(), ["majority", "votes"], dtype=str)
    return table.loc[groups].set_axis(labels.index)


def _count(votes: dict[object, object]) -> tuple[str, str]:
    cast = {name: label for name, label in votes.items() if isinstance(label, str)}
    ranked = Counter(cast.values()).most_common(2)
    if len(ranked) < 2:
        return (ranked[0][0] if ranked else NULL), ""
    listing = ", ".join(f"{name}: {label}" for name, label in cast.items())
    return (ranked[0][0] if ranked[0][1] > ranked[1][1] else TIE), listing


def decide(annotations: Annotations) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the majority-vote set, and the disagreements with the ties first."""
    posts = annotations.posts
    majority = posts.copy()
    disputes = []
    notes = pd.Series("", posts.index, str)
    above: dict[str, pd.Series[str]] = {}
    for task, labels in annotations.labels.items():
        table = tally(labels)
        if task in above:
            # A task counts only where the majority on the task before it says that it applies.
            ruled_out = ~above[task].isin([*HAS_NEXT_TASK, TIE])
            table["majority"] = table["majority"].mask(above[task] == TIE, TIE)
            table["majority"] = table["majority"].mask(ruled_out, NULL)
        if task in _NEXT:
            above[_NEXT[task]] = table["majority"]
        if task:
            majority[TASKS[task].column] = table["majority"]
        else:
            majority["label"] = table["majority"].mask(labels.isna().all(axis=1), TIE)
        disputed = table["votes"] != ""
        disputes.append(table.join(posts)[disputed].assign(task=task))
        notes = notes.mask(disputed, (notes + "; ").where(notes != "", "") + table["votes"])
    listed = pd.concat(disputes).sort_values("majority", key=lambda m: m != TIE, kind="stable")
    order = ["task", "id", "majority", "votes", *posts.columns]
    return majority.assign(votes=notes).reset_index(), listed.reset_index()[order]
