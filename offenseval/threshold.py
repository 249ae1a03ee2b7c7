"""`offenseval threshold`: where to cut confidences into labels."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.report.terminal import show
from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    import pandas as pd

STRATEGIES = {"average": ["average"], "filter": ["filter"], "both": ["average", "filter"]}


@options.takes_encoding
def run(
    task: str | None = None,
    *,
    strategy: str = "both",
    groups: Iterable[str] = (),
    span: tuple[float, float] | None = None,
    search: bool = False,
    seeds: int = 1,
    write: Path | str | None = None,
    **shared: Any,
) -> "pd.DataFrame":
    """Return macro-F1 for each task, strategy, validation set and threshold.

    `best` marks each curve's best row, and `compromise` the threshold with the best mean.

    Parameters
    ----------
    task : A, B or C. By default, both A and B.
    strategy : `average` keeps every post, `filter` only the clear ones, and `both` tries each.
    groups : the feature groups. By default, the paper's.
    span : the first and last threshold to try. `threshold` gives a single one instead.
    search : also try a grid of other bounds than those of `filter`.
    seeds : repeat on so many samples, and add the spread of the scores as further columns.
    write : a file for the training posts, with the labels that did best.
    shared : `encoding`, and the fields of `offenseval.study.options.StudyOptions`, such as `data`.
    """
    import pandas as pd

    from offenseval.data.output import check_output
    from offenseval.seeds import describe_seeds, further_seeds
    from offenseval.study.groups import as_groups
    from offenseval.study.options import StudyOptions
    from offenseval.study.thresholds import Sweep, choose_tasks, report

    given, groups = StudyOptions(**shared), as_groups(groups)
    if strategy not in STRATEGIES:
        raise InputError(f"There is no strategy {strategy!r}. Choose average, filter or both.")
    if strategy == "average" and given.filter is not None:
        raise InputError("The average strategy has no filter. Use --strategy filter or both.")
    if given.threshold is not None and span is not None:
        raise InputError("Give either one --threshold or a --range of them.")
    tasks, others = choose_tasks(given, task), further_seeds(given.seed, seeds, given.is_random)
    if write is not None and len(tasks) > 1:
        raise InputError("--write writes one task's training file. Choose it with --task.")
    span = span if given.threshold is None else (given.threshold, given.threshold)
    strategies = STRATEGIES[strategy] + ["search"] * search
    sweeps = [Sweep(given, own, strategies, span) for own in tasks]
    if write is not None:
        check_output(write, sweeps[0].paths)
    for sweep in sweeps:
        sweep.run(groups)
        repeats = (Sweep(replace(given, seed=s), sweep.task, strategies, span) for s in others)
        sweep.add_spread(repeat.run(groups) for repeat in repeats)
    rows = pd.concat([sweep.rows for sweep in sweeps], ignore_index=True)
    if given.output is not None:
        report(sweeps, rows, seeds)
    if write is not None:
        sweeps[0].write_posts(Path(write))
    about_seeds = describe_seeds(given.seed, seeds)
    rows.attrs = {"notes": {sweep.task: " ".join([str(sweep), *about_seeds]) for sweep in sweeps}}
    return rows


@command(
    example="offenseval threshold --strategy filter --data DIR\n"
    "offenseval threshold --task A --data DIR --search --write labelled.tsv"
)
@click.option("--task", type=options.TASK, help="The task of OffensEval.  [default: A and B]")
@click.option(
    "--strategy",
    type=click.Choice(list(STRATEGIES)),
    default="both",
    help="Cut every post's average confidence, or first filter out the unsure posts.",
)
@click.option(
    "--range",
    "span",
    type=(float, float),
    metavar="FIRST LAST",
    help="The thresholds to try, 0.01 apart.  [default: 0.25 0.60]",
)
@options.threshold
@options.filter
@click.option("--search", is_flag=True, help="Also try a grid of bounds for the filter.")
@click.option(
    "--write",
    type=options.FILE,
    help="Write the training posts with the labels that did best on the development set.",
)
@options.groups
@options.seeds
@options.gold
@options.report
@options.of_studies
def main(form: str, **arguments: Any) -> None:
    """Find where to cut confidences into labels: Figure 1 of Fromknecht and Palmer (2020).

    Each threshold is scored on the development set and on OLID's test set. The default filters
    are the paper's. Task C takes the likeliest class, so only a filter's bound can vary.
    """
    from offenseval.study.thresholds import OPTIMISTIC, curves_side_by_side, summarise

    rows = run(**arguments)
    if form != "table":
        show(rows, form)
        return
    for task, own in rows.groupby("task"):
        show(curves_side_by_side(own), form, f"Macro-F1 at each threshold, task {task}")
        best = summarise(own).drop(columns="task")
        show(best, form, f"The best, task {task}", f"{rows.attrs['notes'][task]}\n{OPTIMISTIC}")


if __name__ == "__main__":
    main()
