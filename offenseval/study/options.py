"""What every study is given: where its posts come from, and how their features are made."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from offenseval.data.sources import PostSet, Sources
from offenseval.languages import ENGLISH, language_of, require_english, require_suited_vectors
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError
from offenseval_features.group import FeatureGroup
from offenseval_features.groups import GROUPS, make_group
from offenseval_features.parsing.parser import pipeline_for
from offenseval_features.parsing.pretrained import PARSERS
from offenseval_features.text.characters import language_code

logger = logging.getLogger(__name__)

EMBEDDINGS = ("glove", "word2vec")
LINGUISTIC = ("entities", "pos", "lexical", "dependency")  # in the order of the paper's Table 2
PAPER_GROUPS = (*EMBEDDINGS, *LINGUISTIC)
SETS = {"embeddings": EMBEDDINGS, "all": PAPER_GROUPS}
NGRAMS = ("words", "chars")
OWN_POSTS = "posts"

Groups = tuple[str, ...]


def expand(names: Iterable[str]) -> Groups:
    """Return each named group once, with `embeddings` and `all` spelt out."""
    names = names.split(",") if isinstance(names, str) else names
    return tuple(dict.fromkeys(group for name in names for group in SETS.get(name, (name,))))


@dataclass(frozen=True)
class DefaultGroups:
    """The groups that suit some posts: a base, the paper's linguistic ones, and further ones."""

    base: Groups = EMBEDDINGS
    linguistic: Groups = LINGUISTIC
    further: Groups = ("chars", "words", "emoji", "composer")

    @property
    def paper(self) -> Groups:
        """The paper's groups, or what takes their place in another language."""
        return self.base + self.linguistic


@dataclass(frozen=True)
class StudyOptions(Sources):
    """The options that all studies share: those of `Sources`, and these.

    Parameters
    ----------
    paper : leave the blocks unscaled, as the paper does.
    glove, word2vec : that group's vectors, as a set's name or a file. `word2vec="posts"` trains
        them on the training posts.
    language : the posts' language, as a code such as `da`. By default, the posts of `train` are
        taken for English only if they look like it.
    """

    paper: bool = False
    glove: Path | str | None = None
    word2vec: Path | str | None = None
    language: str | None = None

    def language_of(self, posts: pd.DataFrame) -> str:
        """Return the code of the training posts' language."""
        if self.train is not None:
            return language_of(posts["text"], self.language)
        if language_code(self.language or ENGLISH) != ENGLISH:
            raise InputError(
                f"The official data and the sample are English. For --language {self.language}, "
                "give posts in that language with --train."
            )
        return ENGLISH

    def development(self, task: str, training: PostSet) -> PostSet | None:
        """Return the development set, if it is one that a model of `training` can score."""
        found = super().development(task, training)
        if found is not None and self.dev is not None:
            self.require_language_of(training, found.posts, found.name)
        return found

    def require_language_of(self, training: PostSet, posts: pd.DataFrame, name: str) -> None:
        """Refuse to score posts in another language with what has learnt from English ones."""
        if training.language == ENGLISH:
            require_english(posts["text"], name, f"those of {training.name} are", self.language)

    def default_groups(self, training: PostSet) -> DefaultGroups:
        """Return the groups to use where none is named. N-grams stand in for missing vectors."""
        if training.language == ENGLISH:
            return DefaultGroups()
        base = tuple(slot for slot in EMBEDDINGS if getattr(self, slot) is not None) or NGRAMS
        further = [name for name in ("chars", "words", "emoji") if name not in base]
        return DefaultGroups(
            base,
            LINGUISTIC if training.language in PARSERS else ("lexical",),
            (*further, "composer") if self.glove is not None else tuple(further),
        )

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
            if name in GROUPS and "language" in group.get_params():
                group.set_params(language=training.language)
                if getattr(group, "parses", False):
                    pipeline_for(training.language)  # a refusal comes before any long work
            if name in EMBEDDINGS:
                group.set_params(vectors=self._vectors(name, name, training))
            elif name == "composer":  # it learns from the commonest words, which glove-small lacks
                slot = "word2vec" if self._is_small("glove", training) else "glove"
                group.set_params(vectors=self._vectors(name, slot, training))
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

    def require_model_language(
        self, model: Model | None, posts: pd.DataFrame, name: object
    ) -> None:
        """Refuse to score posts in another language with a stored model that is English."""
        if model is not None and model.language == ENGLISH:
            require_english(posts["text"], name, "the model is English", self.language)

    def record(self) -> dict[str, Any]:
        """Return the options, for a report."""
        return {field.name: getattr(self, field.name) for field in fields(self) if field.init}

    def vector_files(self) -> list[Path]:
        """Return the user's own files of vectors."""
        given = [Path(source) for source in (self.glove, self.word2vec) if source]
        return [path for path in given if path.is_file()]

    def _is_small(self, slot: str, training: PostSet) -> bool:
        return training.is_sample and getattr(self, slot) is None

    def _vectors(self, group: str, slot: str, training: PostSet) -> str:
        if self._is_small(slot, training):
            return f"{slot}-small"
        source = str(getattr(self, slot) or slot)
        if (slot, source) == ("word2vec", OWN_POSTS):
            from offenseval_features.word2vec import train_word2vec

            return str(
                train_word2vec(training.posts["text"], seed=self.seed, language=training.language)
            )
        require_suited_vectors(group, source, training.language, f"--{slot}")
        return source
