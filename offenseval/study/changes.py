"""The posts that one feature group corrects or breaks: the paper's Tables 3 and 4."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from offenseval.metrics import macro_f1
from offenseval.study.features import TrainingFeatures
from offenseval.study.holdout import GroupFits, Holdout, Outcome
from offenseval_features.exceptions import InputError

FEATURES_SHOWN = 3
TYPICAL_POSTS = 2_000


def find_changes(holdout: Holdout, group: str, base: Iterable[str]) -> pd.DataFrame:
    """Return each post whose label the group changes, with the features that moved it.

    A post is `corrected`, `broken` or, from one wrong label to another, `moved`.
    """
    defaults = holdout.options.default_groups(holdout.training)
    added = defaults.expand([group])
    before = defaults.expand(base) or tuple(name for name in defaults.base if name not in added)
    if not before or set(added) & set(before):
        raise InputError(f"The base already has {group}. Name a --base without it.")
    after = (*before, *added)
    fits = GroupFits(holdout, after, [[after, before]])
    features, outcomes = fits.features, fits.outcomes

    gold = holdout.scored["label"].to_numpy()
    old, new = outcomes[before].predicted, outcomes[after].predicted
    places = np.flatnonzero(old != new)
    change = np.select([new == gold, old == gold], ["corrected", "broken"], "moved")[places]
    posts = holdout.scored.iloc[places]
    typical = holdout.training.posts["text"]
    typical = typical.iloc[:: max(1, len(typical) // TYPICAL_POSTS)]
    described, push = _strongest_features(
        features, added, posts["text"], typical, outcomes[after], old, places
    )
    table = pd.DataFrame(
        {"change": change, "id": posts["id"].array, "gold": gold[places], "base": old[places]}
        | {"new": new[places], "features": described, "text": posts["text"].array}
    )
    order = np.lexsort([-push, change != "broken", change != "corrected"])
    table = table.iloc[order].reset_index(drop=True)
    table.attrs = {
        "title": f"What {group} changes in task {holdout.task}",
        "notes": [
            str(holdout),
            f"Added to {defaults.name(before)}, {group} corrects {(change == 'corrected').sum():,} "
            f"posts and breaks {(change == 'broken').sum():,}: macro-F1 goes from "
            f"{macro_f1(gold, old):.3f} to {macro_f1(gold, new):.3f}.",
            "A feature's figure is what it adds to the new label's score, beyond an average post.",
            *features.cautions,
        ],
    }
    if holdout.options.output is not None:
        from offenseval.study.record import report_fits

        report_fits(fits, after, "changes", table, f"with {group}", {})
    return table


def _column_names(features: TrainingFeatures, name: str) -> list[str]:
    """A user's own transformer need not name its columns."""
    if hasattr(group := features.groups[name], "get_feature_names_out"):
        return list(group.get_feature_names_out())
    return [f"column {number}" for number in range(features.design.widths[name])]


def _strongest_features(
    features: TrainingFeatures,
    groups: tuple[str, ...],
    texts: Iterable[str],
    typical: Iterable[str],
    outcome: Outcome,
    old: NDArray[Any],
    places: NDArray[np.intp],
) -> tuple[list[str], NDArray[np.float64]]:
    """Return, for each changed post, the groups' features that push it most, and their total."""
    if not len(places):
        return [], np.zeros(0)
    names = np.concatenate([_column_names(features, name) for name in groups])
    block = sparse.csr_matrix(features.blocks(texts, groups).matrix())
    # What every post has explains no change, so each feature is measured from its mean.
    usual = np.asarray(features.blocks(typical, groups).matrix().mean(axis=0)).ravel()
    weights = [np.vstack([fit.coef[name] for name in groups]) for fit in outcome.fits]
    weights = [np.hstack([0 * own, own]) if own.shape[1] == 1 else own for own in weights]
    classes = outcome.fits[0].classes.tolist()
    described, totals = [], []
    for row, place in enumerate(places):
        own, values = weights[outcome.fold[place]], block[row].toarray()[0]
        towards = (
            own[:, classes.index(outcome.predicted[place])] - own[:, classes.index(old[place])]
        )
        pushes = (values - usual) * towards
        strongest = np.argpartition(-pushes, min(FEATURES_SHOWN, len(pushes) - 1))[:FEATURES_SHOWN]
        described.append(
            ", ".join(
                f"{'' if values[column] else 'no '}{names[column]} {pushes[column]:+.2f}"
                for column in sorted(strongest, key=lambda column: -pushes[column])
                if pushes[column] >= 0.005
            )
            or "(the base's weights shifted)"
        )
        totals.append(pushes.sum())
    return described, np.array(totals)
