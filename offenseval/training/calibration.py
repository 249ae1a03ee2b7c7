"""Turn held-out scores into probabilities, and choose where the decision falls."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from offenseval.model.head import probabilities
from offenseval.model.scorer import Floats, Indices
from offenseval.model.table_sums import NO_PASSAGE

# For the score, the highest word, the lowest word and the intercept. With few posts the weights
# stay near these: the score counts, and its strongest words do not.
PRIOR = np.array([3.0, 0.0, 0.0, 0.0])
PRIOR_PRECISION = np.array([0.2, 2.0, 2.0, 0.01])
MIN_SLOPE = 0.05
HANDICAPS = (NO_PASSAGE, 0.6, 0.4, 0.2)  # to take from a passage's score, in SVM margins
ODDS_MULTIPLES = np.linspace(-0.3, 1.3, 33)  # thresholds to try, times the classes' log-odds
SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1]) / 16


class Evidence(NamedTuple):
    """What a table's scorer combines, each as posts × outputs.

    Parameters
    ----------
    score : the SVM's.
    highest, lowest : the own scores of the post's highest and lowest word.
    passage : how far its strongest passage lies above its sum over words.
    """

    score: Floats
    highest: Floats
    lowest: Floats
    passage: Floats

    def features(self, handicap: float) -> Floats:
        """Return posts × outputs × (score, highest, lowest), with a strong passage in the score."""
        lifted = self.score + (self.passage - handicap).clip(min=0)
        return np.dstack([lifted, self.highest, self.lowest])


@dataclass(frozen=True)
class Calibration:
    """How evidence becomes logits. A decision first takes `offsets` from them."""

    slopes: Floats  # this and the next three have a number for each output
    highest: Floats
    lowest: Floats
    intercepts: Floats
    handicap: float
    offsets: Floats
    positive: int | None

    def logits(self, evidence: Evidence) -> Floats:
        """Return posts × outputs."""
        weights = np.column_stack([self.slopes, self.highest, self.lowest])
        logits: Floats = (evidence.features(self.handicap) * weights).sum(axis=2) + self.intercepts
        return logits

    def predict(self, evidence: Evidence) -> Indices:
        """Return the classes' numbers."""
        shares = probabilities(self.logits(evidence) - self.offsets, self.positive)
        return np.asarray(shares.argmax(1))


def calibrate(
    evidence: Evidence, codes: NDArray[np.int16], weights: Floats, positive: int | None
) -> tuple[Calibration, float]:
    """Fit Platt's scaling, with the strongest words beside the score. Also return its log loss."""
    handicaps = (NO_PASSAGE,) if positive is None else HANDICAPS
    fits = [_platt(evidence.features(handicap), codes, weights, positive) for handicap in handicaps]
    best = int(np.argmin([loss for _, loss in fits]))
    (slopes, highest, lowest, intercepts), loss = fits[best]
    calibration = Calibration(
        slopes, highest, lowest, intercepts, handicaps[best], 0 * intercepts, positive
    )
    offsets = _offsets(calibration.logits(evidence), codes, weights, positive)
    return replace(calibration, offsets=offsets), loss / (weights.sum() or 1)


def _platt(
    features: Floats, codes: NDArray[np.int16], weights: Floats, positive: int | None
) -> tuple[Floats, float]:
    """Return the rows of `PRIOR` × outputs with the least penalised log loss, and that loss."""
    width = features.shape[1]
    truth = np.eye(max(2, width))[codes]
    columns = slice(None) if positive is None else slice(positive, positive + 1)
    inputs = np.dstack([features, np.ones((len(features), width))]).transpose(1, 0, 2).copy()

    def loss(flat: Floats) -> tuple[float, Floats]:
        values = flat.reshape(width, -1)
        guess = probabilities((inputs @ values[:, :, None])[:, :, 0].T, positive)
        error = (guess - truth)[:, columns] * weights[:, None]
        penalty = (values - PRIOR) * PRIOR_PRECISION
        total = (penalty * (values - PRIOR)).sum() / 2
        total -= weights @ np.log(guess[np.arange(len(codes)), codes].clip(1e-300))
        return total, ((error.T[:, None, :] @ inputs)[:, 0] + penalty).ravel()

    bounds = [(MIN_SLOPE, None), (0, None), (0, None), (None, None)] * width
    best = minimize(loss, np.tile(PRIOR, width), jac=True, bounds=bounds, method="L-BFGS-B")
    return best.x.reshape(width, -1).T, float(best.fun)


def _offsets(
    logits: Floats, codes: NDArray[np.int16], weights: Floats, positive: int | None
) -> Floats:
    """Favour the rare classes by the multiple of their log-odds with the best macro-F1.

    The curve is smoothed first, because its peaks are mostly chance.
    """
    size = max(2, logits.shape[1])
    odds = np.log(np.bincount(codes, weights, size) + 1)
    odds = odds - odds.mean() if positive is None else odds[[positive]] - odds[1 - positive]
    scores = []
    for multiple in ODDS_MULTIPLES:
        chosen = probabilities(logits - multiple * odds, positive).argmax(1)
        hits = np.bincount(codes, weights * (chosen == codes), size)
        seen = np.bincount(codes, weights, size) + np.bincount(chosen, weights, size)
        scores.append(np.mean(2 * hits / seen.clip(min=1e-9)))
    edge = len(SMOOTHING) // 2
    smooth = np.convolve(scores, SMOOTHING, "valid")
    ties = ODDS_MULTIPLES[edge:-edge][smooth >= smooth.max() - 1e-9]
    offsets: Floats = np.median(ties) * odds
    return offsets
