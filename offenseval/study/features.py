"""Compute the training posts' features once, then fit many models on them."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse
from xxhash import xxh3_128

from offenseval.data.discretise import Filter, labels_at
from offenseval.study.cautions import caution_about
from offenseval.svm.design import Design, fit_groups
from offenseval.svm.solver import Fit, Solver
from offenseval_features.group import FeatureGroup, Matrix
from offenseval_features.parsing.parse_cache import parse_ahead, parsed_language
from offenseval_features.progress import track
from offenseval_features.storage import entry_key, trim
from offenseval_features.text.text_column import TextColumn
from offenseval_features.workers import distribute

LARGE_CHAIN = 6  # fits. On a large design, short chains cost little more and use more cores
CACHED_POSTS = 5_000  # fits on fewer are so quick that the cache does not keep them


@dataclass(frozen=True)
class FitPlan:
    """One fit: its groups (by default, all), how confidences become labels, and a fold left out.

    With no `threshold`, the posts' `label` stands, or else task C takes its likeliest class.
    """

    groups: tuple[str, ...] | None = None
    threshold: float | None = None
    filter: Filter | None = None
    fold: int | None = None

    def labels(self, posts: pd.DataFrame, task: str) -> NDArray[Any]:
        if self.threshold is None and "label" in posts:
            return posts["label"].to_numpy()
        return labels_at(posts, task, self.threshold)

    def keeps(self, posts: pd.DataFrame) -> NDArray[np.bool_]:
        kept = self.filter.keeps(posts) if self.filter else np.ones(len(posts), bool)
        return kept if self.fold is None else kept & (posts["fold"].to_numpy() != self.fold)


class TrainingFeatures:
    """The feature groups, fitted to training posts, and those posts' blocks."""

    def __init__(
        self,
        groups: Mapping[str, FeatureGroup],
        posts: pd.DataFrame,
        task: str,
        others: Sequence[pd.DataFrame] = (),
    ) -> None:
        """`others` are the posts that will be scored. `cautions` are notes on their scores."""
        self.cautions = caution_about(groups.values(), others)
        texts = TextColumn(posts["text"])
        if language := parsed_language(groups.values()):
            parse_ahead(chain(texts, *(other["text"] for other in others)), language)
        fit_groups(groups, texts)
        self.groups, self.task = groups, task
        self.design = Design.build(groups, texts)
        self.supervision = posts.drop(columns=["id", "text"])
        if "label" in posts:  # as a category, the labels are quicker to copy for each fit
            self.supervision["label"] = self.supervision["label"].astype("category")

    def blocks(self, texts: Iterable[str], groups: Iterable[str] | None = None) -> Design:
        """Return the blocks of other posts."""
        return Design.build({name: self.groups[name] for name in groups or self.groups}, texts)

    def fit(self, chains: Sequence[Sequence[FitPlan]]) -> dict[FitPlan, Fit]:
        """Fit every plan. Each starts from the one before it in its chain.

        Chains are independent, so the result is the same on any number of cores.
        """
        chains = list(filter(None, chains))
        design, started = self.design, time.time()
        if design.name is None and len(design) >= CACHED_POSTS:
            design = replace(design, name=_digest(design))  # the solver caches a named one's fits
        if self.design.name is not None:
            chains = [
                c[at : at + LARGE_CHAIN] for c in chains for at in range(0, len(c), LARGE_CHAIN)
            ]
        work = partial(_fit_chain, design, self.supervision, self.task)
        done = track(distribute(work, chains, threads=True), "Fitting", len(chains))
        fitted = {plan: fit for fits in done for plan, fit in fits.items()}
        if design.name is not None:
            trim(started)
        return fitted


def _digest(design: Design) -> str:
    """Return a cache key for every number in a design, and for the code that fits it."""
    blocks: list[Matrix] = [own for b in design.bases.values() for own in (b.rows, b.features)]
    for chunk in design.chunks:
        blocks += [*chunk.counts.values(), *chunk.direct.values()]
    numbers = xxh3_128()
    for block in blocks:
        arrays = (block.data, block.indices, block.indptr) if issparse(block) else (block,)
        for array in arrays:
            numbers.update(np.ascontiguousarray(array).ravel().data)
    sources = {name: basis.counts for name, basis in design.bases.items()}
    return entry_key(numbers.hexdigest(), design.widths, sources, [b.shape for b in blocks])


def _fit_chain(
    design: Design, posts: pd.DataFrame, task: str, plans: Sequence[FitPlan]
) -> dict[FitPlan, Fit]:
    solver = Solver(design)
    fits = {}
    for plan in plans:
        kept = plan.keeps(posts)
        weights = None if kept.all() else kept.astype(np.float64)
        fits[plan] = solver.fit(plan.labels(posts, task), groups=plan.groups, weights=weights)
    return fits
