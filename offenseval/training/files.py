"""Join a user's training files into one set of labelled posts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from offenseval.data.discretise import Filter, discretise, has_confidences, read_filter
from offenseval.data.labels import Spellings
from offenseval.data.posts import draw, read_posts
from offenseval_features.exceptions import InputError
from offenseval_features.parsing.pretrained import file_checksum


@dataclass(frozen=True)
class TrainingFiles:
    """Files with labels, or with confidences that `threshold` and `filter` turn into labels."""

    paths: Sequence[Path]
    task: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    threshold: float | None = None
    filter: Filter | str | None = None
    sample: int | None = None
    seed: int = 0

    def read(self) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
        """Return the posts' `text` and `label`, and each file's name, rows and checksum."""
        if not self.paths:
            raise InputError("Give at least one file of labelled posts.")
        files = [self._read(path) for path in self.paths]
        if self._cuts and not any(map(has_confidences, files)):
            raise InputError(
                "No file has confidences (a column called average or confidence), so a threshold "
                "or filter does not apply. `offenseval predict --threshold` moves the decision."
            )
        files = [self._label(posts)[["text", "label"]] for posts in files]
        spellings = Spellings("the training files", None)
        for posts in files:
            posts["label"] = spellings.unify(posts["label"].astype("str"))
        self._require_one_scheme([set(posts["label"].unique()) for posts in files])
        record = [
            {"file": path.name, "posts": len(posts), "sha256": file_checksum(path)}
            for path, posts in zip(self.paths, files, strict=True)
        ]
        if self.sample is not None and len(files) > 1:
            return draw(files, self.sample, self.seed), record
        return pd.concat(files), record

    @property
    def _cuts(self) -> bool:
        return self.threshold is not None or self.filter is not None

    def _read(self, path: Path) -> pd.DataFrame:
        return read_posts(
            path,
            task=self.task,
            text_column=self.text_column,
            label_column=self.label_column,
            labels="required",
            sample=self.sample if len(self.paths) == 1 else None,
            seed=self.seed,
        )

    def _label(self, posts: pd.DataFrame) -> pd.DataFrame:
        if not has_confidences(posts) or ("label" in posts and not self._cuts):
            return posts
        if self.task is None and not self._cuts:
            raise InputError(
                f"{posts.attrs['source']} has confidences and no labels. Give --threshold to cut "
                "them at, or --task for a SOLID file."
            )
        task = self.task or "A"
        return discretise(posts, task, self.threshold, read_filter(self.filter, task))

    def _require_one_scheme(self, labels: list[set[str]]) -> None:
        """Refuse files that name the same classes differently, such as OFF/NOT and 1/0."""
        known = labels[max(range(len(labels)), key=lambda file: len(labels[file]))]
        for path, own in zip(self.paths, labels, strict=True):
            if len(own) > 1 and not own & known:
                raise InputError(
                    f"{path} has the labels {', '.join(sorted(own))}, and another file has "
                    f"{', '.join(sorted(known))}. Use the same labels in each."
                )
