"""Read labels in other spellings, such as 0/1 or toxic/ok, as those of a model."""

import logging
from collections.abc import Iterable, Sequence

import pandas as pd

from offenseval.data.formats.stream import place
from offenseval.data.gold import source_of
from offenseval.data.labels import label_key, polarity
from offenseval.data.tasks import TASKS, task_of
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

_TASK_A = TASKS["A"]


def as_models(
    gold: pd.DataFrame, model: Model, positive: Sequence[str], strict: bool
) -> "pd.Series[str]":
    """Return gold labels as the model spells them. `positive` stand for its positive label."""
    classes = [str(label) for label in model.classes_.tolist()]
    if model.positive is None:
        if positive:
            raise InputError(
                f"--positive needs a model of two classes, and this one has {len(classes)}."
            )
        return _respelt(gold, classes, "the model's labels", strict)
    if positive:
        pair = classes[1 - model.positive], classes[model.positive]
        return _as_pair(gold, _named(gold, positive), pair)
    ours, theirs = offensive_of(classes), offensive_of(gold["label"].unique())
    if ours and theirs is not None and not _keys(gold["label"].unique()) <= _keys(classes):
        harmless, offensive = sorted(classes, key=lambda label: label_key(label) in ours)
        return _as_pair(gold, theirs, (harmless, offensive))
    advice = (
        "Give both the same labels, have `evaluate --positive` name each that stands for "
        f"{classes[model.positive]}"
    )
    usual = gold["label"].value_counts().index[:2]
    if ours and offensive_of(usual) is not None and not _keys(usual) <= _keys(classes):
        # The fault is then a third label, such as n/a, and not the pair.
        return _respelt(gold, usual, "the two commonest labels", True, advice)
    return _respelt(gold, classes, "the model's labels", True, advice)


def spelt_alike(
    gold: pd.DataFrame, given: pd.DataFrame, positive: Sequence[str]
) -> "tuple[pd.Series[str], pd.Series[str]]":
    """Return gold and predicted labels in one spelling: the gold ones', or else task A's."""
    right, made = (_keys(posts["label"].unique()) for posts in (gold, given))
    ours = _named(gold, positive) if positive else offensive_of(right)
    theirs = _keys(positive) if positive and made <= right else offensive_of(made)
    # Two pairs that share one label may be three classes, unless one pair is NOT and OFF.
    two_pairs = len(right | made) > 2 and _TASK_A in (task_of(right), task_of(made))
    if ours is not None and theirs is not None and (positive or two_pairs or not right & made):
        return _as_pair(gold, ours, _TASK_A.labels), _as_pair(given, theirs, _TASK_A.labels)
    advice = "Give both the same labels, name the offensive gold ones with --positive"
    classes = sorted(gold["label"].unique())
    return gold["label"], _respelt(given, classes, "the gold labels", bool(positive), advice)


def _keys(labels: Iterable[object]) -> set[str]:
    return set(map(label_key, labels))


def offensive_of(labels: Iterable[object]) -> set[str] | None:
    """Return the offensive one of a usual pair, as a set of keys, or None if it is no such pair.

    A file may lack one of the pair, and so the set may be empty.
    """
    signs = {key: polarity(key) for key in _keys(labels)}
    if len(signs) > 2 or any(task_of([key]) not in (None, _TASK_A) for key in signs):
        return None
    # One telling name is enough, as in none/sexism. Of 1 and 2, though, either may mean yes.
    if any(key.isdigit() and not sign for key, sign in signs.items()):
        return None
    lowest, highest = min(signs.values()), max(signs.values())
    if len(signs) == 1:
        return {1: set(signs), -1: set[str]()}.get(highest)
    return {key for key, sign in signs.items() if sign == highest} if lowest < highest else None


def _named(gold: pd.DataFrame, positive: Sequence[str]) -> set[str]:
    labels = sorted(gold["label"].unique())
    for label in positive:
        if label_key(label) not in _keys(labels):
            raise InputError(
                f"{source_of(gold)} has no label {label[:40]!r}. Give --positive one of its "
                f"labels ({', '.join(labels[:12])}), and repeat the option for several."
            )
    return _keys(positive)


def _as_pair(posts: pd.DataFrame, positive: set[str], pair: Sequence[str]) -> "pd.Series[str]":
    """Return `pair[1]` for the labels whose keys are in `positive`, and `pair[0]` for the rest."""
    names = {old: pair[label_key(old) in positive] for old in sorted(posts["label"].unique())}
    if changes := [f"{old[:40]!r} as {new}" for old, new in names.items() if old != new]:
        logger.info(f"{source_of(posts)}: counting {', '.join(changes)}.")
    return posts["label"].map(names).astype("str")


def _respelt(
    posts: pd.DataFrame,
    classes: Iterable[str],
    whose: str,
    strict: bool,
    advice: str = "Give both the same labels",
) -> "pd.Series[str]":
    """Return labels as `classes` spells them. Unless `strict`, some may be of other classes."""
    spellings = {label_key(label): label for label in classes}
    found = {label: spellings.get(label_key(label)) for label in posts["label"].unique()}
    labels = posts["label"].map(found)
    other = posts["label"][labels.isna()]
    if len(other):
        fault = (
            f"{place(source_of(posts), other.index[0])}: the label {other.iloc[0][:40]!r} is not "
            f"among {whose} ({', '.join(list(spellings.values())[:12])})."
        )
        if strict or len(other) == len(posts):
            raise InputError(f"{fault} {advice}, or choose another --model.")
        logger.info(f"{fault} {len(other):,} such posts count as mistakes.")
    return labels.fillna(posts["label"]).astype("str")
