"""Fit the LinearSVC of a recipe, and read off the evidence that calibration weighs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from offenseval.model.table_sums import PASSAGE
from offenseval.svm.design import Design, Vector
from offenseval.svm.solver import Fit, Solver
from offenseval_features.group import FeatureGroup

# Chosen by cross-validation on the training files of five languages.
PRIOR_USES = 4.0  # imagined uses of each feature, at the classes' own odds
MIN_RATIO = 0.15
TYPICAL_NORM = 4.5  # turns a normalised count back into about one for each use


@dataclass(frozen=True)
class Settings:
    """What cross-validation chooses."""

    C: float
    balanced: bool


class Fitter:
    """Fits on one design and its labels. Class `targets[i]` is the positive one of score i."""

    def __init__(
        self, groups: Mapping[str, FeatureGroup], design: Design, codes: Vector, targets: list[int]
    ) -> None:
        self.groups, self.design, self.codes, self.targets = groups, design, codes, targets
        self._solvers = [Solver(design) for _ in targets]

    def fit(self, settings: Settings, weights: Vector, tolerance: float) -> Fit:
        """Fit on the rows that have weight."""
        balanced = weights
        if settings.balanced:
            totals = np.bincount(self.codes, weights)
            balanced = weights * (totals.mean() / totals.clip(min=1e-9))[self.codes]
        fits = [
            solver.fit(
                self.codes == target,
                weights=balanced,
                C=settings.C,
                scales=self._scales(self.codes == target, weights),
                tolerance=tolerance,
            )
            for solver, target in zip(self._solvers, self.targets, strict=True)
        ]
        coef = {name: np.hstack([fit.coef[name] for fit in fits]) for name in self.groups}
        return Fit(np.array(self.targets), coef, np.concatenate([fit.intercept for fit in fits]))

    def _scales(self, positive: Vector, weights: Vector) -> dict[str, Any]:
        """Stretch each count by its log-count ratio, as Wang and Manning's NBSVM (2012) does."""
        scales: dict[str, Any] = {name: group.emphasis for name, group in self.groups.items()}
        counted = [
            n
            for n, group in self.groups.items()
            if getattr(group, "weights_", None) is not None and group.folds
        ]
        sums = [self.design.correlate(weights * side, counted) for side in (positive, ~positive)]
        for name in counted:
            per_use = self.groups[name].weights_ * self.groups[name].scale_ / TYPICAL_NORM
            inside, outside = sums[0][name], sums[1][name]
            prior = (inside.sum() + 1e-9) / (inside.sum() + outside.sum() + 2e-9)
            odds = (inside / per_use / prior + PRIOR_USES) / (
                outside / per_use / (1 - prior) + PRIOR_USES
            )
            scales[name] *= np.abs(np.log(odds)) + MIN_RATIO
        return scales

    def evidence(self, fit: Fit, rows: Vector) -> Vector:
        """Return rows × scores × the four figures that the scoring kernel combines.

        They are the score, the highest and the lowest word's own, and how far the strongest
        passage lies above the sum over words.
        """
        design = self.design
        evidence = np.zeros((len(rows), len(self.targets), 4))
        evidence[:, :, 0] = fit.decide(design).reshape(len(design), -1)[rows]
        evidence[:, :, 3] = -np.inf
        folding = [name for name, group in self.groups.items() if group.folds]
        if not folding:
            return evidence
        source = design.bases[folding[0]].counts
        passage_norm = self.groups[folding[0]].norm_.of(PASSAGE)
        for score in range(len(self.targets)):
            coef = {name: fit.coef[name][:, score] for name in folding}
            word_scores = design.word_scores(coef)[source].astype(np.float64)
            for span, chunk in design.parts():
                inside = np.flatnonzero((rows >= span.start) & (rows < span.stop))
                counts = chunk.counts[source][rows[inside] - span.start]
                evidence[inside, score, 1:] = _peaks(word_scores[counts.indices], counts.indptr)
            best = evidence[:, score, 3]
            best[:] = np.where(best > 0, best / passage_norm - design.multiply(coef)[rows], -np.inf)
        return evidence


def _peaks(own: Vector, offsets: Vector) -> Vector:
    """Return each post's highest word, lowest word and strongest passage, or 0 for each."""
    sizes = np.diff(offsets)
    sums, ends = np.append(0, np.cumsum(own)), np.arange(1, len(own) + 1)
    passages = sums[ends] - sums[np.maximum(ends - PASSAGE, np.repeat(offsets[:-1], sizes))]
    peaks = np.zeros((len(sizes), 3))
    stacked = np.column_stack([own, -own, passages])
    peaks[sizes > 0] = np.maximum.reduceat(stacked, offsets[:-1][sizes > 0]).clip(min=0)
    return peaks * [1, -1, 1]
