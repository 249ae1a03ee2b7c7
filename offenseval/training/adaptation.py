"""Adapt a base model to a user's labels, and keep all its scorers and its other heads.

Labelled posts are of two sorts. A fair sample of a community's posts can show that its standard
differs, and the base's score is then weighed anew beside fresh features. Posts that were picked,
because the base got them wrong or scored them high, show nothing about all other posts. They only
get local corrections (see `corrections`).
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval.data.labels import label_key, polarity
from offenseval.metrics import macro_f1
from offenseval.model.derived import Derived
from offenseval.model.head import Condition, Head
from offenseval.model.scorer import Floats, Indices
from offenseval.model.scoring import Model
from offenseval.model.stored import Contents, as_arrays
from offenseval.model.unfolded import Unfolded
from offenseval.svm.design import fitting_sample
from offenseval.training.corrections import Corrector
from offenseval.training.folding import strongest
from offenseval.training.targets import Target
from offenseval.training.trainer import Trainer
from offenseval_features.exceptions import InputError
from offenseval_features.group import Arrays, FeatureGroup, Matrix
from offenseval_features.text.lexicon import MIN_COUNT, Lexicon
from offenseval_features.text.private import storable

BASE = "base"  # the name of the base's score among the feature groups
NEW_WORD_COST = 11.0
# What a fair sample must show. Chosen with experiments/english/adaptation.py.
FEWEST_POSTS, FEWEST_OF_A_CLASS = 100, 10
MIN_INFORMEDNESS = 0.1  # the base's mean recall, on a scale from chance (0) to perfect (1)
# Top-scored posts, or those that the base is unsure of, lack the clear cases of some class.
FEWEST_CLEAR, CLEAR_LEAD = 5, 2.0  # posts, and the log-odds by which their class leads
# With a larger share of mistakes, some may have been added to the sample. The new model must then
# clearly beat the base at its best threshold, as it does where the labels mean something else.
FEW_MISTAKES, CLEAR_GAIN = 0.15, 0.05
CHANCE_GAIN = 0.5  # divided by the root of the rarest class's size, what luck alone may gain


class BaseScores(FeatureGroup):
    """A feature for each logit of a model's main head."""

    scale, emphasis = True, 0.5

    def __init__(self, model: Model) -> None:
        self.model = model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return none: the model is not a JSON value, so `_export` identifies it."""
        return {}

    def _transform(self, texts: list[str]) -> Matrix:
        name = self.model.heads[0].name
        return self.model.logits(texts, [name])[name]

    def _columns(self) -> Iterable[str]:
        return (f"score {number}" for number in range(len(self.model.heads[0].bias)))

    def _export(self) -> Arrays:
        """Return the model's arrays, from which the cache of features makes its key."""
        model = self.model
        return as_arrays(Contents(model.tokeniser, model.scorers, model.heads, model.allow))


def with_new_words(base: Model, posts: list[str]) -> Model:
    """Return the model with the words that these posts repeat in its lexicon, scored as before."""
    tokeniser = base.tokeniser
    tokens = replace(tokeniser, lexicon=Lexicon()).read(storable(posts))
    repeated = sorted(tokens.words[word] for word in np.flatnonzero(tokens.counts() >= MIN_COUNT))
    spelt = tokeniser.spell(repeated)  # a disguise of a known word is no new word
    new = [word for word, read in zip(repeated, spelt, strict=True) if word == read]
    return base.over(replace(tokeniser, lexicon=tokeniser.lexicon.including(new, NEW_WORD_COST)))


def matched(base: Model, target: Target, positive: Any) -> tuple[Model, Target] | None:
    """Return the base and the target with the same labels, or None if theirs do not correspond."""
    head, labels = base.heads[0], target.classes.tolist()
    keys, known = list(map(label_key, labels)), list(map(label_key, head.labels.tolist()))
    if set(keys) <= set(known):
        places = [known.index(key) for key in keys]
        kept = None if head.positive is None else known[head.positive]
        if kept and positive is not None and label_key(positive) != kept:
            raise InputError(
                f"The base model's positive label is {head.labels[head.positive]}, and an adapted "
                "model keeps it. Leave --positive out."
            )
    elif head.positive is not None and len(labels) <= 2:
        if positive is not None:
            signs = [1 if key == label_key(positive) else -1 for key in keys]
        else:
            signs = list(map(polarity, labels))
        if signs[0] == (signs[1] if len(signs) == 2 else 0):
            raise InputError(
                f"It is unclear which of the labels {', '.join(map(str, labels))} stands for the "
                f"base model's {head.labels[head.positive]}. Name it with --positive."
            )
        first_is_positive = signs[0] > (signs[1] if len(signs) == 2 else 0)
        first = head.positive if first_is_positive else 1 - head.positive
        places = [first, 1 - first][: len(labels)]
    elif len(labels) == 1:
        raise InputError(f"The only label, {labels[0]!r}, is not one of the base model's.")
    else:
        return None
    if len(labels) == len(known) and (head.positive is not None or places == sorted(places)):
        return _relabelled(base, target, places), target
    return base, Target(target.name, head.labels, np.array(places, np.int16)[target.codes])


def _relabelled(base: Model, target: Target, places: list[int]) -> Model:
    """Give the main head the target's labels. `places` says which of its own each stands for."""
    main = base.heads[0]
    names = dict(zip(main.labels[places].tolist(), target.classes.tolist(), strict=True))
    for head in base.heads:
        if head.condition and head.condition.head == main.name:
            condition = Condition(main.name, names[head.condition.label])
            base = base.with_head(head.name, condition=condition)
    positive = None if main.positive is None else places.index(main.positive)
    return base.with_head(labels=target.classes, positive=positive)


