"""`offenseval fetch`: download pretrained parts and public data ahead of time."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.data.download import COPIES, GITHUB, download
from offenseval_features.exceptions import InputError
from offenseval_features.parsing.pretrained import PARSER, VECTORS, pipeline_folder

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("offenseval.fetch")

PARTS = ("parser", *VECTORS, *COPIES)
DEFAULT_PARTS = ("parser", "glove", "word2vec", *COPIES)


def run(parts: Sequence[str] = DEFAULT_PARTS, mirror: str = GITHUB) -> "pd.DataFrame":
    """Put each part in the cache, and return its `part`, `source` and `folder`.

    A part that fails does not stop the others. One error then names all that are missing.
    """
    import pandas as pd

    rows, failures = [], []
    for part in dict.fromkeys(parts):
        try:
            source, folder = _fetch(part, mirror)
        except InputError as error:
            failures.append(str(error))
        else:
            rows.append((part, source, str(folder)))
    if failures:
        if rows:
            logger.info(f"In the cache: {', '.join(row[0] for row in rows)}.")
        raise InputError("\n".join(failures))
    return pd.DataFrame(rows, columns=["part", "source", "folder"])


def _fetch(part: str, mirror: str) -> tuple[str, Path]:
    from offenseval_features.vectors.store import load_vectors

    if part in COPIES:
        return COPIES[part].credit, download(part, mirror)
    if part in VECTORS:
        return f"spaCy's {VECTORS[part].label}", load_vectors(part).folder
    if part == "parser":
        return f"spaCy's {PARSER.label}", pipeline_folder()
    raise InputError(f"There is no part {part!r}. Choose from {', '.join(PARTS)}.")


@command(example="offenseval fetch olid development")
@click.argument(
    "parts", nargs=-1, type=click.Choice(PARTS, case_sensitive=False), metavar="[PART]..."
)
@click.option(
    "--mirror",
    default=GITHUB,
    metavar="URL",
    help="A server that has the data sets as REPOSITORY/COMMIT/PATH.",
)
@options.form
def main(parts: tuple[str, ...], mirror: str, form: str) -> None:
    """Download pretrained parts and public data, for use offline.

    The parts are parser, glove, word2vec, olid and development, and with none named it gets all
    five (about 740 MB). glove-small and word2vec-small are the vectors cut to 20,000 rows.
    Every file is checked against a pinned checksum, and studies find fetched data by themselves.
    """
    from offenseval.report.terminal import show

    show(run(parts or DEFAULT_PARTS, mirror), form)


if __name__ == "__main__":
    main()
