"""Star the words that made a post offensive, and leave the rest as typed."""

import re

import numpy as np
from numpy.typing import NDArray

from offenseval.model.scorer import Reading
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError
from offenseval_features.text.scan import END, START
from offenseval_features.text.tokeniser import batches

# Chosen on the development split of the toxic spans, by experiments/english/masking.py.
# A word's strength is its share of the post's score, plus its own score in the table.
PART_OF_LARGEST = 0.5
RUDE_WORD = 7.0  # a word of this strength is starred beside stronger ones too

_VISIBLE = re.compile(r"\S")


def masked(model: Model, texts: list[str], flagged: NDArray[np.bool_]) -> list[str]:
    """Return the posts, with the offending words of the `flagged` ones starred."""
    head = model.heads[0]
    if head.positive is None:
        raise InputError(
            f"Masking needs a model of two classes, and this one has {len(head.labels)}."
        )
    rows, results = np.flatnonzero(flagged).tolist(), list(texts)
    starred: list[str] = []
    for part in batches([texts[row] for row in rows]) if rows else ():
        reading = model.passes((head.name,)).read(part, shares=True)
        starred += _starred(reading, offending(reading, head.start))
    for row, text in zip(rows, starred, strict=True):
        results[row] = text
    return results


def offending(reading: Reading, column: int) -> NDArray[np.bool_]:
    """Return which tokens are among the strongest of their post in a column, or are denied."""
    assert reading.shares is not None
    shares, offsets = reading.shares[:, column], reading.batch.offsets
    own = reading.word_scores if reading.word_scores is not None and column == 0 else 0
    strengths = np.where(shares > 0, shares + own, 0)
    largest = np.maximum.reduceat(np.append(strengths, 0), offsets[:-1]).repeat(np.diff(offsets))
    chosen: NDArray[np.bool_] = strengths > np.clip(PART_OF_LARGEST * largest, 0, RUDE_WORD)
    chosen[reading.denied] = True
    return chosen


def _starred(reading: Reading, chosen: NDArray[np.bool_]) -> list[str]:
    """Replace each visible character of the chosen tokens. Spans count from the first post."""
    whole, pieces, done = "".join(reading.texts), [], 0
    for start, end in reading.batch.tokens[chosen][:, [START, END]].tolist():
        start = max(start, done)  # the words of a hashtag may share one span
        pieces += [whole[done:start], _VISIBLE.sub("*", whole[start:end])]
        done = max(end, start)
    whole = "".join(pieces) + whole[done:]
    ends = np.cumsum(list(map(len, reading.texts))).tolist()
    return [whole[end - len(text) : end] for text, end in zip(reading.texts, ends, strict=True)]
