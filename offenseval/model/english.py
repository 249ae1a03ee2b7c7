"""The shipped English models, and the cascade through tasks A, B and C."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offenseval.data.tasks import get_task
from offenseval.model.scoring import Model
from offenseval.model.stored import read_model
from offenseval_features.exceptions import InputError
from offenseval_features.text.posts import listed
from offenseval_features.text.scan import WORD
from offenseval_features.text.tokeniser import count_by_post

FOLDER = Path(__file__).with_name("weights")
NAME = "english"

EVERYDAY_COST = 11.0  # nats: about the 3,000 commonest words
EVERYDAY_SHARE = 0.35  # a post with fewer such words is taken for another language
SAMPLE_POSTS = 200
SAMPLE_LENGTH = 300
MOSTLY_FOREIGN = 0.3


class Verdict(NamedTuple):
    """A post's label and the probability of OFF, its type if OFF, and its target if TIN."""

    label: str
    probability: float
    type: str | None
    target: str | None


def load(path: str | Path | None = None, task: str | None = None) -> Model:
    """Return the model stored at `path`, or else the shipped English one for a task (A)."""
    if path is None or path == NAME:
        return _shipped(get_task(task or "A").name)
    model = read_model(Path(path))
    if task and set(model.classes_.tolist()) - set(get_task(task).labels):
        raise InputError(
            f"{path} gives the labels {', '.join(map(str, model.classes_))}, which are not those "
            f"of task {task}. Leave the task out, or choose another model."
        )
    return model


@cache
def _shipped(task: str) -> Model:
    # The three have one tokeniser, so it is read and indexed once.
    shared = None if task == "A" else _shipped("A").table.tokeniser
    return read_model(FOLDER / f"{task}.model", shared)


def cascade(texts: list[str], first: Model | None = None) -> dict[str, NDArray[Any]]:
    """Return the fields of `Verdict` as columns. `first` stands in for task A's model."""
    first = first or _shipped("A")
    chosen, probabilities = first.judge(texts)
    columns = {"label": first.classes_.astype(object)[chosen], "probability": probabilities}
    rows = np.flatnonzero(chosen == first.positive)
    for column, task in (("type", "B"), ("target", "C")):
        columns[column] = np.empty(len(texts), object)
        if len(rows):
            model = _shipped(task)
            chosen, _ = model.judge([texts[row] for row in rows.tolist()])
            columns[column][rows] = model.classes_.astype(object)[chosen]
            rows = rows[columns[column][rows] == "TIN"]
    return columns


def classify(texts: Iterable[Any], model: Model | None = None) -> list[Verdict]:
    """Label English posts for task A, then B if OFF, then C if TIN.

    `model` may be `load().adjusted(...)`, for another threshold or for word lists.

    >>> [verdict.label for verdict in classify(["have a nice day", "you absolute m0r0n"])]
    ['NOT', 'OFF']
    """
    columns = cascade(listed(texts), model)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return list(map(tuple.__new__, repeat(Verdict), rows))


def mostly_foreign(texts: Sequence[str]) -> bool:
    """Say whether much of an even sample of these posts is not English."""
    sample = [text[:SAMPLE_LENGTH] for text in texts[:: len(texts) // SAMPLE_POSTS + 1]]
    tokeniser = _shipped("A").table.tokeniser
    batch = tokeniser.read_batch(sample)
    numbers, spelt = batch.tokens[:, WORD], tokeniser.words_of(batch)
    # Words of one or two letters are common to many languages, but for a script's lone signs.
    words = np.array([w.isalpha() and w != "url" and (len(w) > 2 or w > "ÿ") for w in spelt], bool)
    everyday = words & tokeniser.lexicon.cheaper(numbers, EVERYDAY_COST)
    totals, known = count_by_post(words, batch.offsets), count_by_post(everyday, batch.offsets)
    judged = totals >= 3
    foreign = known[judged] < EVERYDAY_SHARE * totals[judged]
    return bool(judged.any() and foreign.mean() > MOSTLY_FOREIGN)
