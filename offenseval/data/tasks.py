"""The three tasks of OffensEval and their labels."""

from collections.abc import Iterable
from dataclasses import dataclass

from offenseval_features.exceptions import InputError


@dataclass(frozen=True)
class Task:
    """One level of the OLID scheme. `labels` are sorted, as a classifier's `classes_` are."""

    name: str
    labels: tuple[str, ...]
    positive: str | None = None  # the label that SOLID's `average` is the confidence of

    @property
    def column(self) -> str:
        """The task's column in OLID."""
        return f"subtask_{self.name.lower()}"


TASKS = {
    "A": Task("A", ("NOT", "OFF"), "OFF"),  # offensive or not
    "B": Task("B", ("TIN", "UNT"), "UNT"),  # targeted or untargeted
    "C": Task("C", ("GRP", "IND", "OTH")),  # the target
}


def get_task(name: str) -> Task:
    """Return the task of that name, in either case."""
    if name.upper() not in TASKS:
        raise InputError(f"There is no task {name!r}. Choose A, B or C.")
    return TASKS[name.upper()]


def task_of(labels: Iterable[object]) -> Task | None:
    """Return the task that has all these labels, in whatever case, if there is one."""
    found = {str(label).upper() for label in labels}
    return next((task for task in TASKS.values() if found and found <= set(task.labels)), None)
