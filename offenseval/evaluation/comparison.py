"""Compare several files of predictions with the first, on the same gold labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offenseval import metrics
from offenseval.evaluation.predictions import Predictions
from offenseval.evaluation.scores import Evaluation, sliced, stack
from offenseval_features.exceptions import InputError


def short_names(files: Sequence[Path | str]) -> list[str]:
    """Return each file's name, or its whole path where two have the same name."""
    uses = Counter(Path(file).name for file in files)
    return [Path(file).name if uses[Path(file).name] == 1 else str(file) for file in files]


def compare(names: Sequence[str], parts: Sequence[Evaluation], seed: int) -> Evaluation:
    """Return the evaluations as one, with each later file's differences from the first."""
    base, *others = (part.predictions for part in parts)
    compared = [parts[0]]
    for name, part, made in zip(names[1:], parts[1:], others, strict=True):
        pairs = _paired(base, made, name)
        rows = [_difference(rows, seed) for _, rows in sliced(pairs, made.slices)]
        compared.append(
            replace(part, scores=part.scores.join(pd.DataFrame(rows)), differences=_changes(pairs))
        )
    whole = stack("file", names, compared)
    counts = whole.scores.astype({"corrected": "Int64", "broken": "Int64"})
    files = dict(zip(names, (base, *others), strict=True))
    return replace(whole, scores=counts, files=files)


def _paired(base: Predictions, made: Predictions, name: str) -> pd.DataFrame:
    """Return each post's `id`, its `gold`, `base` and `predicted` labels, and its `text`."""
    if not base.posts.index.equals(made.posts.index):
        raise InputError(f"{name} is for another task than the first file. Choose one with --task.")
    # The gold labels may be spelt one way for the first file, and another way for this one.
    golds = pd.DataFrame({"own": made.posts["label"], "base": base.posts["label"]})
    spellings = golds.drop_duplicates("own").set_index("own")["base"]
    texts = made.posts["text"]
    return pd.DataFrame(
        {
            "id": base.posts["id"].array,
            "gold": base.posts["label"].array,
            "base": base.labels.array,
            "predicted": made.labels.map(spellings).fillna(made.labels).array,
            "text": texts.where(texts != "", base.posts["text"]).array,
        }
    )


def _difference(pairs: pd.DataFrame, seed: int) -> dict[str, Any]:
    estimate = metrics.paired_difference(pairs["gold"], pairs["predicted"], pairs["base"], seed)
    right, was_right = (pairs[name] == pairs["gold"] for name in ("predicted", "base"))
    counts = {"corrected": (right & ~was_right).sum(), "broken": (was_right & ~right).sum()}
    return estimate.named("difference") | counts


def _changes(pairs: pd.DataFrame) -> pd.DataFrame:
    rows = pairs[pairs["base"] != pairs["predicted"]]
    right = [rows[name] == rows["gold"] for name in ("predicted", "base")]
    change = pd.Series(np.select(right, ["corrected", "broken"], "still wrong"), rows.index, "str")
    return pd.concat([change.rename("change"), rows], axis=1)
