"""Train and test methods fold by fold. Each result is cached as it ends, so a run resumes."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from time import process_time
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval.folds import Fold
from offenseval.languages import ENGLISH, UNDETERMINED, language_of, require_suited_vectors
from offenseval.neural.methods import METHODS, OWN_POSTS, Settings
from offenseval.report.mistakes import by_omission, find_mistakes
from offenseval.training.recipe import make_groups
from offenseval_features.exceptions import InputError, require_extra
from offenseval_features.groups import make_group
from offenseval_features.parsing.parser import pipeline_for
from offenseval_features.parsing.pretrained import vectors_for
from offenseval_features.storage import cached, entry_key, modules_of
from offenseval_features.vectors.store import load_vectors

if TYPE_CHECKING:
    from offenseval.neural.parts import SharedParts

logger = logging.getLogger(__name__)

SVM = "svm"
EXPLAINED = 20  # mistakes in each fold


@dataclass(frozen=True, eq=False)
class FoldResult:
    """One method's answers on one fold's test part."""

    method: str
    fold: Fold
    predicted: NDArray[np.str_]
    probabilities: NDArray[np.float64]  # a column for each label, in sorted order
    shares: NDArray[np.float64]  # rows of (post, start, end, share), for the surest mistakes' words
    seconds: float  # CPU time of training, with the parts that other methods share
    search_seconds: float  # CPU time of the one grid search, if the method uses it


def recipe_groups(method: str) -> list[str] | None:
    """Return the feature groups of a LinearSVC recipe, or None for any other method."""
    return method.removeprefix(f"{SVM}:").split("+") if method.startswith(f"{SVM}:") else None


def check_methods(methods: Sequence[str]) -> None:
    """Refuse a name that is no method, or one that cannot run here, before any training."""
    if not methods:
        raise InputError("Name at least one method.")
    for method in methods:
        if method in METHODS:
            require_extra("neural", f"The method {method}", "torch", "lightgbm")
        elif method.partition(":")[0] == SVM:
            for group in recipe_groups(method) or ():
                make_group(group)
        else:
            raise InputError(
                f"There is no method {method!r}. Choose from: {', '.join(METHODS)}, "
                "svm, or svm with feature groups, as in svm:words+chars."
            )


def for_language(settings: Settings, posts: pd.DataFrame) -> Settings:
    """Fill in the posts' language. Another known one than English gets other default vectors."""
    language, vectors = language_of(posts["text"], settings.language), settings.vectors
    if vectors == Settings.vectors and language not in (ENGLISH, UNDETERMINED):
        vectors = vectors_for(language) or OWN_POSTS
        logger.info(f"glove is English, so the methods that need vectors get --vectors {vectors}.")
    return replace(settings, language=language, vectors=vectors)


