"""Fold a fitted LinearSVC and its calibration into a `Model`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from offenseval.model.scoring import Model
from offenseval.model.table import Table
from offenseval.model.unfolded import Unfolded
from offenseval.svm.design import Vector
from offenseval.svm.solver import Fit
from offenseval.training.base import BaseScores
from offenseval.training.calibration import Calibration
from offenseval_features.group import FeatureGroup
from offenseval_features.groups.chars import CharNgrams
from offenseval_features.groups.document_vectors import DocumentVectors
from offenseval_features.groups.word_group import WordGroup
from offenseval_features.groups.words import WordNgrams
from offenseval_features.text.keys import as_lines
from offenseval_features.text.norms import NORMS
from offenseval_features.text.tokeniser import Tokeniser

FOLDING = (BaseScores, CharNgrams, DocumentVectors, WordNgrams)
WORDS_AT_ONCE = 50_000
STRONGEST = 25  # features that the card keeps, for each group and class


def fold(
    groups: Mapping[str, FeatureGroup],
    fit: Fit,
    calibration: Calibration,
    classes: Vector,
    tokeniser: Tokeniser,
) -> Model:
    """Return the model. `tokeniser` serves if no group has one."""
    slopes = calibration.weights[:, 0]
    folding = {name: group for name, group in groups.items() if isinstance(group, FOLDING)}
    norm = NORMS["root"]
    for group in folding.values():
        tokeniser, norm = group.tokeniser_, group.norm_
    table = empty = Table.empty(tokeniser, norm, len(slopes))
    unfolded, strongest = [], []
    labels = classes.tolist()
    for name, group in groups.items():
        coef = fit.coef[name] * slopes
        features, weights = group.get_feature_names_out(), coef
        if name in folding:
            part = _table_of(group, coef * group.scale_, empty)
            table += part
            if isinstance(group, DocumentVectors):  # its words say more than its dimensions
                features, weights = np.array(tokeniser.lexicon.words, object), part.word_scores
            elif not isinstance(group, BaseScores):
                weights = coef * (group.weights_ * group.scale_)[:, None]
        else:
            unfolded.append(Unfolded(name, group.get_params(), dict(group.export()), coef))
        strongest += _strongest(name, features, weights, labels, calibration.positive)

    bias = fit.intercept * slopes + calibration.intercepts - calibration.offsets
    terms = np.vstack([bias, calibration.weights[:, 1:].T / slopes, calibration.handicap * slopes])
    card = {"strongest": strongest}
    return Model(
        classes, calibration.positive, table, terms, calibration.offsets, tuple(unfolded), card
    )


def _table_of(group: WordGroup, coef: Vector, empty: Table) -> Table:
    """Return one group's table, from the weights of its unscaled columns."""
    if isinstance(group, BaseScores):
        return group.table @ coef
    coef = coef.astype(np.float32)
    lexicon, scores = empty.tokeniser.lexicon, empty.word_scores.copy()
    for start in range(0, len(lexicon), WORDS_AT_ONCE):
        rows, features = group.word_features(lexicon.words[start : start + WORDS_AT_ONCE])
        scores[start + rows] = features @ coef
    table = replace(empty, word_scores=scores)
    if isinstance(group, CharNgrams):
        ngram_scores = coef * group.weights_[:, None]
        return replace(table, ngram_lines=as_lines(group.ngrams_), ngram_scores=ngram_scores)
    if isinstance(group, WordNgrams):
        pair_scores = (coef * group.weights_[:, None])[len(group.words_) :]
        return replace(
            table, pairs=lexicon.find(group.words_)[group.pairs_], pair_scores=pair_scores
        )
    return table


def _strongest(
    group: str, features: Vector, weights: Vector, labels: list[Any], positive: int | None
) -> list[dict[str, Any]]:
    if positive is not None:
        weights = weights * ([-1, 1] if positive else [1, -1])
    return [
        {
            "label": label,
            "group": group,
            "feature": features[row],
            "weight": round(float(own[row]), 4),
        }
        for label, own in zip(labels, weights.T, strict=True)
        for row in np.argsort(-own, kind="stable")[:STRONGEST]
        if own[row] > 0
    ]
