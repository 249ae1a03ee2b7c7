"""Choose the regularisation, the class balance and the threshold by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np

from offenseval.metrics import macro_f1
from offenseval.svm.design import Vector
from offenseval.training.calibration import Calibration, calibrate
from offenseval.training.fitting import Fitter, Settings
from offenseval_features.progress import track

FIRST_C = 0.2
C_STEP = 2.5
MAX_C_STEPS = 4
TOLERANCE = 3e-3  # of the fits that only compare settings
LOSS_WEIGHT = 0.5  # macro-F1 moves by chance between close settings, and log loss steadies it
TUNING_POSTS = 200_000  # of more, a sample chooses the settings
WEAK_POSTS = 1_000_000  # the same for untrusted rows, whose number bears on the best settings
FEWEST_OF_A_CLASS = 50  # in that sample
AMPLE_POSTS = 100_000  # a fifth of so many is enough to score and calibrate on


@dataclass(frozen=True)
class Trial:
    """Settings, with what they gave on the posts that were held out."""

    settings: Settings
    calibration: Calibration
    rows: Vector
    predicted: Vector
    merit: float


def tuning_sample(codes: Vector, weights: Vector, trusted: Vector | None, seed: int) -> Vector:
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


def confirming_folds(folds: Vector, judged: Vector) -> Vector:
    """Return the folds that score and calibrate a fit on all rows. Of many posts, one is enough."""
    if judged.sum() < AMPLE_POSTS:
        return folds
    return np.where((folds >= 0) & (folds <= folds.max() // 5), np.int8(0), np.int8(-1))


def tune(
    fitter: Fitter,
    folds: Vector,
    judged: Vector,
    weights: Vector,
    positive: int | None,
    C: float | None,
    balanced: bool | None,
) -> Trial:
    """Walk C up or down while that helps, then try balanced classes. Given settings are kept."""
    # A fold that holds all of some class leaves nothing to learn that class from.
    present = np.unique(fitter.codes[weights > 0])
    usable = [
        fold
        for fold in np.unique(folds[folds >= 0]).tolist()
        if len(np.unique(fitter.codes[(folds != fold) & (weights > 0)])) == len(present)
    ]
    held_out = [np.flatnonzero((folds == fold) & judged) for fold in usable]
    rows = np.concatenate([np.zeros(0, int), *held_out])

    def attempt(settings: Settings) -> Trial:
        parts = [np.zeros((0, len(fitter.targets), 4))]
        for fold, some in track(list(zip(usable, held_out, strict=True)), f"C = {settings.C:.3g}"):
            parts.append(
                fitter.evidence(fitter.fit(settings, weights * (folds != fold), TOLERANCE), some)
            )
        evidence, codes = np.concatenate(parts), fitter.codes[rows]
        calibration, loss = calibrate(evidence, codes, weights[rows], positive)
        predicted = calibration.predict(evidence)
        merit = macro_f1(codes, predicted) - LOSS_WEIGHT * loss if len(rows) else 0.0
        return Trial(settings, calibration, rows, predicted, merit)

    best = first = attempt(Settings(C or FIRST_C, bool(balanced)))
    for factor in (C_STEP, 1 / C_STEP) if C is None else ():
        for _ in range(MAX_C_STEPS):
            trial = attempt(replace(best.settings, C=best.settings.C * factor))
            if trial.merit <= best.merit:
                break
            best = trial
        if best is not first:
            break
    if balanced is None:
        trial = attempt(replace(best.settings, balanced=True))
        best = trial if trial.merit > best.merit else best
    return best
