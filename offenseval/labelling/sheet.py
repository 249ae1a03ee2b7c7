"""The answers so far: a table in OLID's columns that is saved after every one.

A blank cell is a question still to ask. NULL is a task that does not apply, or was skipped.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from offenseval.data import columns
from offenseval.data.formats.stream import place
from offenseval.data.gold import clashes, source_of
from offenseval.data.labels import Spellings
from offenseval.data.output import write_table
from offenseval.data.tables import read_table
from offenseval.data.tasks import TASKS, Task
from offenseval_features.exceptions import InputError
from offenseval_features.storage import cache_folder

NULL = "NULL"
HAS_NEXT_TASK = ("OFF", "TIN")  # the labels after which the next task applies


@dataclass
class _Row:
    id: str
    text: str
    answers: list[str]  # one for each task asked so far
    extra: Sequence[str] = ()
    saved: bool = False  # once in the file, a post stays there


@dataclass(frozen=True)
class Question:
    """One task to ask of one post."""

    text: str
    task: Task
    earlier: tuple[str, ...]


class Sheet:
    """The posts to label with `tasks`, and the answers, those already in `path` among them."""

    def __init__(self, posts: pd.DataFrame, path: Path, tasks: Sequence[Task]) -> None:
        self.path = path
        self.tasks = tuple(tasks)
        self._header = ["id", "text", *(task.column for task in tasks)]
        self._extra: list[str] = []
        saved = self._read(posts) if path.exists() else []
        fresh = posts[~posts["id"].isin([row.id for row in saved])]
        self._done = [row for row in saved if self._finished(row)]
        self._waiting = [row for row in saved if not self._finished(row)]
        self._fresh = zip(fresh["id"], fresh["text"], strict=True)
        self.total = len(saved) + len(fresh)
        self._refill()

    @property
    def done(self) -> int:
        """The number of posts that need no more answers."""
        return len(self._done)

    @property
    def skipped(self) -> int:
        return sum(row.answers[-1] == NULL for row in self._done)

    def question(self) -> Question | None:
        """Return what to ask next, or None when every post is done."""
        if not self._waiting:
            return None
        row = self._waiting[0]
        return Question(row.text, self.tasks[len(row.answers)], tuple(row.answers))

    def answer(self, label: str) -> None:
        """Save an answer to the current question. NULL skips the rest of the post."""
        row = self._waiting[0]
        row.answers.append(label)
        if self._finished(row):
            self._done.append(self._waiting.pop(0))
            self._refill()
        self._save()

    def undo(self) -> None:
        """Take back the last answer, even one from an earlier run."""
        if not (self._waiting and self._waiting[0].answers):
            if not self._done:
                return
            self._waiting.insert(0, self._done.pop())
        self._waiting[0].answers.pop()
        self._save()

    def frame(self) -> pd.DataFrame:
        """Return the table as it is saved."""
        rows = [
            [
                *(row.id, row.text, *row.answers),
                *[rest] * (len(self.tasks) - len(row.answers)),
                *(row.extra or [""] * len(self._extra)),
            ]
            for part, rest in ((self._done, NULL), (self._waiting, ""))
            for row in part
            if row.answers or row.saved
        ]
        return pd.DataFrame(rows, columns=[*self._header, *self._extra], dtype=str)

    def _refill(self) -> None:
        if not self._waiting and (post := next(self._fresh, None)):
            self._waiting.append(_Row(*post, []))

    def _finished(self, row: _Row) -> bool:
        answers = row.answers
        return bool(answers) and (
            len(answers) == len(self.tasks) or answers[-1] not in HAS_NEXT_TASK
        )

    def _save(self) -> None:
        write_table(self.frame(), self.path)

    def _read(self, posts: pd.DataFrame) -> list[_Row]:
        table = read_table(self.path)
        names = ["id", "text", *(task.column for task in TASKS.values())]
        found = {name: columns.find(table.columns, [name], self.path) for name in names}
        if [name for name in names if found[name]] != self._header:
            raise InputError(
                f"{self.path} exists, and its columns are not {', '.join(self._header)}. "
                "Give the --task that it was begun with, or give --output a new file."
            )
        table = table.rename(columns={found[name]: name for name in self._header})
        table["id"] = table["id"].str.strip()
        if len(wrong := clashes(table, posts.set_index("id")["text"])):
            raise InputError(
                f"{place(self.path, wrong.index[0])}: {source_of(posts)} has another post under "
                f"the id {wrong['id'].iloc[0][:40]!r}. Give --output a new file."
            )
        # Columns that a person has added, such as notes, are saved again as they are.
        extra = table.drop(columns=self._header)
        self._extra = list(extra.columns)
        notes = extra.to_numpy().tolist()
        for task in self.tasks:
            skipped = table[task.column].str.strip().str.upper() == NULL
            labels = Spellings(str(self.path), task).unify(table[task.column])
            table[task.column] = labels.mask(skipped, NULL)
        rows: list[_Row] = []
        for line, post, text, *cells in table[self._header].itertuples():
            row = _Row(post, text, [], notes[len(rows)], saved=True)
            while not self._finished(row) and cells[0]:
                row.answers.append(cells.pop(0))
            if stray := set(cells) - {"", NULL}:
                raise InputError(
                    f"{place(self.path, line)}: {min(stray)} does not follow from the labels "
                    "before it. Task B needs OFF, and task C needs TIN. Correct or blank it."
                )
            rows.append(row)
        return rows


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Lock a file of answers, since two runs would each save over the other's."""
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:24]
    try:
        with FileLock(cache_folder("locks") / f"{name}.lock", blocking=False):
            yield
    except Timeout:
        raise InputError(
            f"{path} is being labelled in another terminal. Quit that, or give another --output."
        ) from None
