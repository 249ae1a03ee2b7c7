"""Fit the LinearSVC of a recipe, and read off the evidence that calibration weighs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from offenseval.svm.design import Design, Vector
from offenseval.svm.solver import Fit, Solver
from offenseval_features.group import FeatureGroup

# Chosen by cross-validation on the training files of five languages.
GROUP_SCALES = {"words": 0.5, "base": 10.0}
PRIOR_USES = 4.0  # imagined uses of each feature, at the classes' own odds
MIN_RATIO = 0.15
TYPICAL_NORM = 4.5  # turns a normalised count back into about one for each use
COUNTED_GROUPS = ("words", "chars")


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
        scales: dict[str, Any] = {name: GROUP_SCALES.get(name, 1.0) for name in self.groups}
        counted = [name for name in self.groups if name in COUNTED_GROUPS]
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
        """Return rows × scores × (the score, the highest word's own, the lowest word's own)."""
        evidence = np.zeros((len(rows), len(self.targets), 3))
        evidence[:, :, 0] = fit.decide(self.design).reshape(len(self.design), -1)[rows]
        for score in range(len(self.targets)):
            coef = {name: block[:, score] for name, block in fit.coef.items()}
            for source, word_scores in self.design.word_scores(coef).items():
                for span, chunk in self.design.parts():
                    counts = chunk.counts[source]
                    inside = np.flatnonzero((rows >= span.start) & (rows < span.stop))
                    counts = counts[rows[inside] - span.start]
                    worded = np.diff(counts.indptr) > 0
                    own, starts = word_scores[counts.indices], counts.indptr[:-1][worded]
                    evidence[inside[worded], score, 1] = np.maximum.reduceat(own, starts).clip(
                        min=0
                    )
                    evidence[inside[worded], score, 2] = np.minimum.reduceat(own, starts).clip(
                        max=0
                    )
        return evidence
