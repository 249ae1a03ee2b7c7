"""The shipped English model, and the cascade through tasks A, B and C."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offenseval.data.tasks import get_task
from offenseval.model.head import Condition
from offenseval.model.scorer import Indices
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError
from offenseval_features.text.posts import listed
from offenseval_features.text.scan import WORD
from offenseval_features.text.tokeniser import count_by_post

FOLDER = Path(__file__).with_name("weights")
NAME = "english"
PATH = FOLDER / f"{NAME}.model"
# The heads of tasks B and C.
CASCADE = {"type": Condition("label", "OFF"), "target": Condition("type", "TIN")}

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


def load(path: str | Path | None = None, task: str | None = None, head: str | None = None) -> Model:
    """Return a stored model.

    Parameters
    ----------
    path : a file that `train` or `Model.save` wrote. By default, the shipped English model.
    task : A, B or C, to make the head with that task's labels the main one.
    head : the name of the head to make the main one, in place of `task`.
    """
    if head is not None:
        if task:
            raise InputError("Give a task or a head, not both.")
        return load(path).head(head)
    if path is None or path == NAME:
        return _shipped(get_task(task or "A").name)
    model = Model.read(path)
    return _for_task(model, task, path) if task else model


@cache
def _shipped(task: str) -> Model:
    return Model.read(PATH) if task == "A" else _for_task(_shipped("A"), task, PATH)


def _for_task(model: Model, task: str, path: str | Path) -> Model:
    for head in model.heads:
        if set(head.labels.tolist()) <= set(get_task(task).labels):
            return model.head(head.name)
    raise InputError(
        f"{path} gives the labels {', '.join(map(str, model.classes_))}, which are not those "
        f"of task {task}. Leave the task out, or choose another model."
    )


def cascade(texts: Iterable[Any], model: Model | None = None) -> dict[str, NDArray[Any]]:
    """Return the fields of `Verdict` as columns, from one reading of each post.

    If `model` has no heads for tasks B and C, the shipped ones judge the posts that it flags.
    """
    model = model or _shipped("A")
    main, texts = model.heads[0], listed(texts)
    rows: Indices | slice = slice(None)
    if set(CASCADE) <= set(model.head_names[1:]):
        logits = model.logits(texts, (main.name, *CASCADE))
        chosen, probabilities = main.judge(logits[main.name])
    else:
        chosen, probabilities = model.judge(texts)
        model, rows = _shipped("A"), np.flatnonzero(chosen == main.positive)
        logits = model.logits([texts[row] for row in rows], CASCADE)
    columns = {"label": main.named(chosen), "probability": probabilities}
    for head in map(model.find_head, CASCADE):
        columns[head.name] = np.empty(len(texts), object)
        columns[head.name][rows] = head.named(head.decide(logits[head.name]))
    return columns


def classify(texts: Iterable[Any], model: Model | str | Path | None = None) -> list[Verdict]:
    """Label English posts for task A, then B if OFF, then C if TIN.

    Parameters
    ----------
    texts : the posts.
    model : a model or its path, such as `load().adjusted(...)`, in place of the shipped one.

    Examples
    --------
    >>> [verdict.label for verdict in classify(["have a nice day", "you absolute m0r0n"])]
    ['NOT', 'OFF']
    """
    columns = cascade(texts, model if isinstance(model, Model) else load(model))
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return list(map(tuple.__new__, repeat(Verdict), rows))


def mostly_foreign(texts: Sequence[str]) -> bool:
    """Say whether much of an even sample of these posts is not English."""
    sample = [text[:SAMPLE_LENGTH] for text in texts[:: len(texts) // SAMPLE_POSTS + 1]]
    tokeniser = _shipped("A").tokeniser
    batch = tokeniser.read_batch(sample)
    numbers, spelt = batch.tokens[:, WORD], tokeniser.words_of(batch)
    # Words of one or two letters are common to many languages, but for a script's lone signs.
    words = np.array([w.isalpha() and w != "url" and (len(w) > 2 or w > "ÿ") for w in spelt], bool)
    everyday = words & tokeniser.lexicon.cheaper(numbers, EVERYDAY_COST)
    totals, known = count_by_post(words, batch.offsets), count_by_post(everyday, batch.offsets)
    judged = totals >= 3
    foreign = known[judged] < EVERYDAY_SHARE * totals[judged]
    return bool(judged.any() and foreign.mean() > MOSTLY_FOREIGN)
