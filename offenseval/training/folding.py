"""Fold a fitted LinearSVC and its calibration into a `Model`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval.model.head import MAIN, Head
from offenseval.model.scorer import Scorer
from offenseval.model.scoring import Model
from offenseval.model.table import Table
from offenseval.model.unfolded import Unfolded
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
    classes: NDArray[Any],
    tokeniser: Tokeniser,
) -> Model:
    """Return a model of one head. `tokeniser` serves if no group has one."""
    slopes, norm = calibration.slopes, NORMS["root"]
    bias = fit.intercept * slopes + calibration.intercepts
    head = Head(MAIN, classes, calibration.positive, bias, calibration.offsets)
    for group in groups.values():
        if group.folds:
            tokeniser, norm = group.tokeniser_, group.norm_
    table = empty = Table.empty(tokeniser, norm, len(slopes))
    unfolded: list[Scorer] = []
    shown = []
    for name, group in groups.items():
        coef = fit.coef[name] * slopes
        if group.folds:
            folded = group.fold((coef * group.scale_).astype(np.float32))
            table += _table_of(folded, empty)
            shown += strongest(name, folded.features, folded.weights, head)
        else:
            unfolded.append(Unfolded(name, group.get_params(), dict(group.export()), coef))
            shown += strongest(name, group.get_feature_names_out(), coef, head)

    # The table's scores are already multiplied by the slopes.
    peaks = calibration.highest / slopes, calibration.lowest / slopes
    table = replace(table, terms=np.vstack([*peaks, calibration.handicap * slopes]))
    return Model(tokeniser, (table, *unfolded), (replace(head, card={"strongest": shown}),))


def _table_of(folded: Folded, empty: Table) -> Table:
    table = replace(empty, word_scores=folded.word_scores)
    if folded.pairs:
        table = replace(table, pairs=folded.pairs[0].astype(np.int32), pair_scores=folded.pairs[1])
    if folded.ngrams:
        ngrams, scores = folded.ngrams
        table = replace(table, ngram_lines=as_lines(ngrams), ngram_scores=scores)
    return table


def strongest(
    group: str, features: NDArray[np.object_], weights: NDArray[Any], head: Head
) -> list[dict[str, Any]]:
    """Return the features with the largest weights for each of a head's labels, for its card."""
    if head.positive is not None:
        weights = weights * ([-1, 1] if head.positive else [1, -1])
    return [
        {
            "label": label,
            "group": group,
            "feature": features[row],
            "weight": round(float(own[row]), 4),
        }
        for label, own in zip(head.labels.tolist(), weights.T, strict=True)
        for row in np.argsort(-own, kind="stable")[:STRONGEST]
        if own[row] > 0
    ]
