"""What every study is given: where its posts come from, and how their features are made."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from offenseval.data.sources import PostSet, Sources
from offenseval_features.exceptions import InputError
from offenseval_features.group import FeatureGroup
from offenseval_features.groups import make_group

logger = logging.getLogger(__name__)

EMBEDDINGS = ("glove", "word2vec")
LINGUISTIC = ("entities", "pos", "lexical", "dependency")  # in the order of the paper's Table 2
PAPER_GROUPS = (*EMBEDDINGS, *LINGUISTIC)
SETS = {"embeddings": EMBEDDINGS, "all": PAPER_GROUPS}
OWN_POSTS = "posts"


def expand(names: Iterable[str]) -> tuple[str, ...]:
    """Return each named group once, with `embeddings` and `all` spelt out."""
    names = names.split(",") if isinstance(names, str) else names
    return tuple(dict.fromkeys(group for name in names for group in SETS.get(name, (name,))))


@dataclass(frozen=True)
class StudyOptions(Sources):
    """The data options, and those of the features.

    `paper` leaves the blocks unscaled. `glove` and `word2vec` each name a set of vectors or a
    file, and `word2vec="posts"` trains on the training posts.
    """

    paper: bool = False
    glove: Path | str | None = None
    word2vec: Path | str | None = None

    def make_groups(self, names: Iterable[str], training: PostSet) -> dict[str, FeatureGroup]:
        """Return the unfitted groups. The composer fills the gaps of the `glove` vectors."""
        groups = {name: make_group(name) for name in names}
        for slot in EMBEDDINGS:
            if getattr(self, slot) is not None and slot not in groups:
                raise InputError(f"--{slot} gives the vectors of the group {slot}. Add that group.")
        if small := [s for s in EMBEDDINGS if s in groups and self._is_small(s, training)]:
            logger.info(
                f"To keep its download small, the sample uses {' and '.join(small)} pruned to "
                "20,000 vectors. Real data gets them in full."
            )
        for name, group in groups.items():
            if "scale" in group.get_params():
                group.set_params(scale=not self.paper)
            if name in EMBEDDINGS:
                group.set_params(vectors=self._vectors(name, training))
            elif name == "composer":  # it learns from the commonest words, which glove-small lacks
                slot = "word2vec" if self._is_small("glove", training) else "glove"
                group.set_params(vectors=self._vectors(slot, training))
        return groups

    def refuse_training(self, **more: object) -> None:
        """Refuse the options of training, and those in `more`, where a stored model is used."""
        own = ("train", "sample", "paper", "glove", "word2vec")
        for name, value in ({name: getattr(self, name) for name in own} | more).items():
            if value is not None and value is not False and value != ():
                raise InputError(
                    f"--{name} applies to training, and a stored model is used here. Leave it out, "
                    "or train with --data or --train and no --model."
                )

    def record(self) -> dict[str, Any]:
        """Return the options, for a report."""
        return {field.name: getattr(self, field.name) for field in fields(self) if field.init}

    def vector_files(self) -> list[Path]:
        """Return the user's own files of vectors."""
        given = [Path(source) for source in (self.glove, self.word2vec) if source]
        return [path for path in given if path.is_file()]

    def _is_small(self, slot: str, training: PostSet) -> bool:
        return training.is_sample and getattr(self, slot) is None

    def _vectors(self, slot: str, training: PostSet) -> str:
        if self._is_small(slot, training):
            return f"{slot}-small"
        source = str(getattr(self, slot) or slot)
        if (slot, source) == ("word2vec", OWN_POSTS):
            from offenseval_features.word2vec import train_word2vec

            return str(train_word2vec(training.posts["text"], seed=self.seed))
        return source
