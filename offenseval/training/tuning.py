"""Choose the regularisation, the class balance and the threshold by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from offenseval.metrics import macro_f1
from offenseval.model.scorer import Floats, Indices
from offenseval.training.calibration import Calibration, Evidence, calibrate
from offenseval.training.fitting import Fitter, Hyperparameters
from offenseval_features.progress import track

FIRST_C = 0.2
C_STEP = 2.5
MAX_C_STEPS = 4
TOLERANCE = 3e-3  # of the fits that only compare settings
LOSS_WEIGHT = 0.5  # macro-F1 moves by chance between close settings, and log loss steadies it
TUNING_POSTS = 200_000  # with more posts, a sample of this size chooses the settings
WEAK_POSTS = 1_000_000  # the same for untrusted rows; larger, as the best C depends on their number
FEWEST_OF_A_CLASS = 50  # in that sample
AMPLE_POSTS = 100_000  # with so many, one fold in five is enough to score and calibrate on


@dataclass(frozen=True)
class Validation:
    """Hyperparameters, with what they gave on the posts that were held out."""

    hyperparameters: Hyperparameters
    calibration: Calibration
    rows: Indices
    predicted: Indices
    merit: float  # macro-F1 less a share of the log loss


def tuning_sample(
    codes: NDArray[np.int16], weights: Floats, trusted: NDArray[np.bool_] | None, seed: int
) -> Indices:
    """Return the rows to tune on: all, if they are few. A trusted row is always among them."""
    kept = np.zeros(len(codes), bool) if trusted is None else trusted.copy()
    size = TUNING_POSTS if trusted is None else WEAK_POSTS
    if len(codes) - kept.sum() <= size:
        return np.arange(len(codes))
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~kept & (weights > 0)))
    kept[order[:size]] = True
    drawn = np.bincount(codes[kept], minlength=codes.max() + 1)
    for code in np.flatnonzero(drawn < FEWEST_OF_A_CLASS):
        kept[order[codes[order] == code][:FEWEST_OF_A_CLASS]] = True
    return np.flatnonzero(kept)


def confirming_folds(folds: NDArray[np.int32], scored: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Return the folds that score and calibrate a fit on all rows. Many posts need just one."""
    if scored.sum() < AMPLE_POSTS:
        return folds
    return np.where((folds >= 0) & (folds <= folds.max() // 5), np.int32(0), np.int32(-1))


def tune(
    fitter: Fitter,
    folds: NDArray[np.int32],
    scored: NDArray[np.bool_],
    weights: Floats,
    positive: int | None,
    C: float | None,
    balanced: bool | None,
) -> Validation:
    """Raise or lower C while that helps, then try balanced classes. Given settings are kept."""
    usable = np.unique(folds[folds >= 0]).tolist()
    # If any fold leaves a single class to learn from, use none: the rest would give a false score.
    if any(len(np.unique(fitter.codes[(folds != fold) & (weights > 0)])) < 2 for fold in usable):
        usable = []
    held_out = [np.flatnonzero((folds == fold) & scored) for fold in usable]
    rows = np.concatenate([np.zeros(0, int), *held_out])

    def attempt(settings: Hyperparameters) -> Validation:
        parts = [Evidence(*np.zeros((len(Evidence._fields), 0, len(fitter.outputs))))]
        for fold, some in track(list(zip(usable, held_out, strict=True)), f"C = {settings.C:.3g}"):
            fit = fitter.fit(settings, weights * (folds != fold), TOLERANCE)
            parts.append(fitter.evidence(fit, some))
        evidence = Evidence(*map(np.vstack, zip(*parts, strict=True)))
        codes = fitter.codes[rows]
        calibration, loss = calibrate(evidence, codes, weights[rows], positive)
        predicted = calibration.predict(evidence)
        merit = macro_f1(codes, predicted) - LOSS_WEIGHT * loss if len(rows) else 0.0
        return Validation(settings, calibration, rows, predicted, merit)

    best = first = attempt(Hyperparameters(float(C or FIRST_C), bool(balanced)))
    for factor in (C_STEP, 1 / C_STEP) if C is None else ():
        for _ in range(MAX_C_STEPS):
            tried = attempt(replace(best.hyperparameters, C=best.hyperparameters.C * factor))
            if tried.merit <= best.merit:
                break
            best = tried
        if best is not first:
            break
    if balanced is None:
        tried = attempt(replace(best.hyperparameters, balanced=True))
        best = tried if tried.merit > best.merit else best
    return best
