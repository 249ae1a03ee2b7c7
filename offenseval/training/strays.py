"""Find the labels in training files that are typos, or too rare to learn."""

import logging
import re
from difflib import get_close_matches

import pandas as pd

from offenseval.data.formats.stream import place
from offenseval.data.labels import label_key
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

RARE_SHARE = 0.05  # a label is rare below this share of the commonest's posts
FEWEST_POSTS = 3  # a rare label with fewer cannot be both learnt and scored
FEW_POSTS = 10  # with fewer, its figures are mostly chance
SIMILARITY = 0.65  # of a misspelt label to the right one; OF and OFF have 0.8, NTO and NOT 0.67
SHOWN = 5


def check_labels(labels: "pd.Series[str]", rare_allowed: bool = False) -> None:
    """Refuse labels that are misspelt or very rare, and note those that are rare.

    Parameters
    ----------
    labels : indexed by file and line. A blank is no label.
    rare_allowed : refuse only the misspelt, as when a base model already knows the classes.
    """
    counts = labels[labels != ""].value_counts()
    rare = counts[counts < RARE_SHARE * counts.max()]
    common = {label_key(label): label for label in counts.index.drop(rare.index)}
    faults = []
    for label, count in zip(rare.index, rare, strict=True):
        lines = "; ".join(place(*line) for line in labels.index[labels == label][:SHOWN])
        column = "" if labels.name == "label" else f" in {labels.name}"
        found = f"{label[:40]!r}{column} has {count} of {counts.sum():,} posts ({lines}"
        found += "; …)" if count > SHOWN else ")"
        if like := _misspelling(label_key(label), list(common)):
            faults.append(f"{found}, and looks like a misspelling of {common[like]!r}.")
        elif count < FEWEST_POSTS and not (rare_allowed and len(counts) == 2):
            faults.append(f"{found}, too few to learn and to score.")
        elif count < FEW_POSTS:
            logger.info(f"The label {found}, so its figures are mostly chance.")
    if faults:
        raise InputError(
            "\n".join(f"The label {fault}" for fault in faults[: 2 * SHOWN])
            + f"\nThere are {len(faults) - 2 * SHOWN} more." * (len(faults) > 2 * SHOWN)
            + "\nCorrect those rows or remove them. For a real class, add posts of it, under a "
            "name unlike the others."
        )


def _misspelling(label: str, common: list[str]) -> str | None:
    """Return a common label a letter away from this one, other than a grade such as L1 to L2."""
    near = [
        other
        for other in common
        if abs(len(other) - len(label)) <= 1
        and re.sub(r"\d", "", other) != re.sub(r"\d", "", label)
    ]
    cutoff = max(SIMILARITY, 1 - 1.1 / len(label))
    return next(iter(get_close_matches(label, near, 1, cutoff)), None)
