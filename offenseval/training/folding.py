"""Fold a fitted LinearSVC and its calibration into a `Model`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from offenseval.model.head import MAIN, Head
from offenseval.model.scorer import Scorer
from offenseval.model.scoring import Model
from offenseval.model.table import Table
from offenseval.model.unfolded import Unfolded
from offenseval.svm.design import Vector
from offenseval.svm.solver import Fit
from offenseval.training.calibration import Calibration
from offenseval_features.group import FeatureGroup
from offenseval_features.groups.word_group import Folded
from offenseval_features.text.keys import as_lines
from offenseval_features.text.norms import NORMS
from offenseval_features.text.tokeniser import Tokeniser

STRONGEST = 25  # features that the card keeps, for each group and class


def fold(
    groups: Mapping[str, FeatureGroup],
    fit: Fit,
    calibration: Calibration,
    classes: Vector,
    tokeniser: Tokeniser,
) -> Model:
    """Return a model of one head. `tokeniser` serves if no group has one."""
    slopes, norm = calibration.weights[:, 0], NORMS["root"]
    for group in groups.values():
        if group.folds:
            tokeniser, norm = group.tokeniser_, group.norm_
    table = empty = Table.empty(tokeniser, norm, len(slopes))
    unfolded: list[Scorer] = []
    strongest = []
    for name, group in groups.items():
        coef = fit.coef[name] * slopes
        if group.folds:
            folded = group.fold((coef * group.scale_).astype(np.float32))
            table += _table_of(folded, empty)
            features, weights = folded.features, folded.weights
        else:
            unfolded.append(Unfolded(name, group.get_params(), dict(group.export()), coef))
            features, weights = group.get_feature_names_out(), coef
        strongest += _strongest(name, features, weights, classes.tolist(), calibration.positive)

    terms = np.vstack([calibration.weights[:, 1:].T / slopes, calibration.handicap * slopes])
    bias, card = fit.intercept * slopes + calibration.intercepts, {"strongest": strongest}
    head = Head(MAIN, classes, calibration.positive, bias, calibration.offsets, card=card)
    return Model(tokeniser, (replace(table, terms=terms), *unfolded), (head,))


def _table_of(folded: Folded, empty: Table) -> Table:
    table = replace(empty, word_scores=folded.word_scores)
    if folded.pairs:
        table = replace(table, pairs=folded.pairs[0].astype(np.int32), pair_scores=folded.pairs[1])
    if folded.ngrams:
        ngrams, scores = folded.ngrams
        table = replace(table, ngram_lines=as_lines(ngrams), ngram_scores=scores)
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
