"""The parts of a report that every study has. Importing this module loads matplotlib."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from offenseval.data.sources import PostSet
from offenseval.report.diagnostics import prediction_plots
from offenseval.report.folder import write_report
from offenseval.report.mistakes import Span, by_class, by_omission, find_mistakes, with_shares
from offenseval.study.features import TrainingFeatures
from offenseval.study.groups import Groups
from offenseval.study.holdout import GroupFits, Outcome
from offenseval.study.options import StudyOptions
from offenseval.svm.arrays import Floats
from offenseval.svm.solver import Fit

MOST_EXPLAINED = 100  # mistakes, since each takes a scoring for each of its words


def provenance(
    options: StudyOptions, features: TrainingFeatures, sets: Iterable[PostSet | None], **more: Any
) -> dict[str, Any]:
    """Return a report's `settings`, with each group's parameters, and its `inputs`."""
    groups = features.groups.items()
    settings = more | options.record()
    settings["groups"] = {name: group.get_params() for name, group in groups}
    settings["vectors"] = {n: g.store_.checksum for n, g in groups if hasattr(g, "store_")}
    vectors = [path for path in (options.glove, options.word2vec) if path and Path(path).is_file()]
    paths = [path for posts in sets if posts for path in posts.paths]
    return {"settings": settings, "inputs": [*paths, *vectors]}


def report_fits(
    fits: GroupFits,
    groups: Groups,
    name: str,
    table: pd.DataFrame,
    note: str,
    figures: dict[str, Figure],
    **more: Any,
) -> None:
    """Write a study's table under `name`, with the mistakes of `groups`, which `note` names."""
    holdout, options = fits.holdout, fits.holdout.options
    plots, mistakes = diagnose(fits.features, holdout.scored, fits.outcomes[groups])
    sets = holdout.training, holdout.development
    write_report(
        str(options.output),
        table.attrs["title"],
        tables={name: table},
        figures=figures | plots,
        mistakes=mistakes,
        notes=[*table.attrs["notes"], f"The mistakes and their plots are those {note}."],
        **provenance(
            options, fits.features, sets, task=holdout.task, labels=holdout.labelling, **more
        ),
    )


def diagnose(
    features: TrainingFeatures, posts: pd.DataFrame, outcome: Outcome
) -> tuple[dict[str, Figure], pd.DataFrame]:
    """Return the plots of an outcome, and its mistakes with each word's share."""

    def decide(fit: Fit, texts: list[str]) -> Floats:
        return fit.decide(features.blocks(texts, fit.coef))

    classes, margins = outcome.fits[0].classes, by_class(outcome.scores).max(axis=1)
    mistakes = find_mistakes(posts, outcome.predicted, confidence=margins)
    surest, shares = mistakes.head(MOST_EXPLAINED), dict[int, list[Span]]()
    # In cross-validation, each mistake is explained by the fit that made it.
    for number, fit in enumerate(outcome.fits):
        own = surest[outcome.fold[surest.index] == number]
        shares |= by_omission(partial(decide, fit), classes, own)
    figures = prediction_plots(posts["label"], outcome.predicted, classes, scores=outcome.scores)
    return figures, with_shares(mistakes, shares)
