"""Load a stored model, or the shipped English one."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from offenseval.data.tasks import get_task
from offenseval.model.head import Condition
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError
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


def load(
    path: str | Path | None = None,
    task: str | None = None,
    head: str | None = None,
    fast: bool = False,
) -> Model:
    """Return a stored model.

    Parameters
    ----------
    path : a file that `train` or `Model.save` wrote. By default, the shipped English model.
    task : A, B or C, to make the head with that task's labels the main one.
    head : the name of the head to make the main one, in place of `task`.
    fast : whether to leave out the context network, and score with the folded table alone.
    """
    if fast:
        return load(path, task, head).fast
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