class CrossValidation:
    """Trains and tests methods on one set of posts and folds."""

    def __init__(self, posts: pd.DataFrame, folds: Sequence[Fold], settings: Settings) -> None:
        self.texts = posts["text"].to_numpy(dtype=object)
        self.labels = posts["label"].to_numpy(dtype=str)
        self.folds, self.settings = folds, settings
        self._posts_key = entry_key(self.texts.tolist(), self.labels.tolist())
        self._current: tuple[Fold, SharedParts] | None = None

    def run(self, methods: Sequence[str], first: int | None = None) -> Iterator[FoldResult]:
        """Yield each method's result on each fold, or on the `first` few."""
        for method in methods:
            self._require_suited(method)
        for fold in self.folds[:first]:
            for method in methods:
                name = f"{method.partition(':')[0]}-{self._key(method, fold)}.npz"
                path = cached("compare", name, partial(self._train_and_test, method, fold))
                with np.load(path) as saved:
                    predicted, probabilities, shares, *seconds = saved.values()
                yield FoldResult(
                    method, fold, predicted, probabilities, shares, *map(float, seconds)
                )

    def grid(self) -> dict[str, Any]:
        """Return the best `trees` in the first fold's training part, and the search's `seconds`."""

        def search(path: Path) -> None:
            logger.info("Searching LightGBM's grid in the first fold's training part.")
            parts = self._parts(self.folds[0])
            trees = parts.trees()
            path.write_text(json.dumps({"trees": trees, "seconds": parts.search_seconds()}))

        name = f"grid-{self._key('ws+cng', self.folds[0])}.json"
        found: dict[str, Any] = json.loads(cached("compare", name, search).read_text())
        return found

    def _uses_vectors(self, method: str) -> bool:
        """Say whether `settings.vectors` bears on a method. A recipe must name a group for them."""
        if method in METHODS:
            # The grid search, which all boosted methods share, is made over word embeddings.
            return METHODS[method].boosted or not METHODS[method].characters
        named = recipe_groups(method) or ()
        return self.settings.vectors not in (Settings.vectors, OWN_POSTS) and any(
            "vectors" in make_group(name).get_params() for name in named
        )

    def _recipe(self, method: str) -> dict[str, Any]:
        return {
            "groups": recipe_groups(method),
            "language": self.settings.language,
            "vectors": self.settings.vectors if self._uses_vectors(method) else None,
            "seed": self.settings.seed,
        }

    def _require_suited(self, method: str) -> None:
        """Refuse English vectors or a missing parser before any method has been trained."""
        language = self.settings.language or ENGLISH
        if method in METHODS:
            if self._uses_vectors(method):
                require_suited_vectors(method, self.settings.vectors, language, "--vectors")
            return
        recipe = self._recipe(method)
        for name, group in make_groups(recipe["groups"], language, recipe["vectors"]).items():
            require_suited_vectors(name, group.get_params().get("vectors"), language, "--vectors")
            if getattr(group, "parses", False):
                pipeline_for(language)

    @cached_property
    def _vectors_key(self) -> str:
        source = self.settings.vectors
        return source if source == OWN_POSTS else load_vectors(source).checksum

    def _key(self, method: str, fold: Fold) -> str:
        settings = asdict(self.settings) if method in METHODS else self._recipe(method)
        settings["vectors"] = self._vectors_key if self._uses_vectors(method) else None
        parts = fold.test.tolist(), self.folds[0].test.tolist()  # the first has the grid search
        groups = map(make_group, recipe_groups(method) or ())
        return entry_key(self._posts_key, method, settings, *parts, code=modules_of(groups))

    def _parts(self, fold: Fold) -> SharedParts:
        from offenseval.neural.parts import SharedParts

        if self._current is None or self._current[0] is not fold:
            texts, labels = self.texts[fold.train].tolist(), self.labels[fold.train]
            self._current = fold, SharedParts(texts, labels, self.settings)
        return self._current[1]

    def _train_and_test(self, method: str, fold: Fold, path: Path) -> None:
        logger.info(f"Fold {fold.number} of {len(self.folds)}: training {method}.")
        fit = self._fit_neural if method in METHODS else self._fit_svm
        classifier, *seconds = fit(method, fold)
        texts = self.texts[fold.test].tolist()
        predicted = np.asarray(classifier.predict(texts), dtype=str)
        probabilities = classifier.predict_proba(texts)
        # The model is not kept, so its mistakes are explained now.
        tested = pd.DataFrame({"label": self.labels[fold.test], "text": texts})
        surest = find_mistakes(tested, predicted, confidence=probabilities.max(1)).head(EXPLAINED)
        spans = by_omission(classifier.predict_proba, classifier.classes_, surest)
        shares = np.reshape([(fold.test[row], *s) for row in spans for s in spans[row]], (-1, 4))
        np.savez(path, predicted, probabilities, shares, *seconds)

    def _fit_neural(self, method: str, fold: Fold) -> tuple[Any, float, float]:
        from offenseval.neural.classifier import NeuralClassifier

        parts, search_seconds = self._parts(fold), 0.0
        if METHODS[method].boosted:
            grid = self.grid()
            parts.use_trees(grid["trees"])
            search_seconds = grid["seconds"]
        classifier = NeuralClassifier(method, settings=self.settings).assemble(parts)
        return classifier, parts.seconds(METHODS[method]), search_seconds

    def _fit_svm(self, method: str, fold: Fold) -> tuple[Any, float, float]:
        from offenseval import OffenseClassifier

        classifier = OffenseClassifier(**self._recipe(method))
        start = process_time()
        classifier.fit(self.texts[fold.train].tolist(), self.labels[fold.train])
        return classifier, process_time() - start, 0.0
