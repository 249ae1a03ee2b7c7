"""`offenseval agreement`: how far annotators agree, where they differ, and their majority."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.report.terminal import show
from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("offenseval.agreement")

SHOWN = 20


@dataclass(frozen=True)
class Agreement:
    """The coefficients, the posts on which annotators differ, and the majority-vote set."""

    coefficients: "pd.DataFrame"
    disagreements: "pd.DataFrame"
    majority: "pd.DataFrame"


def run(
    files: Sequence[Path | str],
    *,
    task: str | None = None,
    text_column: str | None = None,
    label_columns: Sequence[str] = (),
    seed: int = 0,
) -> Agreement:
    """Compare the files' labels by id: for `task`, or else for every task that they all have.

    Parameters
    ----------
    files : one file for each annotator, or one that has a column for each.
    task : "A", "B" or "C".
    text_column : the column of posts, if its name is unusual.
    label_columns : the column of labels, if its name is unusual, or one for each annotator.
    seed : the seed of the bootstrap intervals.
    """
    import pandas as pd

    from offenseval.labelling.annotators import read_annotations
    from offenseval.labelling.coefficients import measure
    from offenseval.labelling.votes import decide

    annotations = read_annotations(list(map(Path, files)), task, text_column, label_columns)
    measured = {
        level: measure(labels, seed)
        for level, labels in annotations.labels.items()
        if (labels.count(axis=1) >= 2).any()
    }
    if not measured:
        raise InputError(
            "No post has labels from two annotators. Give files that share ids and a task."
        )
    coefficients = pd.concat(measured, names=["task"]).reset_index("task").reset_index(drop=True)
    majority, disagreements = decide(annotations)
    return Agreement(coefficients, disagreements, majority)


@command(
    example="offenseval agreement ana.tsv ben.tsv eva.tsv --output dev.tsv\n"
    "offenseval agreement sheet.xlsx --label-column ana --label-column ben"
)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.FILE)
@click.option("--task", type=options.TASK, help="This task alone.  [default: all in the files]")
@click.option(
    "--output",
    type=options.FILE,
    help="Write the majority-vote set, for --dev. A tie is left blank for you to decide.",
)
@click.option(
    "--disagreements", is_flag=True, help="Print every disagreement in place of the coefficients."
)
@options.text_column
@click.option(
    "--label-column",
    "label_columns",
    multiple=True,
    help="The column of labels, if its name is unusual. Repeat it if each annotator has a column.",
)
@options.seed
@options.form
def main(
    files: tuple[Path, ...], output: Path | None, disagreements: bool, form: str, **choices: Any
) -> None:
    """Measure how far annotators agree, and take their majority vote.

    Each FILE is one annotator's. Posts are joined by id, and not everyone need label every post.
    """
    from offenseval.data.output import check_output, write_table
    from offenseval.labelling.votes import TIE

    if output:
        check_output(output, files)
    result = run(files, **choices)
    if output:
        write_table(result.majority, output, files)
    listed = result.disagreements
    ties = listed["id"][listed["majority"] == TIE].nunique()
    if form == "table":
        listed = listed.replace({"majority": {TIE: "(tie)"}})
    if disagreements:
        show(listed, form, title="Disagreements")
    else:
        caption = "low and high bound a 95% bootstrap interval."
        if result.coefficients["value"].isna().any():
            caption += " A figure is blank where it has no posts, or only one label was used."
        show(result.coefficients, form, title="Agreement", caption=caption)
        if form == "table" and len(listed):
            more = f"{SHOWN} of {len(listed):,}: --disagreements lists them all."
            caption = more if len(listed) > SHOWN else ""
            show(listed.head(SHOWN), form, title="Disagreements", caption=caption)
    if output:
        undecided = f" {ties:,} are tied: fill in their blank labels to use them." if ties else ""
        logger.info(f"Wrote {len(result.majority):,} posts to {output}.{undecided}")


if __name__ == "__main__":
    main()