def adapt(base: Model, target: Target, trainer: Trainer, corrections_only: bool) -> Model:
    """Return the base, adapted in its main head to a target with the same labels."""
    posts, (weights, scored) = trainer.posts[:], trainer.rows_of(target)
    pieces, codes = storable(fitting_sample(posts)), target.codes
    corrector = Corrector.of(base, posts, pieces)
    before = corrector.scores.argmax(axis=1)
    base_f1 = macro_f1(codes[scored], before[scored])

    refitted = None
    if not corrections_only and _may_be_fair(codes[scored], corrector.scores[scored]):
        refitted = trainer.fit(target, base.positive)
        to_beat = base_f1
        if np.mean(codes[scored] != before[scored]) > FEW_MISTAKES:
            gain = max(CLEAR_GAIN, CHANCE_GAIN / np.sqrt(np.bincount(codes[scored]).min()))
            to_beat = _best_f1(corrector.scores[scored], codes[scored]) + gain
        if refitted.card["scores"].get("macro_f1", 0) <= to_beat:
            refitted = None
    if refitted is None:
        model = base
        card = trainer.card([BASE], target, *_held_out(corrector, target, trainer))
        card["strongest"] = []
    else:
        model, card = _rescaled(base, refitted), refitted.card
        corrector = Corrector.of(model, posts, pieces)

    coef = corrector.fit(codes, weights)
    table = corrector.table(coef)
    model = replace(model, scorers=(*model.scorers, table))
    wrong = (before != codes) & (weights > 0)
    learnt = model.judge([posts[row] for row in np.flatnonzero(wrong)])[0] == codes[wrong]
    card["recipe"]["adaptation"] = "corrections" if refitted is None else "sample"
    card["scores"] |= {"base_macro_f1": base_f1, "mistakes": int(wrong.sum())}
    card["scores"]["learnt"] = int(learnt.sum())
    words = np.array(model.tokeniser.lexicon.words, object)
    card["strongest"] += strongest("corrections", words, table.word_scores, model.heads[0])
    return model.with_head(card=card)


def _may_be_fair(gold: NDArray[np.int16], scores: Floats) -> bool:
    """Say whether the posts are enough, span the base's scores, and show it to beat chance."""
    predicted, classes = scores.argmax(axis=1), scores.shape[1]
    sizes = np.bincount(gold, minlength=classes)
    if len(gold) < FEWEST_POSTS or sizes.min() < FEWEST_OF_A_CLASS:
        return False
    second, first = np.sort(scores, axis=1)[:, -2:].T
    if np.sum(np.bincount(predicted, first - second >= CLEAR_LEAD) >= FEWEST_CLEAR) < 2:
        return False
    recall = np.mean(np.bincount(gold, gold == predicted) / sizes)
    return bool((recall - 1 / classes) / (1 - 1 / classes) >= MIN_INFORMEDNESS)


def _best_f1(scores: Floats, gold: NDArray[np.int16]) -> float:
    """Return the best macro-F1 that any shift of one class's scores gives."""
    shifts = np.kron(np.linspace(-8, 8, 33)[:, None], np.eye(scores.shape[1]))
    return max(macro_f1(gold, (scores + shift).argmax(axis=1)) for shift in shifts)


def _held_out(corrector: Corrector, target: Target, trainer: Trainer) -> tuple[Indices, Indices]:
    """Return the posts that may be scored, and their labels after the other folds' corrections."""
    weights, scored = trainer.rows_of(target)
    folds, predicted = trainer.folds_of(target, scored), np.zeros(len(weights), np.intp)
    for fold in np.unique(folds[scored]).tolist():
        scores = corrector.scores_with(corrector.fit(target.codes, weights * (folds != fold)))
        predicted[folds == fold] = scores[folds == fold].argmax(axis=1)
    return np.flatnonzero(scored), predicted[scored]


def _rescaled(base: Model, refitted: Model) -> Model:
    """Return the base with a main head that scores as `refitted` does."""
    main, own = base.heads[0], refitted.heads[0]
    coef, others = _base_and_own(refitted, main.start)
    derived = Derived(coef - np.eye(len(coef)), own.bias, 0, main.start)
    return replace(base, scorers=(*base.scorers, derived, *others)).with_head(offsets=own.offsets)


def built_on(base: Model, own: Model) -> Model:
    """Return a model with new heads that use the base's score. The base's heads are hidden."""
    main, width = base.heads[0], max(head.columns.stop for head in base.heads)
    coef, others = _base_and_own(own, width)
    derived = Derived(coef, np.zeros(coef.shape[1]), width - main.start, main.start)
    heads: list[Head] = [replace(head, start=head.start + width) for head in own.heads]
    heads += [
        replace(
            head, name=f"{BASE} {head.start}", condition=None, attribute=False, hidden=True, deny=()
        )
        for head in base.heads
    ]
    return replace(base, scorers=(*base.scorers, derived, *others), heads=tuple(heads))


def _base_and_own(model: Model, start: int) -> tuple[Floats, list[Any]]:
    """Return a model's weights of the base's logits, and its other scorers moved by `start`."""
    weights, others = [], list[Any]()
    for scorer in model.scorers:
        if isinstance(scorer, Unfolded) and scorer.name == BASE:
            weights.append(scorer.coef * scorer.arrays["scale"])
        else:
            others.append(scorer)
    return np.hstack(weights), [replace(scorer, start=scorer.start + start) for scorer in others]
