"""Join a user's training files into one set of labelled posts."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offenseval.data.discretise import Filter, discretise, has_confidences, read_filter
from offenseval.data.formats.stream import place
from offenseval.data.labels import RatingsError, Spellings, as_numbers
from offenseval.data.overlap import held_out
from offenseval.data.posts import draw, read_posts
from offenseval.data.tasks import get_task
from offenseval.training.strays import check_labels
from offenseval_features.exceptions import InputError
from offenseval_features.parsing.pretrained import file_checksum

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingFiles:
    """Files of labelled posts.

    Parameters
    ----------
    paths : the files.
    task : which labels to take from OLID or SOLID files.
    text_column : the column of posts, if its name is unusual.
    label_column : the same for the labels; or several columns, in which a blank is "not rated".
    threshold, filter : they turn confidences into labels. `threshold` cuts any other ratings too.
    sample, seed : how many posts to draw, if not all.
    exclude : files of test posts. Those posts and their repeats are left out before the draw.
    """

    paths: Sequence[Path]
    task: str | None = None
    text_column: str | None = None
    label_column: str | Sequence[str] | None = None
    threshold: float | None = None
    filter: Filter | str | None = None
    sample: int | None = None
    seed: int = 0
    exclude: Sequence[Path] = ()

    def read(self, rare_allowed: bool = False) -> tuple["pd.Series[str]", pd.DataFrame, list[Any]]:
        """Return the posts, their labels, and each file's name, rows and checksum.

        A label that looks like a typo is refused, and so is a very rare one unless `rare_allowed`.
        """
        if not self.paths:
            raise InputError("Give at least one file of labelled posts.")
        tests = [
            read_posts(p, text_column=self.text_column, labels="ignored") for p in self.exclude
        ]
        several = len(self._columns) > 1
        read = list(map(self._read_columns if several else self._read_labels, self.paths))
        if (self.threshold is not None or self.filter is not None) and not any(c for _, c in read):
            raise InputError(
                "No file has confidences or ratings, so a threshold or filter does not apply. "
                "`offenseval predict --threshold` moves the decision."
            )
        files = [posts for posts, _ in read]
        keys = list(files[0].columns.drop("text"))
        for key in keys:
            spellings = Spellings("the training files", None)
            for posts in files:
                posts[key] = spellings.unify(posts[key].astype("str"))
            self._require_one_scheme([set(posts[key].unique()) - {""} for posts in files])
        record = [
            {"file": path.name, "posts": len(posts), "sha256": file_checksum(path)}
            for path, posts in zip(self.paths, files, strict=True)
        ]
        posts = pd.concat(files, keys=list(map(str, self.paths)))
        if tests:
            posts = self._without(posts, tests)
        if self.sample is not None and not self._draws_while_reading:
            posts = draw([posts], self.sample, self.seed)
        labels = posts[keys].set_axis(self._columns if several else keys, axis=1)
        for name in labels:
            check_labels(labels[name], rare_allowed)
        return posts["text"], labels, record

    @property
    def _columns(self) -> list[str]:
        given = self.label_column or ()
        return [given] if isinstance(given, str) else list(dict.fromkeys(given))

    @property
    def _draws_while_reading(self) -> bool:
        return len(self.paths) == 1 and not self.exclude

    def _without(self, posts: pd.DataFrame, tests: list[pd.DataFrame]) -> pd.DataFrame:
        # By text alone, since the ids of unrelated files can be equal by chance.
        found, names = held_out(posts[["text"]], tests), " or ".join(map(str, self.exclude))
        if found.all():
            raise InputError(f"Every training post is also in {names}. Train on other posts.")
        logger.info(
            f"Left out {found.sum():,} of {len(posts):,} training posts, which are in {names} or "
            "repeat a post there."
        )
        return posts[~found]

    def _read(self, path: Path, **options: Any) -> pd.DataFrame:
        sample = self.sample if self._draws_while_reading else None
        return read_posts(
            path, text_column=self.text_column, sample=sample, seed=self.seed, **options
        )

    def _read_labels(self, path: Path) -> tuple[pd.DataFrame, bool]:
        """Return a file's `text` and `label`, and whether the labels were cut from numbers."""
        column = self._columns[0] if self._columns else None
        task, cuts = self.task or "A", self.threshold is not None or self.filter is not None
        try:
            posts = self._read(path, task=self.task, label_column=column, labels="required")
        except RatingsError as error:
            if self.threshold is None:
                raise
            return self._cut_file(self._rated(path, [error.column]), path), True
        if has_confidences(posts) and (cuts or "label" not in posts):
            if self.task is None and not cuts:
                raise InputError(
                    f"{path} has confidences and no labels. Give --threshold to cut them at, or "
                    "--task for a SOLID file."
                )
            posts = discretise(posts, task, self.threshold, read_filter(self.filter, task))
            return posts[["text", "label"]], True
        if self.threshold is not None and _are_ratings(posts["label"]):
            return self._cut_file(posts[["text", "label"]], path), True
        return posts[["text", "label"]], False

    def _cut_file(self, posts: pd.DataFrame, path: Path) -> pd.DataFrame:
        if self.filter is not None:
            raise InputError(f"{path} has ratings with no column std, which a filter needs.")
        labels = self._cut(posts.iloc[:, 1], path, get_task(self.task or "A").labels)
        return posts[["text"]].assign(label=labels)

    def _read_columns(self, path: Path) -> tuple[pd.DataFrame, bool]:
        """Return a file's `text` and several columns of labels, and whether any was cut."""
        if self.task or self.filter:
            raise InputError("--task and --filter apply to one column of labels, not to several.")
        posts, any_cut = self._rated(path, self._columns), False
        for key in posts.columns[1:]:
            given = posts[key][posts[key].str.strip() != ""]
            if self.threshold is not None and not np.isnan(as_numbers(given)).all():
                posts[key], any_cut = self._cut(posts[key], path, ("0", "1")), True
            posts[key] = Spellings(str(path), None).unify(posts[key])
        return posts, any_cut

    def _rated(self, path: Path, names: list[str]) -> pd.DataFrame:
        """Return `text` and these columns as they are, without the rows where all are blank."""
        posts = self._read(path, labels="ignored", keep=names)
        cells = posts.drop(columns=["id", "text"])
        if cells.shape[1] != len(names):
            raise InputError(f"{path}: the column of posts or ids cannot be a column of labels.")
        blank = cells.apply(lambda column: column.str.strip() == "").all(axis=1)
        if blank.any():
            logger.info(
                f"{path}: left out {blank.sum():,} of {len(posts):,} rows, which have no label "
                f"(the first is line {blank.idxmax()})."
            )
        return pd.DataFrame(posts.loc[~blank, ["text", *cells.columns]])

    def _cut(self, cells: "pd.Series[str]", path: Path, labels: Sequence[str]) -> "pd.Series[str]":
        """Return the second label where a rating reaches the threshold. A blank stays blank."""
        assert self.threshold is not None
        numbers, blank = as_numbers(cells), (cells.str.strip() == "").to_numpy()
        if (wrong := np.isnan(numbers) & ~blank).any():
            raise InputError(
                f"{place(path, cells.index[wrong][0])}: {cells.name} is "
                f"{cells[wrong].iloc[0][:40]!r}, and a rating must be a number. Correct it."
            )
        chosen = np.where(blank, 2, numbers >= self.threshold)
        return pd.Series(np.array([labels[0], labels[1], ""])[chosen], cells.index, "str")

    def _require_one_scheme(self, labels: list[set[str]]) -> None:
        """Refuse files that name the same classes differently, such as OFF/NOT and 1/0."""
        known = labels[max(range(len(labels)), key=lambda file: len(labels[file]))]
        for path, own in zip(self.paths, labels, strict=True):
            if len(own) > 1 and not own & known:
                raise InputError(
                    f"{path} has the labels {', '.join(sorted(own))}, and another file has "
                    f"{', '.join(sorted(known))}. Use the same labels in each."
                )


def _are_ratings(labels: "pd.Series[str]") -> bool:
    """Say whether labels are whole numbers on a scale, such as 1 to 5, and not just 0 and 1."""
    numbers = as_numbers(labels.drop_duplicates())
    return not np.isnan(numbers).any() and not set(numbers) <= {0, 1}
