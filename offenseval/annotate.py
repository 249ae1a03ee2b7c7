"""`offenseval annotate`: label posts in the terminal."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("offenseval.annotate")

DRAWS = ("random", "bands", "unsure")
USUAL_SAMPLE = 200


def run(
    file: Path | str,
    *,
    task: str | None = None,
    sample: int | None = None,
    draw: str | None = None,
    model: Path | str | None = None,
    exclude: Sequence[Path | str] = (),
    seed: int = 0,
    text_column: str | None = None,
) -> "pd.DataFrame":
    """Return the `id` and `text` of the posts to label, in the order in which to ask.

    With neither `sample` nor `draw` that is the whole file. No label or confidence is returned.

    Parameters
    ----------
    file, text_column : the posts, and their column if its name is unusual.
    task : the task whose confidences or model a draw uses.
    sample, seed : how many posts to draw, and the seed of the draw.
    draw : "random", "bands" (evenly across confidences) or "unsure" (where `model` is least sure).
    exclude : files whose posts are left out.
    """
    import pandas as pd

    from offenseval.data import posts as reader
    from offenseval.data.gold import require_unique_ids
    from offenseval.data.roles import Need
    from offenseval.labelling import drawing
    from offenseval.model.english import load

    draw = draw or ("unsure" if model else "random" if sample else None)
    if draw not in (*DRAWS, None):
        raise InputError(f"There is no draw {draw!r}. Choose one of {', '.join(DRAWS)}.")
    if model and draw != "unsure":
        raise InputError(f"--draw {draw} uses no model. Drop --model, or use --draw unsure.")
    size = sample or USUAL_SAMPLE
    labels: Need = "optional" if draw == "bands" else "ignored"
    chunks = reader.iter_posts(file, task=task, text_column=text_column, labels=labels)
    if exclude:
        chunks = _without(chunks, exclude)
    if draw == "bands":
        posts = drawing.across_bands(chunks, size, seed)
    elif draw == "unsure":
        posts = drawing.least_sure(chunks, size, load(model, None if model else task or "A"))
    elif draw == "random":
        posts = reader.draw(chunks, size, seed).sample(frac=1, random_state=seed)
    else:
        posts = pd.concat(chunks)
    if posts.empty:
        raise InputError(f"{file} has no post left to label. Give another file.")
    require_unique_ids(posts)
    return posts[["id", "text"]]


def _without(
    chunks: Iterable["pd.DataFrame"], paths: Sequence[Path | str]
) -> Iterator["pd.DataFrame"]:
    from offenseval.data.overlap import held_out
    from offenseval.data.posts import read_posts

    others = [read_posts(path, labels="ignored") for path in paths]
    removed = 0
    for chunk in chunks:
        found = held_out(chunk, others)
        removed += int(found.sum())
        yield chunk[~found]
    logger.info(f"Left out {removed:,} posts that are in the excluded files.")


@command(
    example="offenseval annotate comments.csv --sample 200 --output ana.tsv\n"
    "offenseval annotate task_b_distant.tsv --task B --draw bands --output ana-b.tsv"
)
@click.argument("file", type=options.FILE)
@click.option(
    "--output",
    type=options.FILE,
    help="The file of answers, which a later run resumes.  [default: FILE's name + -labels.tsv]",
)
@click.option("--task", type=options.TASK, help="Ask this task alone.  [default: A, B, then C]")
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Draw N posts.  [default: all, in order; {USUAL_SAMPLE} with --draw]",
)
@click.option(
    "--draw",
    type=click.Choice(DRAWS),
    help="At random, evenly across the file's confidence bands, or where a model is least sure.",
)
@click.option("--model", type=options.FILE, help="For --draw unsure.  [default: the shipped one]")
@click.option(
    "--exclude",
    type=options.FILE,
    multiple=True,
    help="Leave out this file's posts, by id and normalised text. Can be repeated.",
)
@options.seed
@options.text_column
def main(file: Path, output: Path | None, task: str | None, **choices: Any) -> None:
    """Label posts in the terminal, one key a label.

    Each answer is saved at once, and the same command goes on where you stopped. You see the post
    alone, never a confidence or an earlier label.
    """
    from offenseval.data.formats.stream import COMPRESSED
    from offenseval.data.output import check_output, form_of
    from offenseval.data.tasks import TASKS
    from offenseval.labelling.screen import ask
    from offenseval.labelling.sheet import Sheet, locked

    output = output or Path(f"{Path(re.sub(COMPRESSED, '', file.name)).stem}-labels.tsv")
    form_of(output)
    check_output(output, [file, choices["model"], *choices["exclude"]])
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise InputError("annotate reads keys from a terminal. Run it in one, with no redirection.")
    with locked(output):
        posts = run(file, task=task, **choices)
        sheet = Sheet(posts, output, [TASKS[task]] if task else list(TASKS.values()))
        ask(sheet)
    saved = f" The answers are in {output}." if output.exists() else ""
    logger.info(f"{sheet.done:,} of {sheet.total:,} posts done, {sheet.skipped:,} skipped.{saved}")


if __name__ == "__main__":
    main()
