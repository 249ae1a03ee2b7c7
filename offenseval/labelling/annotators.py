"""Read several annotators' files, and line their labels up by post."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from offenseval.data import columns
from offenseval.data.formats.stream import place
from offenseval.data.gold import clashes, require_labels, require_unique_ids, source_of
from offenseval.data.labels import label_key
from offenseval.data.posts import read_posts
from offenseval.data.tables import iter_table
from offenseval.data.tasks import TASKS, get_task, task_of
from offenseval_features.exceptions import InputError

MAX_ANNOTATORS = 100


@dataclass(frozen=True)
class Annotations:
    """`labels` has a frame of posts × annotators for each task, or under "" for other labels.

    Every frame is indexed by the same ids as `posts`, which has `text` if any file does.
    """

    posts: pd.DataFrame
    labels: dict[str, pd.DataFrame]


def read_annotations(
    paths: Sequence[Path],
    task: str | None = None,
    text_column: str | None = None,
    label_columns: Sequence[str] = (),
) -> Annotations:
    """Read an annotator from each file or, given several `label_columns`, from each of those."""
    annotators = _annotators(paths, label_columns)
    files = {
        path: read_posts(path, text_column=text_column, labels="ignored", texts="optional")
        for path in paths
    }
    posts = _join(list(files.values()))
    levels: Sequence[str | None]
    levels = [get_task(task).name] if task else [] if label_columns else _olid_tasks(paths)
    labels = {}
    for level in levels or [None]:
        given = {}
        for name, (path, column) in annotators.items():
            part = read_posts(
                path,
                task=level,
                text_column=text_column,
                label_column=column,
                labels="optional" if levels and not task else "required",
                texts="optional",
            )
            require_labels(part)
            given[name] = part.set_index("id")["label"].reindex(posts.index)
        frame = _one_spelling(pd.DataFrame(given))
        labels[level or _task_of(frame)] = frame
    return Annotations(posts, labels)


def _annotators(
    paths: Sequence[Path], label_columns: Sequence[str]
) -> dict[str, tuple[Path, str | None]]:
    for later, path in enumerate(paths):
        if any(path.samefile(other) for other in paths[:later]):
            raise InputError(f"{path} is given twice. Give each annotator's file once.")
    stems = [path.stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else list(map(str, paths))
    annotators: dict[str, tuple[Path, str | None]] = {}
    for name, path in zip(names, paths, strict=True):
        if len(label_columns) > 1:
            prefix = f"{name} " if len(paths) > 1 else ""
            annotators |= {prefix + column: (path, column) for column in label_columns}
        else:
            annotators[name] = (path, next(iter(label_columns), None))
    if not 2 <= len(annotators) <= MAX_ANNOTATORS:
        raise InputError(
            f"Agreement takes from 2 to {MAX_ANNOTATORS} annotators, and got {len(annotators)}. "
            "Give a file for each, or repeat --label-column for each one's column."
        )
    return annotators


def _olid_tasks(paths: Sequence[Path]) -> list[str]:
    """Return the tasks whose OLID column every file has."""
    headers = [next(iter_table(path, headless=("id", "label"))).columns for path in paths]
    shared = set.intersection(*(set(map(columns.key, header)) for header in headers))
    return [name for name, task in TASKS.items() if columns.key(task.column) in shared]


def _join(files: list[pd.DataFrame]) -> pd.DataFrame:
    """Return every post once, and refuse files that mean different posts by one id."""
    posts = pd.DataFrame(index=pd.Index([], dtype=str, name="id"))
    for file in files:
        require_unique_ids(file)
        if file.attrs["numbered"] and not all(_same_rows(file, other) for other in files):
            raise InputError(
                f"{source_of(file)} has no ids, and not the same rows as the other files. "
                "Add a column called id to each."
            )
        if "text" in file and "text" in posts and len(wrong := clashes(file, posts["text"])):
            raise InputError(
                f"{place(source_of(file), wrong.index[0])}: an earlier file has another post "
                f"under the id {wrong['id'].iloc[0][:40]!r}. Give files in which the same post "
                "has the same id."
            )
        new = file.set_index("id")
        posts = posts.reindex(posts.index.union(new.index, sort=False))
        if "text" in new:
            texts = new["text"].reindex(posts.index)
            posts["text"] = posts["text"].fillna(texts) if "text" in posts else texts
    return posts


def _same_rows(file: pd.DataFrame, other: pd.DataFrame) -> bool:
    checkable = "text" in file and "text" in other
    return checkable or (other.attrs["numbered"] and len(file) == len(other))


def _one_spelling(frame: pd.DataFrame) -> pd.DataFrame:
    """Make `Spam` in one file and `spam` in another the same label."""
    spellings: dict[str, str] = {}
    for name, cells in frame.items():
        found = cells.dropna().unique()
        same = {label: spellings.setdefault(label_key(label), label) for label in found}
        frame[name] = cells.map(same).astype("str")
    return frame


def _task_of(frame: pd.DataFrame) -> str:
    """Return the task that the labels belong to, or "" if they are the user's own."""
    used = {name: set(cells.dropna()) for name, cells in frame.items()}
    tasks = {task.name: name for name, labels in used.items() if (task := task_of(labels))}
    if len(tasks) > 1:
        whose = ", ".join(f"{name} has task {task}" for task, name in tasks.items())
        raise InputError(f"The labels are of different tasks: {whose}. Choose one with --task.")
    task = task_of(set().union(*used.values()))
    return task.name if task else ""
