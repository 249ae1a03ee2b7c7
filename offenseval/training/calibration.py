"""Turn held-out scores into probabilities, and choose where the decision falls."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from offenseval.model.scoring import probabilities
from offenseval.svm.design import Vector

# With few posts the weights stay near these: the score counts, and its strongest words do not.
PRIOR = np.array([3.0, 0.0, 0.0])
PRIOR_PRECISION = np.array([0.2, 2.0, 2.0])
MIN_SLOPE = 0.05
LEANINGS = np.linspace(-0.3, 1.3, 33)
SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1]) / 16


@dataclass(frozen=True)
class Calibration:
    """Logits are `evidence · weights + intercepts`. A decision takes `offsets` from them."""

    weights: Vector  # scores × 3
    intercepts: Vector
    offsets: Vector
    positive: int | None

    def logits(self, evidence: Vector) -> Vector:
        """Return posts × scores."""
        logits: Vector = np.einsum("psk,sk->ps", evidence, self.weights) + self.intercepts
        return logits

    def predict(self, evidence: Vector) -> Vector:
        """Return the classes' numbers."""
        chosen: Vector = probabilities(self.logits(evidence) - self.offsets, self.positive).argmax(
            1
        )
        return chosen


def calibrate(
    evidence: Vector, codes: Vector, weights: Vector, positive: int | None
) -> tuple[Calibration, float]:
    """Fit Platt's scaling, with the strongest words beside the score. Also return its log loss."""
    width = evidence.shape[1]
    truth = np.eye(max(2, width))[codes]
    columns = slice(None) if positive is None else slice(positive, positive + 1)

    def unpack(values: Vector) -> Calibration:
        return Calibration(
            values[width:].reshape(width, 3), values[:width], np.zeros(width), positive
        )

    def loss(values: Vector) -> tuple[float, Vector]:
        calibration = unpack(values)
        guess = probabilities(calibration.logits(evidence), positive)
        error = (guess - truth)[:, columns] * weights[:, None]
        strain = (calibration.weights - PRIOR) * PRIOR_PRECISION
        total = (strain * (calibration.weights - PRIOR)).sum() / 2 + values[:width] @ values[
            :width
        ] / 200
        total -= weights @ np.log(guess[np.arange(len(codes)), codes].clip(1e-300))
        slopes = np.einsum("ps,psk->sk", error, evidence) + strain
        return total, np.append(error.sum(0) + values[:width] / 100, slopes)

    start = np.append(np.zeros(width), np.tile(PRIOR, width))
    bounds = [(None, None)] * width + [(MIN_SLOPE, None), (0, None), (0, None)] * width
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B")
    calibration = unpack(best.x)
    offsets = _offsets(calibration.logits(evidence), codes, weights, positive)
    calibration = Calibration(calibration.weights, calibration.intercepts, offsets, positive)
    return calibration, float(best.fun / (weights.sum() or 1))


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
