"""Label a test set, and write and check the shared task's ZIP."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pandas as pd
from numpy.typing import NDArray

from offenseval.data.gold import match_ids, source_of
from offenseval.data.posts import read_posts
from offenseval.data.tasks import get_task
from offenseval_features.exceptions import InputError
from offenseval_features.storage import atomic


def read_test(path: Path | str, text_column: str | None = None) -> pd.DataFrame:
    """Return test posts, each with an id of its own."""
    test = read_posts(path, text_column=text_column, labels="ignored")
    if test.attrs["numbered"]:
        raise InputError(f"{path} has no column of ids, which a submission needs. Add one: id.")
    if (test["text"] == "").all():
        raise InputError(f"{path} has no posts. Give the shared task's test file.")
    if (blank := test["id"] == "").any():
        raise InputError(f"{path}, line {blank.idxmax()}: the id is empty. Give each post its own.")
    match_ids(test, test)
    return test


def write_submission(
    path: Path, test: pd.DataFrame, labels: Sequence[str] | NDArray[Any], task: str
) -> None:
    """Write a ZIP of one CSV, with `id,label` lines and no header. Keep it only if valid."""
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(zip(test["id"], labels, strict=True))
    member = ZipInfo(f"{path.stem}.csv")  # undated, so that the same labels give the same bytes
    member.external_attr = 0o644 << 16
    with atomic(path) as partial:
        with ZipFile(partial, "w") as archive:
            archive.writestr(member, lines.getvalue(), ZIP_DEFLATED)
        check_submission(partial, test, task)


def check_submission(path: Path, test: pd.DataFrame, task: str) -> None:
    """Refuse a ZIP that lacks any of the test's ids, once each and in order, or a legal label."""
    with ZipFile(path) as archive:
        if len(names := archive.namelist()) != 1:
            raise InputError(f"{path.name} must hold one CSV file, and holds {len(names)}.")
        rows = list(csv.reader(io.StringIO(archive.read(names[0]).decode(), newline="")))
    if len(rows) != len(test):
        raise InputError(
            f"{path.name} has {len(rows):,} rows, and {source_of(test)} {len(test):,} posts."
        )
    legal = get_task(task).labels
    for line, (row, expected) in enumerate(zip(rows, test["id"], strict=True), 1):
        if len(row) != 2 or row[0] != expected or row[1] not in legal:
            raise InputError(
                f"{path.name}, line {line}: expected the id {expected!r} and one of task {task}'s "
                f"labels ({', '.join(legal)}), got {','.join(row)[:80]!r}."
            )
