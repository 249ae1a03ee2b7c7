"""The gradient-boosted trees above a network's summaries, and the search for their settings."""

from collections.abc import Mapping
from typing import TypeAlias

import lightgbm
import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import ParameterGrid

from offenseval.folds import draw_folds
from offenseval.neural.methods import Settings
from offenseval_features.composer.devices import threads
from offenseval_features.group import Matrix
from offenseval_features.progress import track

TreeSettings: TypeAlias = Mapping[str, float]

GRID = {"num_leaves": [7, 31], "min_data_in_leaf": [10, 40]}
GRID_FOLDS = 5
PATIENCE = 20  # rounds without a lower validation loss


def _fixed(labels: NDArray[np.int64], settings: Settings) -> dict[str, object]:
    classes = int(labels.max()) + 1
    return {
        "objective": "multiclass" if classes > 2 else "binary",
        "num_class": classes if classes > 2 else 1,
        "learning_rate": 0.1,
        "feature_fraction": 0.1,
        "max_bin": 15,
        "feature_pre_filter": False,
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": threads(),
        "seed": settings.seed,
        "verbosity": -1,
    }


def boost(
    features: Matrix,
    labels: NDArray[np.int64],
    held: NDArray[np.bool_],
    trees: TreeSettings,
    settings: Settings,
) -> lightgbm.Booster:
    """Train on the rows that are not `held`, until those stop improving."""
    training = lightgbm.Dataset(features[~held], labels[~held])
    return lightgbm.train(
        {**_fixed(labels, settings), **trees},
        training,
        settings.max_trees,
        valid_sets=[training.create_valid(features[held], labels[held])],
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
    )


def class_probabilities(booster: lightgbm.Booster, features: Matrix) -> NDArray[np.float64]:
    """Return a column for each class, also where there are two."""
    answer = np.asarray(booster.predict(features, num_threads=threads()))
    return answer if answer.ndim == 2 else np.column_stack([1 - answer, answer])


def search_grid(features: Matrix, labels: NDArray[np.int64], settings: Settings) -> TreeSettings:
    """Return the point of `GRID` with the lowest cross-validated log loss."""
    count = min(GRID_FOLDS, np.bincount(labels).min())
    drawn = draw_folds(np.arange(len(labels)), labels, count, settings.seed)
    folds = [(np.flatnonzero(drawn != k), np.flatnonzero(drawn == k)) for k in range(count)]
    data = lightgbm.Dataset(features, labels)

    def loss(trees: TreeSettings) -> float:
        history = lightgbm.cv(
            {**_fixed(labels, settings), **trees},
            data,
            settings.max_trees,
            folds=folds,
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        )
        [means] = (losses for name, losses in history.items() if name.endswith("-mean"))
        return float(np.min(np.asarray(means)))

    best: TreeSettings = min(track(list(ParameterGrid(GRID)), "Searching the grid"), key=loss)
    return best
