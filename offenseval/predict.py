"""`offenseval predict`: label posts from arguments, a pipe or a file."""

import io
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    import pandas as pd

    from offenseval.data.formats.text import Columns
    from offenseval.data.incoming import Incoming

logger = logging.getLogger("offenseval.predict")

_PIPE = Path("-")


def run(
    texts: Iterable[Any] | None = None,
    *,
    input: Path | str | None = None,
    text_column: str | None = None,
    encoding: str | None = None,
    keep: Sequence[str] = (),
    **choice: Any,
) -> "pd.DataFrame":
    """Return a row for each of `texts`, or for each post of the file `input`, in order.

    `choice` takes the command's other options, such as `model`, `task`, `threshold` and `explain`.
    """
    import pandas as pd

    from offenseval.data.formats.encoding import using_encoding
    from offenseval.data.incoming import from_file, from_texts
    from offenseval.model.bulk import Predictor
    from offenseval_features.text.posts import as_texts

    if texts is not None and input is None:
        chunks: Iterable[Incoming] = [from_texts(as_texts(texts), keep)]
    elif texts is None and input is not None:
        chunks = from_file(input, text_column, keep)
    else:
        raise InputError("Give either texts or an input file.")
    with using_encoding(encoding):
        frames = [
            {name: v if isinstance(v, list) else v.to_pandas() for name, v in rows.items()}
            for _, rows in Predictor.choose(**choice).stream(chunks)
        ]
    return pd.concat(map(pd.DataFrame, frames), ignore_index=True)


@command(
    example='offenseval predict --explain "you absolute m0r0n"\n'
    "offenseval predict --input comments.csv --keep author,text --output scored.xlsx"
)
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option("--input", "source", type=options.FILE, help="A file of posts, in any format.")
@click.option(
    "--output",
    type=options.FILE,
    help="A file for the rows: .csv, .tsv, .json, .jsonl, .parquet or .xlsx.",
)
@click.option(
    "--keep", multiple=True, metavar="COLUMN,…", help="Columns of the input to carry over."
)
@options.text_column
@options.model
@options.shipped_language
@click.option(
    "--task",
    type=options.TASK,
    help="Score every post for this task alone.  [default: A, then B if OFF, then C if TIN]",
)
@click.option("--head", metavar="NAME", help="Score every post for this head of the model alone.")
@options.probability_threshold
@options.allow
@options.deny
@click.option("--explain", is_flag=True, help="Give each word's share of the score.")
@click.option("--probabilities", is_flag=True, help="Give each class's probability too.")
@click.option(
    "--attributes", is_flag=True, help="Give the probability of a threat, an insult and so on."
)
@click.option("--mask", is_flag=True, help="Give each post with its offending words starred.")
@options.fast
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "jsonl", "csv"]),
    default="table",
    help="The form of the results on standard output.",
)
@options.jobs
@options.scheduler
def main(
    texts: tuple[str, ...],
    source: Path | None,
    output: Path | None,
    keep: tuple[str, ...],
    text_column: str | None,
    form: str,
    **choice: Any,
) -> None:
    """Label posts: each TEXT, each row of --input, or each line of standard input.

    Every post gets one row, in order, from the shipped model of its language. With two classes, its
    probability is that of the positive one (OFF in task A, UNT in task B); with more, that of the
    label given.
    """
    from offenseval.data.formats.text import encode
    from offenseval.data.output import check_output, form_of, write_table
    from offenseval.model.bulk import Predictor
    from offenseval.report.predictions import show_predictions
    from offenseval.report.terminal import emit

    names = [name.strip() for value in keep for name in value.split(",") if name.strip()]
    source = None if str(source) == "-" else source
    if texts and (source or text_column):
        raise InputError(
            "Give posts as arguments or in a file with --input, not both. "
            "Separate the columns of --keep with commas."
        )
    if not texts and source is None and (text_column or set(names) - {"id", "text"}):
        source = _PIPE  # naming a column means that the pipe holds a table
    if output:
        form = form_of(output, form)
        inputs = [source or (None if texts else _PIPE), choice["model"]]
        check_output(output, [*inputs, *choice["allow"], *choice["deny"]])

    predictor = Predictor.choose(**choice)
    live = not texts and source is None
    scored = predictor.stream(_incoming(texts, source, text_column, names), live)
    if output:
        write_table(_to_store((rows for _, rows in scored), form), output, form=form)
    elif form == "table":
        pairs = ((chunk.texts, rows) for chunk, rows in scored)
        show_predictions(
            pairs, predictor.router.model.classes_.tolist(), bool(texts) or sys.stdout.isatty()
        )
    else:
        emit(encode((rows for _, rows in scored), form, live))


def _incoming(
    texts: Sequence[str], source: Path | None, text_column: str | None, keep: Sequence[str]
) -> "Iterable[Incoming]":
    from offenseval.data.formats.stream import ending
    from offenseval.data.incoming import from_file, from_lines, from_texts

    if source is not None:
        return from_file(source, text_column, keep)
    if not texts:
        if sys.stdin.isatty():
            logger.info("Type a post a line, and end with Ctrl-D. See --help for other input.")
        return from_lines(cast(io.BufferedReader, sys.stdin.buffer), keep)
    if len(texts[0]) < 200 and ending(texts[0]) and os.access(texts[0], os.F_OK):
        logger.info(f"Scoring the text {texts[0]!r}. For the posts in that file, use --input.")
    # Python holds the bytes that a locale cannot decode as lone surrogates.
    posts = [text.encode(errors="surrogateescape").decode(errors="replace") for text in texts]
    return [from_texts(posts, keep)]


def _to_store(chunks: "Iterable[Columns]", form: str) -> "Iterator[Columns]":
    from tqdm import tqdm

    from offenseval.data.formats.cells import json_cell

    with tqdm(desc="Scoring", unit=" posts", leave=False, disable=None, delay=1) as bar:
        for rows in chunks:
            if "shares" in rows and form in ("parquet", "xlsx"):
                rows = {**rows, "shares": list(map(json_cell, rows["shares"]))}
            yield rows
            bar.update(len(rows["id"]))


if __name__ == "__main__":
    main()
