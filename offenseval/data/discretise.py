"""Turn confidences into labels: the average and filter strategies of the 2020 paper."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval.data.gold import source_of
from offenseval.data.labels import require_confidences
from offenseval.data.tasks import TASKS, get_task
from offenseval_features.exceptions import InputError


@dataclass(frozen=True)
class Filter:
    """Keep a post if (average <= low or average >= high) and std < max_std.

    In task C, the likeliest class's average must reach `high`, and `low` plays no part.
    """

    low: float
    high: float
    max_std: float

    def __post_init__(self) -> None:
        if not (0 <= self.low <= self.high <= 1 and self.max_std > 0):
            raise InputError(
                f"The filter ({self}) needs 0 <= low <= high <= 1 and a positive limit on std."
            )

    def __str__(self) -> str:
        return f"average <= {self.low:g} or >= {self.high:g}, std < {self.max_std:g}"

    def keeps(self, posts: pd.DataFrame) -> NDArray[np.bool_]:
        """Return which posts pass."""
        if "average" in posts:
            average = _numbers(posts, ["average"])[:, 0]
            clear, names = (average <= self.low) | (average >= self.high), ["std"]
            likeliest = np.zeros(len(posts), int)
        else:
            averages = _class_averages(posts)
            clear, likeliest = averages.max(axis=1) >= self.high, averages.argmax(axis=1)
            names = [f"std_{label}" for label in TASKS["C"].labels]
        if not set(names) <= set(posts):
            raise InputError(
                f"{source_of(posts)} has no column {names[0]}, which a filter needs. "
                "Use a threshold alone."
            )
        std = _numbers(posts, names)[np.arange(len(posts)), likeliest]
        return np.asarray(clear & (std < self.max_std))


PAPER_THRESHOLDS = {"A": 0.40, "B": 0.33}
PAPER_FILTERS = {"A": Filter(0.32, 0.68, 0.18), "B": Filter(0.25, 0.40, 0.27)}


def read_filter(given: Filter | str | None, task: str) -> Filter | None:
    """Return the filter written as `LOW,HIGH,STD`, or the task's own if it is `paper`."""
    if not isinstance(given, str):
        return given
    if given.lower() == "paper":
        if task not in PAPER_FILTERS:
            raise InputError(
                f"The paper has no filter for task {task}. Give --filter LOW,HIGH,STD."
            )
        return PAPER_FILTERS[task]
    try:
        low, high, max_std = map(float, given.replace(",", " ").split())
    except ValueError:
        raise InputError(
            f"A filter is three numbers, as in 0.32,0.68,0.18, or the word paper; got {given!r}."
        ) from None
    return Filter(low, high, max_std)


def has_confidences(posts: pd.DataFrame) -> bool:
    """Say whether posts carry confidences, as SOLID's do."""
    return "average" in posts or "average_IND" in posts


def labels_at(posts: pd.DataFrame, task: str, threshold: float | None = None) -> NDArray[np.str_]:
    """Return the positive label where `average >= threshold`; in task C, the likeliest class."""
    scheme = get_task(task)
    labels = np.array(scheme.labels)
    if scheme.positive is None:
        if threshold is not None:
            raise InputError("Task C takes the likeliest class, so it has no use for a threshold.")
        return np.asarray(labels[_class_averages(posts).argmax(axis=1)])
    threshold = PAPER_THRESHOLDS[scheme.name] if threshold is None else threshold
    # A step such as 0.25 + 15 * 0.01 must treat an average of 0.4 as 0.40 does.
    positive = _numbers(posts, ["average"])[:, 0] >= round(threshold, 12)
    return np.asarray(labels[positive.astype(int)])


def discretise(
    posts: pd.DataFrame, task: str, threshold: float | None = None, filter: Filter | None = None
) -> pd.DataFrame:
    """Return the posts that `filter` keeps, with a `label` from their confidences.

    Gold labels stand unless a threshold or filter is given. The default threshold is the paper's.
    """
    cause, fix = "its labels leave", "Add posts of another class"
    if threshold is not None or filter is not None or "label" not in posts:
        if not has_confidences(posts):
            raise InputError(
                f"{source_of(posts)} has no confidences (a column called average), so a "
                "threshold or filter does not apply. Leave it out."
            )
        if filter is not None:
            posts = posts[filter.keeps(posts)]
        posts = posts.assign(label=labels_at(posts, task, threshold))
        threshold = PAPER_THRESHOLDS.get(task.upper()) if threshold is None else threshold
        cause = "the likeliest class" if threshold is None else f"the threshold {threshold:g}"
        cause += f" with the filter ({filter}) leaves" if filter else " leaves"
        fix = "Choose values that keep each class"
    classes = posts["label"].unique()
    if len(classes) < 2:
        left = f"one class, {classes[0]}, in {len(posts):,} posts" if len(classes) else "no post"
        raise InputError(f"{source_of(posts)}: {cause} {left}. {fix}.")
    return posts


def _class_averages(posts: pd.DataFrame) -> NDArray[np.float64]:
    return _numbers(posts, [f"average_{label}" for label in TASKS["C"].labels])


def _numbers(posts: pd.DataFrame, names: list[str]) -> NDArray[np.float64]:
    require_confidences(posts, names, source_of(posts))
    return posts[names].to_numpy(np.float64)
