"""A set of word vectors, extended by a composer to the words that it lacks."""

from __future__ import annotations

import logging
from collections.abc import Container, Sequence
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from offenseval_features.composer.snapper import Snapper
from offenseval_features.exceptions import InputError, require_extra
from offenseval_features.group import Arrays
from offenseval_features.groups.document_vectors import DocumentVectors
from offenseval_features.storage import cached, entry_key
from offenseval_features.text.keys import Integers
from offenseval_features.text.lexicon import Lexicon
from offenseval_features.text.tokeniser import Tokeniser, plain_tokeniser
from offenseval_features.vectors.store import load_vectors

if TYPE_CHECKING:
    from offenseval_features.composer.model import Composer

logger = logging.getLogger(__name__)

KNOWN_WORDS = 50_000
STEPS = 1_250  # for that many words; fewer words have far fewer pairs to tell apart
MIN_STEPS = 100
FORMS = ("snapping", "cnn", "lstm")
SHIPPED = Path(__file__).with_name("glove.npz")  # from experiments/mishra2018/ship_composer.py
KEY_STEPS = 127  # that file stores each key multiplied by this, as 8-bit integers


def is_shipped(vectors: str, form: str = "snapping", seed: int = 0) -> bool:
    """Say whether the package holds this composer, which then needs no training and no torch."""
    return (vectors, form, seed) == ("glove", "snapping", 0)


class KnownWords:
    """The commonest words of a set of vectors, and a composer that has learnt from them.

    `form` is "snapping", which goes beyond the paper, or the paper's "cnn" or "lstm".
    """

    composer: Composer | Snapper

    def __init__(self, vectors: str = "glove", form: str = "snapping", seed: int = 0) -> None:
        if form not in FORMS:
            raise InputError(f"There is no form {form!r}. Choose from: {', '.join(FORMS)}.")
        self.form, self.seed, self.source = form, seed, vectors
        self.store = load_vectors(vectors)
        self._lookup = DocumentVectors(vectors, scale=False).fit([])

    @cached_property
    def words(self) -> list[str]:
        """The commonest words that are made of letters, as the tokeniser spells them."""
        listed = list(islice(filter(str.isalpha, self.store.words), 4 * KNOWN_WORDS))
        spelt = list(dict.fromkeys(filter(None, plain_tokeniser().spell(listed))))[:KNOWN_WORDS]
        words = [spelt[row] for row in self.find(spelt)[0].tolist()]
        if not words:
            raise InputError(f"The vectors at {self.source} have no word that is made of letters.")
        return words

    @cached_property
    def vectors(self) -> NDArray[np.float32]:
        """The vectors of `words`."""
        return self.find(self.words)[1]

    @cached_property
    def tokeniser(self) -> Tokeniser:
        """A tokeniser that finds the known words even where spaces are added or left out."""
        counts = 10**7 // np.arange(1, len(self.words) + 1)  # Zipf's law
        return Tokeniser(plain_tokeniser().table, Lexicon.learn(self.words, counts, ()))

    def find(self, words: Sequence[str]) -> tuple[Integers, NDArray[np.float32]]:
        """Return the positions of the words that have a vector of their own, and those vectors."""
        return self._lookup.word_features(list(words))

    def train(self, withheld: Container[str] = ()) -> Self:
        """Train the composer, on no disguise that is in `withheld`."""
        steps = max(MIN_STEPS, round(STEPS * (len(self.words) / KNOWN_WORDS) ** 2))
        composer = self._untrained().set_params(steps=steps)
        logger.info(f"Training the composer on {len(self.words):,} words.")
        composer.fit(self.words, self.vectors, withheld=withheld)
        self.composer = composer.snapper_ if self.form == "snapping" else composer
        return self

    def load(self) -> Self:
        """Take the composer from the package or the cache, or else train it and cache it."""
        if is_shipped(self.source, self.form, self.seed):
            with np.load(SHIPPED) as arrays:
                keys = np.divide(arrays["keys"], KEY_STEPS, dtype=np.float32).astype(np.float16)
                return self.restore({**arrays, "keys": keys})

        def save(path: Path) -> None:
            arrays: dict[str, Any] = dict(self.train().export())
            np.savez(path, **arrays)

        key = entry_key(self.store.checksum, self.seed, code=["offenseval_features"])
        with np.load(cached("composer", f"{self.form}-{key}.npz", save)) as arrays:
            return self.restore(arrays)

    def export(self) -> Arrays:
        """Return the composer and its words as plain arrays. The vectors are not among them."""
        words = np.frombuffer("\n".join(self.words).encode(), np.uint8)
        return {**self.composer.export(), "words": words, "checksum": np.array(self.store.checksum)}

    def restore(self, arrays: Arrays) -> Self:
        """Undo `export`."""
        if self.store.checksum != str(arrays["checksum"]):
            raise InputError(f"The vectors at {self.source} are not those that were trained on.")
        self.words = arrays["words"].tobytes().decode().split("\n")
        if self.form == "snapping":
            self.composer = Snapper(dict(arrays), self.vectors)
        else:
            self.composer = self._untrained().restore(arrays)
        return self

    def embed(self, words: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return each word's own or composed vector, and the number of words that it stands for.

        Known words that are run together get the mean of their vectors. A word with no letter that
        the composer can read, such as an emoji, keeps zeros.
        """
        vectors = np.zeros((len(words), self.store.dimensions), np.float32)
        sizes = np.ones(len(words), np.float32)
        present, found = self.find(words)
        vectors[present] = found
        absent = np.setdiff1d(np.arange(len(words)), present).tolist()
        if self.form == "snapping":
            parts = self.tokeniser.read([words[row] for row in absent])
            known = self.tokeniser.lexicon.find(parts.words) >= 0
            pieces = np.zeros((len(parts.words), self.store.dimensions), np.float32)
            pieces[known] = self.find([w for w, k in zip(parts.words, known, strict=True) if k])[1]
            for row, (start, stop) in zip(absent, pairwise(parts.offsets.tolist()), strict=True):
                if stop - start > 1:
                    vectors[row], sizes[row] = pieces[parts.ids[start:stop]].mean(0), stop - start
        rest = [row for row in absent if sizes[row] == 1 and self.composer.can_read(words[row])]
        vectors[rest] = self.composer.compose([words[row] for row in rest])
        return vectors, sizes

    def _untrained(self) -> Composer:
        require_extra("neural", "The composer", "torch")
        from offenseval_features.composer.model import Composer
        from offenseval_features.composer.snapping import SnapperTrainer

        if self.form == "snapping":
            return SnapperTrainer(seed=self.seed)
        return Composer(self.form, seed=self.seed)


def nearest(
    queries: NDArray[np.float32], vectors: NDArray[np.float32], count: int
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Return the rows of `vectors` that are nearest to each query by cosine, and the cosines."""
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=min(count, len(vectors)), metric="cosine").fit(vectors)
    distances, rows = search.kneighbors(queries)
    return rows, 1 - distances
