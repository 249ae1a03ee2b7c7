"""What every study is given: where its posts come from, and how their features are made."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from offenseval.data import columns
from offenseval.data.discretise import Filter, read_filter
from offenseval.data.gold import read_labels, with_gold
from offenseval.data.posts import read_posts
from offenseval.data.sources import PostSet, Sources
from offenseval.data.tables import iter_table
from offenseval.languages import ENGLISH, language_of, require_english, require_suited_vectors
from offenseval.model.scoring import Model
from offenseval.report.folder import check_folder
from offenseval.study.groups import EMBEDDINGS, LINGUISTIC, NGRAMS, DefaultGroups
from offenseval.training.context_group import ContextStates
from offenseval_features.exceptions import InputError
from offenseval_features.group import FeatureGroup
from offenseval_features.groups import GROUPS, make_group
from offenseval_features.groups.entities import Entities
from offenseval_features.parsing.parser import pipeline_for
from offenseval_features.parsing.pretrained import PARSERS, vectors_for
from offenseval_features.text.characters import language_code

logger = logging.getLogger(__name__)

OWN_POSTS = "posts"


@dataclass(frozen=True)
class StudyOptions(Sources):
    """The options that all studies share: those of `Sources`, and these.

    Parameters
    ----------
    gold : a file with the labels of `dev`'s posts, which are joined by id.
    paper : compute the features as the paper's code does, and leave the blocks unscaled.
    glove, word2vec : that group's vectors, as a set's name or a file. `word2vec="posts"` trains
        them on the training posts.
    language : the posts' language, as a code such as `da`. By default, the posts of `train` are
        taken for English only if they look like it.
    threshold, filter : how confidences become labels. By default, at the paper's threshold.
    output : a folder for the report.
    """

    paper: bool = False
    glove: Path | str | None = None
    word2vec: Path | str | None = None
    language: str | None = None
    gold: Path | str | None = None
    threshold: float | None = None
    filter: Filter | str | None = None
    output: Path | str | None = None

    def __post_init__(self) -> None:
        if self.gold is not None and self.dev is None:
            raise InputError(f"{self.gold} labels the posts of --dev. Give --dev too.")
        check_folder(self.output)

    def filter_for(self, task: str) -> Filter | None:
        """Return `filter`, which may have been given as text or as `paper`."""
        return read_filter(self.filter, task)

    @property
    def is_random(self) -> bool:
        """Whether the seed bears on the training posts or their features."""
        return self.sample is not None or self.word2vec == OWN_POSTS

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
        """Return the groups that suit the training posts' language."""
        if training.language == ENGLISH:
            return DefaultGroups()
        linguistic = LINGUISTIC if training.language in PARSERS else ("lexical",)
        if linguistic != LINGUISTIC:
            logger.info(
                f"There is no parser for the language {training.language}, so the default groups "
                "leave out pos, dependency and entities."
            )
        if given := tuple(slot for slot in EMBEDDINGS if getattr(self, slot) is not None):
            further = ("chars", "words", "emoji", *(["composer"] if self.glove else []))
            return DefaultGroups(given, given, linguistic, further)
        # A pipeline's 20,000 vectors score far below n-grams, so they are a row and not the base.
        embeddings = ("word2vec",) if vectors_for(training.language) else ()
        return DefaultGroups(NGRAMS, embeddings, linguistic, (*embeddings, "emoji"))

    def make_groups(self, names: Iterable[str], training: PostSet) -> dict[str, FeatureGroup]:
        """Return the unfitted groups, set for these options and the training posts' language."""
        as_authors = self.paper and training.language == ENGLISH
        groups = {
            name: make_group("paper-lexical" if as_authors and name == "lexical" else name)
            for name in names
        }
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
            if isinstance(group, Entities):
                group.set_params(paper=as_authors)
            elif isinstance(group, ContextStates):  # a study warns only where a score is in doubt
                group.set_params(warn=False).prepare_for_model(training.language)
            elif name in EMBEDDINGS:
                group.set_params(vectors=self._vectors(name, name, training))
            elif name == "composer":
                group.set_params(vectors=self.composer_vectors(training))
        return groups

    def composer_vectors(self, training: PostSet) -> str:
        """Return the vectors whose gaps the composer fills: those of `glove`, if they are whole."""
        has_glove = self.glove or (training.language == ENGLISH and not training.is_sample)
        return self._vectors("composer", "glove" if has_glove else "word2vec", training)

    def refuse_training(self, **more: object) -> None:
        """Refuse the options of training, and those in `more`, where a stored model is used."""
        own = ("train", "sample", "paper", "glove", "word2vec", "threshold", "filter")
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
        """Return the options for a report, which describes the labels in its own way."""
        names = (field.name for field in fields(self) if field.init)
        return {n: getattr(self, n) for n in names if n not in ("threshold", "filter", "output")}

    def _given_development(self, task: str, training: Path) -> PostSet | None:
        if self.dev is not None and self.gold is not None and task not in self._given:
            dev, gold, column = Path(self.dev), Path(self.gold), self.label_column
            if column is not None:  # it may name the column of `train` alone
                header = next(iter_table(gold, headless=("id", "label"))).columns
                column = columns.find(header, [column], gold)
            posts = read_posts(dev, text_column=self.text_column, labels="ignored")
            labels = read_labels(gold, task=task, label_column=column)
            self._given[task] = PostSet(dev.name, with_gold(posts, labels), (dev, gold))
        return super()._given_development(task, training)

    def _is_small(self, slot: str, training: PostSet) -> bool:
        return training.is_sample and getattr(self, slot) is None

    def _vectors(self, group: str, slot: str, training: PostSet) -> str:
        if self._is_small(slot, training):
            return f"{slot}-small"
        default = vectors_for(training.language) if slot == "word2vec" else None
        source = str(getattr(self, slot) or default or slot)
        if (slot, source) == ("word2vec", OWN_POSTS):
            from offenseval_features.word2vec import train_word2vec

            return str(
                train_word2vec(training.posts["text"], seed=self.seed, language=training.language)
            )
        require_suited_vectors(group, source, training.language, f"--{slot}")
        return source
