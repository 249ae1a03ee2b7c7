"""A model's mistakes, surest first, with each word's share of the wrong answer."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from offenseval.model.explanation import Explanation

MOST_SHOWN = 1_000  # mistakes that are explained and put on the page
_MOST_PARTS = 60  # a longer post is left out a run of words at a time


class Span(NamedTuple):
    """A stretch of a post, and how far it moved the score towards the predicted label."""

    start: int
    end: int
    share: float


def by_class(scores: ArrayLike) -> NDArray[np.float64]:
    """Return a column of scores for each class. A single score is that of the second of two."""
    values = np.asarray(scores, dtype=float)
    if values.ndim == 1 or values.shape[1] == 1:
        return np.column_stack([-values, values])
    return values


def by_omission(
    decide: Callable[[list[str]], ArrayLike], classes: Iterable[Any], mistakes: pd.DataFrame
) -> dict[int, list[Span]]:
    """Explain any classifier: a word's share is what the predicted label loses without it.

    The keys are the index of `mistakes`, which has `text` and `predicted`. `decide` is called once.
    """
    parts = list(map(_parts, mistakes["text"]))
    variants = [
        text[:start] + text[end:]
        for text, places in zip(mistakes["text"], parts, strict=True)
        for start, end in [(0, 0), *places]
    ]
    scores, spans = iter(by_class(decide(variants)) if variants else ()), {}
    for row, label, places in zip(mistakes.index, mistakes["predicted"], parts, strict=True):
        column = list(classes).index(label)
        whole, *rest = np.array(list(islice(scores, len(places) + 1)))[:, column].tolist()
        spans[row] = [Span(*at, whole - score) for at, score in zip(places, rest, strict=True)]
    return spans


def _parts(text: str) -> list[tuple[int, int]]:
    words = [match.span() for match in re.finditer(r"\S+", text)]
    step = max(1, -(-len(words) // _MOST_PARTS))
    return [(words[at][0], words[at : at + step][-1][1]) for at in range(0, len(words), step)]


def find_mistakes(
    posts: pd.DataFrame,
    predicted: ArrayLike,
    *,
    confidence: ArrayLike | None = None,
    explain: Callable[[str], Explanation] | None = None,
) -> pd.DataFrame:
    """Return the `id`, `gold`, `predicted`, `confidence`, `text` and `shares` of each mistake.

    The index is the post's place in `posts`. A model's `explain` gives the surest their shares.
    """
    rows = posts.reindex(columns=["id", "label", "text"]).rename(columns={"label": "gold"})
    rows = rows.reset_index(drop=True)
    rows.insert(2, "predicted", np.asarray(predicted))
    if confidence is not None:
        rows.insert(3, "confidence", np.asarray(confidence, dtype=float))
    rows = rows[rows["gold"] != rows["predicted"]].fillna({"text": ""})
    if confidence is not None:
        rows = rows.sort_values("confidence", ascending=False, kind="stable")
    surest = rows["text"].head(MOST_SHOWN).to_dict()
    shares = {row: _towards_label(explain(text)) for row, text in surest.items()} if explain else {}
    return with_shares(rows, shares)


def with_shares(mistakes: pd.DataFrame, shares: Mapping[Any, Sequence[Span]]) -> pd.DataFrame:
    """Return the mistakes with the `shares` of those whose index is among the keys."""
    spans = [tuple(shares.get(row, ())) for row in mistakes.index]
    return mistakes.assign(shares=pd.Series(spans, mistakes.index, object))


def _towards_label(explanation: Explanation) -> list[Span]:
    sign = 1 if explanation.towards == explanation.label else -1
    return [Span(word.start, word.end, sign * word.share) for word in explanation.shares]
