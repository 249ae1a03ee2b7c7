"""Turn held-out scores into probabilities, and choose where the decision falls."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from offenseval.model.head import probabilities
from offenseval.model.table_sums import NO_PASSAGE
from offenseval.svm.design import Vector

# With few posts the weights stay near these: the score counts, and its strongest words do not.
# The last is the intercept.
PRIOR = np.array([3.0, 0.0, 0.0, 0.0])
PRIOR_PRECISION = np.array([0.2, 2.0, 2.0, 0.01])
MIN_SLOPE = 0.05
HANDICAPS = (NO_PASSAGE, 0.6, 0.4, 0.2)  # in units of the margin
LEANINGS = np.linspace(-0.3, 1.3, 33)
SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1]) / 16


@dataclass(frozen=True)
class Calibration:
    """How evidence becomes logits. A decision first takes `offsets` from them."""

    weights: Vector  # scores × (the score, the highest word, the lowest word)
    intercepts: Vector
    handicap: float
    offsets: Vector
    positive: int | None

    def logits(self, evidence: Vector) -> Vector:
        """Return posts × scores."""
        logits: Vector = np.einsum("psk,sk->ps", _lifted(evidence, self.handicap), self.weights)
        return logits + self.intercepts

    def predict(self, evidence: Vector) -> Vector:
        """Return the classes' numbers."""
        shares = probabilities(self.logits(evidence) - self.offsets, self.positive)
        return np.asarray(shares.argmax(1))


def calibrate(
    evidence: Vector, codes: Vector, weights: Vector, positive: int | None
) -> tuple[Calibration, float]:
    """Fit Platt's scaling, with the strongest words beside the score. Also return its log loss."""
    handicaps = (NO_PASSAGE,) if positive is None else HANDICAPS
    fits = [_platt(_lifted(evidence, handicap), codes, weights, positive) for handicap in handicaps]
    best = int(np.argmin([loss for _, _, loss in fits]))
    slopes, intercepts, loss = fits[best]
    calibration = Calibration(slopes, intercepts, handicaps[best], 0 * intercepts, positive)
    offsets = _offsets(calibration.logits(evidence), codes, weights, positive)
    return replace(calibration, offsets=offsets), loss / (weights.sum() or 1)


def _lifted(evidence: Vector, handicap: float) -> Vector:
    """Let the strongest passage, less the handicap, stand in for a lower sum over words."""
    lifted = evidence[:, :, :3].copy()
    lifted[:, :, 0] += (evidence[:, :, -1] - handicap).clip(min=0)
    return lifted


def _platt(
    evidence: Vector, codes: Vector, weights: Vector, positive: int | None
) -> tuple[Vector, Vector, float]:
    """Return the weights and the intercepts with the least penalised log loss, and that loss."""
    width = evidence.shape[1]
    truth = np.eye(max(2, width))[codes]
    columns = slice(None) if positive is None else slice(positive, positive + 1)
    inputs = np.dstack([evidence, np.ones((len(evidence), width))]).transpose(1, 0, 2).copy()

    def loss(flat: Vector) -> tuple[float, Vector]:
        values = flat.reshape(width, -1)
        guess = probabilities((inputs @ values[:, :, None])[:, :, 0].T, positive)
        error = (guess - truth)[:, columns] * weights[:, None]
        strain = (values - PRIOR) * PRIOR_PRECISION
        total = (strain * (values - PRIOR)).sum() / 2
        total -= weights @ np.log(guess[np.arange(len(codes)), codes].clip(1e-300))
        return total, ((error.T[:, None, :] @ inputs)[:, 0] + strain).ravel()

    bounds = [(MIN_SLOPE, None), (0, None), (0, None), (None, None)] * width
    best = minimize(loss, np.tile(PRIOR, width), jac=True, bounds=bounds, method="L-BFGS-B")
    values = best.x.reshape(width, -1)
    return values[:, :-1], values[:, -1], float(best.fun)


def _offsets(logits: Vector, codes: Vector, weights: Vector, positive: int | None) -> Vector:
    """Lean towards the rare classes by the multiple of their log-odds with the best macro-F1.

    The curve is smoothed first, because its peaks are mostly chance.
    """
    size = max(2, logits.shape[1])
    odds = np.log(np.bincount(codes, weights, size) + 1)
    odds = odds - odds.mean() if positive is None else odds[[positive]] - odds[1 - positive]
    scores = []
    for leaning in LEANINGS:
        chosen = probabilities(logits - leaning * odds, positive).argmax(1)
        hits = np.bincount(codes, weights * (chosen == codes), size)
        seen = np.bincount(codes, weights, size) + np.bincount(chosen, weights, size)
        scores.append(np.mean(2 * hits / seen.clip(min=1e-9)))
    edge = len(SMOOTHING) // 2
    smooth = np.convolve(scores, SMOOTHING, "valid")
    ties = LEANINGS[edge:-edge][smooth >= smooth.max() - 1e-9]
    offsets: Vector = np.median(ties) * odds
    return offsets
