"""Fit the LinearSVC of a recipe, and read off the evidence that calibration weighs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval.model.scorer import Floats, Indices
from offenseval.model.table_sums import PASSAGE
from offenseval.svm.design import Design
from offenseval.svm.solver import Fit, Solver
from offenseval.training.calibration import Evidence
from offenseval_features.group import FeatureGroup

# Chosen by cross-validation on the training files of five languages.
PRIOR_USES = 4.0  # smoothing: uses added to each feature, at the classes' own odds
MIN_RATIO = 0.15
TYPICAL_NORM = 4.5  # turns a normalised count back into about one for each use


@dataclass(frozen=True)
class Hyperparameters:
    """What cross-validation chooses."""

    C: float
    balanced: bool


class Fitter:
    """Fits on one design and its labels. Class `outputs[i]` is the positive one of output i."""

    def __init__(
        self,
        groups: Mapping[str, FeatureGroup],
        design: Design,
        codes: NDArray[np.int16],
        outputs: list[int],
    ) -> None:
        self.groups, self.design, self.codes, self.outputs = groups, design, codes, outputs
        self._solvers = [Solver(design) for _ in outputs]

    def fit(self, settings: Hyperparameters, weights: Floats, tolerance: float) -> Fit:
        """Fit on the rows that have weight."""
        balanced = weights
        if settings.balanced:
            totals = np.bincount(self.codes, weights)
            balanced = weights * (totals.mean() / totals.clip(min=1e-9))[self.codes]
        fits = []
        for solver, output in zip(self._solvers, self.outputs, strict=True):
            inside = self.codes == output
            if not weights[inside].any():  # the fold that is left out holds the whole class
                widths = self.design.widths
                zeros: dict[str, Floats] = {name: np.zeros((widths[name], 1)) for name in widths}
                fits.append(Fit(np.array([False, True]), zeros, np.array([-1.0])))
                continue
            scales = self._scales(inside, weights)
            fits.append(
                solver.fit(
                    inside, weights=balanced, C=settings.C, scales=scales, tolerance=tolerance
                )
            )
        coef = {name: np.hstack([fit.coef[name] for fit in fits]) for name in self.groups}
        return Fit(np.array(self.outputs), coef, np.concatenate([fit.intercept for fit in fits]))

    def _scales(self, positive: NDArray[np.bool_], weights: Floats) -> dict[str, Any]:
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

    def evidence(self, fit: Fit, rows: Indices) -> Evidence:
        """Return the figures of some rows that a table's scorer would combine."""
        design = self.design
        scores = fit.decide(design).reshape(len(design), -1)[rows]
        highest, lowest, passage = np.zeros((3, *scores.shape))
        folding = [name for name, group in self.groups.items() if group.folds]
        for output in range(len(self.outputs)) if folding else ():
            source = design.bases[folding[0]].counts
            coef = {name: fit.coef[name][:, output] for name in folding}
            word_scores = design.word_scores(coef)[source].astype(np.float64)
            peaks = np.zeros((len(rows), 3))
            for span, chunk in design.parts():
                inside = np.flatnonzero((rows >= span.start) & (rows < span.stop))
                counts = chunk.counts[source][rows[inside] - span.start]
                peaks[inside] = _peaks(word_scores[counts.indices], counts.indptr)
            highest[:, output], lowest[:, output], best = peaks.T
            above = best / self.groups[folding[0]].norm_.of(PASSAGE) - design.multiply(coef)[rows]
            passage[:, output] = np.where(best > 0, above, 0)
        return Evidence(scores, highest, lowest, passage)


def _peaks(own: Floats, offsets: Indices) -> Floats:
    """Return each post's highest word, lowest word and strongest passage, or 0 for each."""
    sizes = np.diff(offsets)
    sums, ends = np.append(0, np.cumsum(own)), np.arange(1, len(own) + 1)
    passages = sums[ends] - sums[np.maximum(ends - PASSAGE, np.repeat(offsets[:-1], sizes))]
    peaks = np.zeros((len(sizes), 3))
    stacked = np.column_stack([own, -own, passages])
    peaks[sizes > 0] = np.maximum.reduceat(stacked, offsets[:-1][sizes > 0]).clip(min=0)
    return peaks * [1, -1, 1]
