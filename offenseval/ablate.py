"""`offenseval ablate`: what each feature group adds."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.report.terminal import show

if TYPE_CHECKING:
    import pandas as pd

INTERVALS = "Intervals are 95% bootstrap intervals. * marks a difference whose interval excludes 0."


@options.takes_encoding
def run(
    task: str = "A",
    *,
    groups: Iterable[str] = (),
    base: Iterable[str] = (),
    folds: int | None = None,
    seeds: int = 1,
    **shared: Any,
) -> "pd.DataFrame":
    """Return each half of the ablation, base first, with intervals and paired differences.

    Parameters
    ----------
    task : A, B or C.
    groups : the feature groups to study. By default, the paper's and a few more.
    base : the groups that the others are added to. By default, the vector groups.
    folds : cross-validate on gold labels in so many folds, in place of a development set.
    seeds : repeat with so many seeds, and add the spread of the scores as further columns.
    shared : `encoding`, and the fields of `offenseval.study.options.StudyOptions`, such as `data`.
    """
    from offenseval.study.ablation import ablate
    from offenseval.study.holdout import choose_holdout
    from offenseval.study.options import StudyOptions

    return ablate(choose_holdout(StudyOptions(**shared), task, folds), groups, base, folds, seeds)


@command(
    example="offenseval ablate --task A --data DIR\noffenseval ablate --groups embeddings,emoji"
)
@options.task
@options.groups
@options.base
@options.threshold
@options.filter
@options.folds
@options.seeds
@options.gold
@options.report
@options.of_studies
def main(form: str, **arguments: Any) -> None:
    """Measure what each feature group adds: Table 2 of Fromknecht and Palmer (2020).

    Each group is added to the base, and taken from all. With --groups, the base is the vector
    groups among them, or else the first. The default thresholds are 0.40 (A) and 0.33 (B).
    """
    table = run(**arguments)
    caption = "\n".join(dict.fromkeys([*table.attrs["notes"], INTERVALS, *table["note"].dropna()]))
    show(_readable(table) if form == "table" else table, form, table.attrs["title"], caption)


def _readable(table: "pd.DataFrame") -> "pd.DataFrame":
    import pandas as pd

    rows = []
    for row in table.to_dict("records"):
        low, high = row["difference_low"], row["difference_high"]
        scored, compared = bool(pd.notna(row["macro_f1"])), bool(pd.notna(low))
        mark = " *" if low > 0 or high < 0 else ""
        rows.append(
            {
                "features": row["features"].replace(f"{table['features'][0]} + ", "  + ", 1),
                "macro-F1": row["macro_f1"],
                "interval": f"{row['low']:.3f} to {row['high']:.3f}" if scored else "see below",
                "difference": f"{row['difference']:+.3f}{mark}" if compared else "",
                "its interval": f"{low:+.3f} to {high:+.3f}" if compared else "",
            }
        )
        if "seeds" in row:
            mean = f"{row['macro_f1_mean']:.3f} ± {row['macro_f1_std']:.3f}"
            change = f"{row['difference_mean']:+.3f} ± {row['difference_std']:.3f}"
            rows[-1] |= {"mean ± std": mean * scored, "mean difference": change * compared}
    return pd.DataFrame(rows).replace({"features": {"^all - ": "  - "}}, regex=True)


if __name__ == "__main__":
    main()
