"""The parts of a report that every study has."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval.study.features import TrainingFeatures
from offenseval.study.holdout import Outcome
from offenseval.study.options import StudyOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def record_settings(
    options: StudyOptions, features: TrainingFeatures, **more: Any
) -> dict[str, Any]:
    """Return the options, each group's parameters, and the checksums of the vectors."""
    groups = features.groups.items()
    return {
        **more,
        **options.record(),
        "groups": {name: group.get_params() for name, group in groups},
        "vectors": {n: group.store_.checksum for n, group in groups if hasattr(group, "store_")},
    }


def diagnose(
    features: TrainingFeatures, posts: pd.DataFrame, outcome: Outcome
) -> tuple[dict[str, "Figure"], pd.DataFrame]:
    """Return the plots of an outcome, and its mistakes with each word's share."""
    from offenseval.report.diagnostics import by_class, prediction_plots
    from offenseval.report.mistakes import MOST_OMITTED, by_omission, find_mistakes

    classes = outcome.fits[0].classes
    figures = prediction_plots(posts["label"], outcome.predicted, classes, scores=outcome.scores)
    margin = by_class(outcome.scores).max(axis=1)
    mistakes = find_mistakes(
        posts.assign(id=range(len(posts))), outcome.predicted, confidence=margin
    )
    places = mistakes["id"].to_numpy(int)
    shares = mistakes["shares"].tolist()
    # In cross-validation, each mistake is explained by the fit that made it.
    for number, fit in enumerate(outcome.fits):

        def decide(texts: list[str], fit: Any = fit) -> NDArray[Any]:
            return np.asarray(fit.decide(features.blocks(texts, fit.coef)))

        rows = np.flatnonzero(outcome.fold[places[:MOST_OMITTED]] == number)
        texts, labels = (mistakes[column].iloc[rows].tolist() for column in ("text", "predicted"))
        for row, spans in zip(rows, by_omission(decide, classes).spans(texts, labels), strict=True):
            shares[row] = spans
    ids = posts["id"].to_numpy()[places]
    return figures, mistakes.assign(id=ids, shares=pd.Series(shares, dtype=object))
