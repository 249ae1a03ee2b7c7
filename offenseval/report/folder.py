"""Write everything of `--output DIR`: tables, plots, the record of the run, and the page."""

import json
import logging
import os
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from offenseval.data.output import check_output, write_table
from offenseval.report.latex import to_latex
from offenseval.report.markup import to_markdown
from offenseval.report.mistakes import MOST_SHOWN
from offenseval_features.exceptions import InputError
from offenseval_features.parsing.pretrained import file_checksum
from offenseval_features.storage import atomic, scratch_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)

PAGE = "report.html"
RECORD = "record.json"
_LIBRARIES = (
    *("offenseval", "numpy", "scipy", "pandas", "scikit-learn", "numba", "spacy", "gensim"),
    *("torch", "lightgbm", "matplotlib"),
)


def check_folder(folder: Path | str | None) -> None:
    """Refuse a place where no report can be written. Call it before long work."""
    if folder is None:
        return
    path = Path(folder).absolute()
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Give --output a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest} cannot be written to. Give --output another folder.")


def write_report(
    folder: Path | str,
    title: str,
    *,
    tables: Mapping[str, pd.DataFrame] | None = None,
    figures: Mapping[str, "Figure"] | None = None,
    settings: Mapping[str, Any] | None = None,
    inputs: Iterable[Path | str | None] = (),
    mistakes: pd.DataFrame | None = None,
    notes: Iterable[str] = (),
) -> Path:
    """Write a report, whole or not at all, and return the path of its page.

    Each table becomes NAME.csv, .tex and .md, and each figure NAME.pdf and .png. `mistakes` comes
    from `find_mistakes`. Files of other names that the folder already holds are left alone.
    """
    check_folder(folder)
    folder = Path(folder).resolve()
    sources = list(dict.fromkeys(Path(path) for path in inputs if path))
    record = _record(title, notes, settings or {}, sources)
    if mistakes is not None:
        # It may be a raw margin. A caller that knows it for a probability has named it so.
        mistakes = mistakes.rename(columns={"confidence": "score"})

    with _staging(folder, sources) as partial:
        _write_files(partial, record, tables or {}, figures or {}, mistakes)
    logger.info(f"Wrote the report: {folder / PAGE}")
    return folder / PAGE


@contextmanager
def _staging(folder: Path, sources: list[Path]) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` if no error is raised."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with atomic(folder) as partial:
            partial.mkdir()
            yield partial
        return
    with scratch_folder(folder) as scratch:
        yield scratch
        moves = {file: folder / file.name for file in scratch.iterdir()}
        for target in moves.values():
            check_output(target, sources)
        for file, target in moves.items():
            file.replace(target)


def _record(
    title: str, notes: Iterable[str], settings: Mapping[str, Any], inputs: list[Path]
) -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return {
        "title": title,
        "notes": list(notes),
        "settings": json.loads(json.dumps(dict(settings), default=_plain)),
        "versions": versions,
        # A pipe has been read already, and cannot be read again.
        "inputs": [
            {"path": str(path), "sha256": file_checksum(path) if path.is_file() else None}
            for path in inputs
        ],
    }


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _write_files(
    folder: Path,
    record: dict[str, Any],
    tables: Mapping[str, pd.DataFrame],
    figures: Mapping[str, "Figure"],
    mistakes: pd.DataFrame | None,
) -> None:
    from offenseval.report.page import to_html
    from offenseval.report.style import render

    for name, frame in tables.items():
        write_table(frame, folder / f"{name}.csv")
    long = [name for name, frame in tables.items() if "text" in frame and len(frame) > MOST_SHOWN]
    for name in long:
        record["notes"].append(f"The table {name} shows {MOST_SHOWN:,} posts; {name}.csv has all.")
    tables = {**tables, **{name: tables[name].head(MOST_SHOWN) for name in long}}
    typeset = dict(tables)
    if mistakes is not None:
        write_table(mistakes.drop(columns="shares"), folder / "mistakes.csv")
        typeset["mistakes"] = mistakes.drop(columns="shares").head(MOST_SHOWN)
    for name, frame in typeset.items():
        (folder / f"{name}.tex").write_text(to_latex(frame), "utf-8")
        (folder / f"{name}.md").write_text(to_markdown(frame), "utf-8")
    for name, figure in figures.items():
        for form in ("pdf", "png"):
            (folder / f"{name}.{form}").write_bytes(render(figure, form))
    (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n", "utf-8")
    (folder / PAGE).write_text(to_html(record, tables, figures, mistakes), "utf-8")
