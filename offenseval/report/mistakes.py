"""A model's mistakes, surest first, with each word's share of the wrong answer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from offenseval.model.explanation import Explanation
from offenseval.report.diagnostics import by_class

MOST_SHOWN = 1_000  # mistakes that are explained and put on the page
MOST_OMITTED = 100  # the same, where explaining takes a scoring for each word
_MOST_PARTS = 60  # a longer post is left out a run of words at a time


class Span(NamedTuple):
    """A stretch of a post, and how far it moved the score towards the predicted label."""

    start: int
    end: int
    share: float


@dataclass(frozen=True)
class Omission:
    """Explains any classifier: a word's share is what the predicted label loses without it."""

    decide: Callable[[list[str]], ArrayLike]
    classes: list[Any]

    def spans(self, texts: list[str], labels: list[Any]) -> list[tuple[Span, ...]]:
        """Return each text's words with their shares of its label, from one call of `decide`."""
        parts = [_parts(text) for text in texts]
        variants = [
            text[:start] + text[end:]
            for text, places in zip(texts, parts, strict=True)
            for start, end in [(0, 0), *places]
        ]
        scores = iter(by_class(self.decide(variants)) if variants else ())
        spans = []
        for label, places in zip(labels, parts, strict=True):
            column = self.classes.index(label)
            whole, *rest = np.array(list(islice(scores, len(places) + 1)))[:, column].tolist()
            pairs = zip(places, rest, strict=True)
            spans.append(tuple(Span(*place, whole - score) for place, score in pairs))
        return spans


def by_omission(
    decide: Callable[[list[str]], ArrayLike], classes: Sequence[Any] | NDArray[Any]
) -> Omission:
    """Return an `explain` for a classifier whose scores do not split into words' shares."""
    return Omission(decide, list(classes))


def _parts(text: str) -> list[tuple[int, int]]:
    words = [match.span() for match in re.finditer(r"\S+", text)]
    step = max(1, -(-len(words) // _MOST_PARTS))
    return [(words[at][0], words[at : at + step][-1][1]) for at in range(0, len(words), step)]


def find_mistakes(
    posts: pd.DataFrame,
    predicted: ArrayLike,
    *,
    confidence: ArrayLike | None = None,
    explain: Callable[[str], Explanation] | Omission | None = None,
) -> pd.DataFrame:
    """Return the `id`, `gold`, `predicted`, `confidence`, `text` and `shares` of each mistake.

    `explain` is a model's `explain` or `by_omission(...)`. Only the surest mistakes get shares.
    """
    rows = posts.reindex(columns=["id", "label", "text"]).rename(columns={"label": "gold"})
    rows.insert(2, "predicted", np.asarray(predicted))
    if confidence is not None:
        rows.insert(3, "confidence", np.asarray(confidence, dtype=float))
    rows = rows[rows["gold"] != rows["predicted"]].fillna({"text": ""})
    if confidence is not None:
        rows = rows.sort_values("confidence", ascending=False, kind="stable")

    spans: list[tuple[Span, ...]] = []
    if isinstance(explain, Omission):
        surest = rows.head(MOST_OMITTED)
        spans = explain.spans(surest["text"].tolist(), surest["predicted"].tolist())
    elif explain is not None:
        spans = [_towards_label(explain(text)) for text in rows["text"].head(MOST_SHOWN)]
    rows = rows.reset_index(drop=True)
    return rows.assign(shares=pd.Series(spans + [()] * (len(rows) - len(spans)), dtype=object))


def _towards_label(explanation: Explanation) -> tuple[Span, ...]:
    sign = 1 if explanation.towards == explanation.label else -1
    return tuple(Span(word.start, word.end, sign * word.share) for word in explanation.shares)
