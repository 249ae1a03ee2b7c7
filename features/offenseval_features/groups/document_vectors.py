"""The `glove` and `word2vec` groups: document vectors."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from offenseval_features.exceptions import InputError
from offenseval_features.group import Arrays, Matrix
from offenseval_features.groups.word_group import Folded, WordGroup
from offenseval_features.text.keys import Integers
from offenseval_features.text.private import is_private
from offenseval_features.text.tokeniser import Tokeniser, Tokens, plain_tokeniser
from offenseval_features.vectors.store import VectorStore, load_vectors

VOCABULARY = 400_000  # the most words that a lexicon takes from a set of vectors


@dataclass(eq=False, repr=False)
class DocumentVectors(WordGroup):
    """The mean of a post's word vectors (the 2020 paper, section 3). A missing word adds zeros.

    `vectors` is a named set, or a GloVe, word2vec or fastText file. With `unit`, each word's vector
    has length 1.
    """

    vectors: str = "glove"
    unit: bool = False
    language: str = "en"
    repair: bool = False
    norm: str = "mean"
    scale: bool = True

    def vocabulary(self) -> list[str]:
        """Return the commonest words that have a vector, without long numbers and addresses."""
        words = load_vectors(self.vectors).words[:VOCABULARY]
        return [word for word in words if word.isalpha() or not is_private(word)]

    def learn_tokeniser(self, texts: list[str]) -> Tokeniser:
        if self.repair:
            return Tokeniser.learn(texts, self.language, self.vocabulary())
        return super().learn_tokeniser(texts)

    def _fit_words(self, tokens: Tokens | None) -> None:
        self.store_ = load_vectors(self.vectors)
        self._respelt = _respelt(self.store_, self.language)

    def word_features(self, words: list[str]) -> tuple[Integers, Matrix]:
        rows = self.store_.rows(words)
        absent = np.flatnonzero(rows < 0)
        rows[absent] = [self._respelt.get(words[word], -1) for word in absent.tolist()]
        present = np.flatnonzero(rows >= 0)
        vectors = self.store_.matrix.take(rows[present], axis=0)
        if self.unit:
            vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1e-12)[:, None]
        return present, vectors

    def prepare_for_model(self, language: str) -> None:
        super().prepare_for_model(language)
        self.unit = True

    def fold(self, coef: NDArray[np.float32]) -> Folded:
        """Show the strongest words, which say more than the vectors' dimensions."""
        scores = super().fold(coef).word_scores
        return Folded(scores, np.array(self.tokeniser_.lexicon.words, object), scores)

    def _columns(self) -> Iterable[str]:
        return (f"dimension {number}" for number in range(self.store_.dimensions))

    def _export(self) -> Arrays:
        return {"checksum": np.array(self.store_.checksum)}

    def _restore(self, arrays: Arrays) -> None:
        self._fit_words(None)
        if self.store_.checksum != str(arrays["checksum"]):
            raise InputError(f"The vectors at {self.vectors} are not those that were trained on.")


@lru_cache(8)
def _respelt(store: VectorStore, language: str) -> dict[str, int]:
    """Return the rows of words as the tokeniser spells them, which may be without accents."""
    rows = [(w, row) for row, w in enumerate(store.words[:VOCABULARY]) if not w.isascii()]
    if language != "en":  # in spaCy's sets for other languages, most words share a row
        rows += [(word, row) for word, row in store.aliases() if not word.isascii()]
    rows.reverse()  # the commonest word comes last, and so keeps a spelling that several share
    spelt = plain_tokeniser(language).spell([word for word, _ in rows])
    return dict(zip(spelt, (row for _, row in rows), strict=True))
