"""Repeat a study with further seeds, and give the spread of its figures."""

from collections.abc import Sequence

import pandas as pd

from offenseval_features.exceptions import InputError

STATISTICS = ("mean", "std", "min", "max")


def further_seeds(first: int, seeds: int, varies: bool = True) -> range:
    """Return the seeds after the first. `varies` says whether a seed changes the study at all."""
    if seeds < 1:
        raise InputError(f"Expected 1 seed or more, got {seeds}.")
    if seeds > 1 and not varies:
        raise InputError(
            "Every seed would give the same scores, as this study draws no sample and no folds. "
            "Add --sample N, or leave --seeds out."
        )
    return range(first + 1, first + seeds)


def with_spread(
    tables: Sequence[pd.DataFrame], keys: Sequence[str], figures: Sequence[str]
) -> pd.DataFrame:
    """Return the first seed's table, with each figure's statistics over all seeds as new columns.

    Parameters
    ----------
    tables : one for each seed.
    keys : the columns that identify a row.
    figures : the columns to summarise.

    >>> tables = [pd.DataFrame({"row": ["a"], "f1": [f1]}) for f1 in (0.5, 0.75, 1.0)]
    >>> with_spread(tables, ["row"], ["f1"])
      row   f1  seeds  f1_mean  f1_std  f1_min  f1_max
    0   a  0.5      3     0.75    0.25     0.5     1.0
    """
    first = tables[0]
    if len(tables) == 1:
        return first
    rows = pd.concat(tables).groupby(list(keys), dropna=False)
    columns = {f"{figure}_{name}": (figure, name) for figure in figures for name in STATISTICS}
    spread = rows.agg(seeds=(figures[0], "count"), **columns).reset_index()
    return first.merge(spread, "left", on=list(keys))


def describe_seeds(first: int, seeds: int) -> list[str]:
    """Return the note that explains the columns of `with_spread`, if there are several seeds."""
    note = (
        f"Means, standard deviations and ranges are over the seeds {first} to {first + seeds - 1}. "
        f"The other figures are those of seed {first}."
    )
    return [note] if seeds > 1 else []
