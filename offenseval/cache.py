"""`offenseval cache`: what the cache holds, and clearing it."""

import logging
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval_features.exceptions import InputError
from offenseval_features.storage import BOUNDED, CHECKSUM_SUFFIX, cache_root, limit_bytes

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("offenseval.cache")

# Only these are ever removed, as OFFENSEVAL_CACHE may name a folder that holds other things too.
COMPUTED = {
    "blocks": "features of large sets of posts",
    "fits": "fits on those features",
    "parses": "spaCy's parse of each post",
    "composer": "trained composers",
    "kernels": "machine code, where the package's own folder is read-only",
    "compare": "finished folds of compare",
}
DOWNLOADED = {
    "vectors": "word vectors",
    "pipelines": "spaCy's parser",
    "data": "fetched data sets",
    "downloads": "the index of downloads, and archives put there",
}
SECTIONS = COMPUTED | DOWNLOADED
ALL = "all"
SIDE_FILES = (".lock", CHECKSUM_SUFFIX)


def run(sections: Sequence[str] = (), clear: bool = False) -> "pd.DataFrame":
    """Return each section's `files` and `bytes`, after emptying `sections` if `clear` is set.

    With no section named, it shows all and clears those that need no download to come back.
    """
    import pandas as pd

    names = [sections] if isinstance(sections, str) else list(sections)
    if unknown := [name for name in names if name not in (*SECTIONS, ALL)]:
        raise InputError(f"There is no section {unknown[0]!r}. Choose from: {', '.join(SECTIONS)}.")
    names = list(SECTIONS if ALL in names else dict.fromkeys(names))
    if clear:
        freed = sum(_empty(cache_root() / name) for name in names or COMPUTED)
        logger.info(f"Cleared {', '.join(names or COMPUTED)}: {freed / 1e6:,.1f} MB.")
    rows = [(name, *_measure(cache_root() / name), SECTIONS[name]) for name in names or SECTIONS]
    return pd.DataFrame(rows, columns=["section", "files", "bytes", "holds"])


def _measure(folder: Path) -> tuple[int, int]:
    sizes = []
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # another run's partial file
                sizes += [] if name.endswith(SIDE_FILES) else [Path(parent, name).lstat().st_size]
    return len(sizes), sum(sizes)


def _empty(folder: Path) -> int:
    """Remove what is in a section, and return its size. A link is removed and not followed."""
    size = _measure(folder)[1]
    for entry in list(folder.glob("*")):
        with suppress(FileNotFoundError):
            if entry.is_symlink() or not entry.is_dir():
                entry.unlink()
            else:
                shutil.rmtree(entry)  # if this is interrupted, the rest fails its checksum
    return size


@command(example="offenseval cache\noffenseval cache --clear parses")
@click.argument(
    "sections",
    nargs=-1,
    type=click.Choice([*SECTIONS, ALL], case_sensitive=False),
    metavar="[SECTION]...",
)
@click.option("--clear", is_flag=True, help="Empty the sections named, or else the computed ones.")
@options.form
def main(sections: tuple[str, ...], clear: bool, form: str) -> None:
    """Show the size of the cache, or clear it.

    --clear alone removes what was computed (blocks, fits, parses, composer, kernels, compare) and
    keeps what was downloaded (vectors, pipelines, data, downloads). --clear all removes both.
    OFFENSEVAL_CACHE moves the cache, and OFFENSEVAL_CACHE_GB bounds its blocks and fits.
    """
    from offenseval.report.terminal import show

    limit = limit_bytes()
    table = run(sections, clear)
    caption = (
        f"{table['bytes'].sum() / 1e6:,.1f} MB in all. Past {limit / 1e9:g} GB of "
        f"{' and '.join(BOUNDED)}, those used longest ago are removed."
    )
    if form == "table":
        table = table.assign(bytes=(table["bytes"] / 1e6).round().astype(int))
        table = table.rename(columns={"bytes": "MB"})
    show(table, form, str(cache_root()), caption)


if __name__ == "__main__":
    main()
