"""The parts that methods share, each trained at most once on one training set."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from time import process_time
from typing import Any, TypeVar

import numpy as np
from lightgbm import Booster
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from offenseval.languages import language_of, require_suited_vectors
from offenseval.neural import boosting
from offenseval.neural.embeddings import CharToWord, WordTable
from offenseval.neural.methods import METHODS, OWN_POSTS, Method, Settings
from offenseval.neural.recurrent import Recurrent, Summaries
from offenseval.neural.text import content_words, ngram_counter
from offenseval_features.composer.devices import seeded
from offenseval_features.composer.model import Composer
from offenseval_features.exceptions import InputError
from offenseval_features.group import Matrix
from offenseval_features.vectors.store import VectorStore, load_vectors
from offenseval_features.word2vec import train_word2vec

T = TypeVar("T")

HELD_OUT = 0.1  # of each class, for early stopping
MIN_POSTS = 2  # of each class: one for training, and one for early stopping
GRID_METHOD = METHODS["ws+cng"]


class SharedParts:
    """Trains networks, composers and trees on the given posts, when a method first needs them."""

    def __init__(
        self,
        texts: list[str],
        labels: Sequence[Any] | NDArray[Any],
        settings: Settings,
    ) -> None:
        self.classes, self.labels, counts = np.unique(
            labels, return_inverse=True, return_counts=True
        )
        if len(self.classes) < 2 or counts.min() < MIN_POSTS:
            found = dict(zip(self.classes.tolist(), counts.tolist(), strict=True))
            raise InputError(
                f"Training needs two classes or more, with {MIN_POSTS} posts of each, got {found}."
            )
        self.texts, self.settings = texts, settings
        self.language = language_of(texts, settings.language)
        self.posts = content_words(texts, settings.max_words, self.language)
        self.held = np.zeros(len(texts), dtype=bool)
        rng = np.random.default_rng(settings.seed)
        for label, count in enumerate(counts):
            rows = rng.permutation(np.flatnonzero(self.labels == label))
            self.held[rows[: max(1, round(count * HELD_OUT))]] = True
        self._made: dict[tuple[Any, ...], Any] = {}
        self._seconds: dict[tuple[Any, ...], float] = {}

    def _once(self, key: tuple[Any, ...], make: Callable[[], T]) -> T:
        if key not in self._made:
            start, others = process_time(), sum(self._seconds.values())
            self._made[key] = make()
            self._seconds[key] = process_time() - start - (sum(self._seconds.values()) - others)
        made: T = self._made[key]
        return made

    def seconds(self, method: Method) -> float:
        """Return the CPU time of all the parts that `method` uses, without the grid search."""
        keys = [
            ("network", method.characters),
            ("composer", method.composer),
            ("ngrams", method.ngrams),
            ("booster", method.summary, method.ngrams, method.characters),
            ("summaries", method.characters if method.boosted else None),
        ]
        return sum(self._seconds.get(key, 0.0) for key in keys)

    def search_seconds(self) -> float:
        """Return the CPU time of the grid search, if there was one."""
        return self._seconds.get(("grid",), 0.0)

    def use_trees(self, trees: boosting.TreeSettings) -> None:
        """Take the trees' settings from a search made elsewhere."""
        self._made["grid",] = trees

    def network(self, characters: bool = False) -> Recurrent:
        """Return the GRU over word embeddings, or over embeddings made from characters."""
        store = None if characters else self._vectors()

        def train() -> Recurrent:
            words = list(Counter(chain.from_iterable(self.posts)))
            with seeded(self.settings.seed):
                embedder = (
                    WordTable(words, store) if store else CharToWord(self.settings.char_units)
                )
                network = Recurrent(embedder, self.settings.gru_units, len(self.classes))
                network.learn(self.posts, self.labels, self.held, self.settings.max_epochs)
            return network

        return self._once(("network", characters), train)

    def _vectors(self) -> VectorStore:
        source, seed = self.settings.vectors, self.settings.seed
        if source == OWN_POSTS:
            return load_vectors(train_word2vec(self.texts, seed=seed, language=self.language))
        require_suited_vectors("the GRU", source, self.language, "--vectors")
        return load_vectors(source)

    def tuned_embeddings(self) -> tuple[list[str], NDArray[np.float32]]:
        """Return the training words and their task-tuned embeddings."""
        table = self.network().embedder
        assert isinstance(table, WordTable)
        return list(table.rows), table.table.weight.detach().cpu().numpy()[:-1]

    def composer(self, form: str) -> Composer:
        """Return a composer of the task-tuned embeddings."""
        settings = self.settings
        composer = Composer(
            form, units=settings.composer_units, steps=settings.composer_steps, seed=settings.seed
        )
        return self._once(
            ("composer", form), lambda: composer.fit(*self.tuned_embeddings(), posts=self.posts)
        )

    def ngrams(self) -> tuple[TfidfVectorizer, Matrix]:
        """Return the counter of character n-grams, and its rows for the training posts."""
        counter = ngram_counter(self.settings.longest_ngram, self.language)
        return self._once(("ngrams", True), lambda: (counter, counter.fit_transform(self.texts)))

    def trees(self) -> boosting.TreeSettings:
        """Return the trees' settings: those given, or the best for WS+CNG on this training set."""
        return self._once(
            ("grid",),
            lambda: boosting.search_grid(self._features(GRID_METHOD), self.labels, self.settings),
        )

    def booster(self, method: Method) -> Booster:
        """Return a method's trees. Training posts have no unseen word, so composers share them."""
        return self._once(
            ("booster", method.summary, method.ngrams, method.characters),
            lambda: boosting.boost(
                self._features(method), self.labels, self.held, self.trees(), self.settings
            ),
        )

    def _features(self, method: Method) -> Matrix:
        summaries = self._once(
            ("summaries", method.characters),
            lambda: self.network(method.characters).summarise(self.posts),
        )
        return tree_features(method, summaries, self.ngrams()[1] if method.ngrams else None)


def tree_features(method: Method, summaries: Summaries, ngrams: Matrix | None) -> Matrix:
    """Return the columns that a method's trees split on."""
    summary = getattr(summaries, method.summary)
    if ngrams is None:
        return summary
    return sparse.hstack([sparse.csr_matrix(summary), ngrams], format="csr", dtype=np.float32)
