"""The `composer` group: document vectors in which every word counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from offenseval_features.composer.known import KnownWords
from offenseval_features.group import Arrays, FeatureGroup, Matrix
from offenseval_features.text.scan import END, START
from offenseval_features.text.tokeniser import Tokeniser, Tokens, batches, plain_tokeniser

BATCH_CHARACTERS = 2_000_000


@dataclass(eq=False, repr=False)
class ComposedVectors(FeatureGroup):
    """The mean of a post's word vectors, with composed ones for the words that `vectors` lacks.

    The known words are in the mean too. A model thereby learns from plain posts the weights that
    it later applies to disguised ones.

    Parameters
    ----------
    vectors : a named set or a file of word vectors.
    form, seed : the composer's, as in `KnownWords`. The default composer comes with the package,
        and any other is trained once and cached.
    scale : whether the columns' variances add up to 1.
    """

    vectors: str = "glove"
    form: str = "snapping"
    seed: int = 0
    scale: bool = True

    def _fit(self, texts: list[str]) -> None:
        self.known_ = KnownWords(self.vectors, self.form, self.seed).load()

    def _transform(self, texts: list[str]) -> Matrix:
        return np.concatenate([self._block(part) for part in batches(texts, BATCH_CHARACTERS)])

    def _block(self, texts: Sequence[str]) -> Matrix:
        if self.form == "snapping":
            tokens = _rejoined(texts, self.known_.tokeniser)
        else:
            tokens = plain_tokeniser().read(texts)
        vectors, sizes = self.known_.embed(tokens.words)
        shape = len(tokens), len(tokens.words)
        counts = sparse.csr_matrix((sizes[tokens.ids], tokens.ids, tokens.offsets), shape)
        return counts @ vectors / np.maximum(counts @ np.ones((shape[1], 1), np.float32), 1)

    def _columns(self) -> Iterable[str]:
        return (f"dimension {number}" for number in range(self.known_.store.dimensions))

    def _export(self) -> Arrays:
        return self.known_.export()

    def _restore(self, arrays: Arrays) -> None:
        self.known_ = KnownWords(self.vectors, self.form, self.seed).restore(arrays)


def _rejoined(texts: Sequence[str], repairing: Tokeniser) -> Tokens:
    """Tokenise without undoing disguises, but join the pieces of a word: "1 d i o t" is "1diot"."""
    plain = plain_tokeniser()
    tokens = plain.read(texts)
    if not len(tokens.ids):
        return tokens
    starts = plain.read_batch(texts).tokens[:, START].copy()
    spans = repairing.read_batch(texts).tokens
    before = np.searchsorted(spans[:, START], starts) - 1
    # The repairing tokeniser also folds a run of one word or emoji into one span.
    letter = np.array([len(word) == 1 and word.isalnum() for word in tokens.words])[tokens.ids]
    repeated = (np.diff(tokens.ids, prepend=-1) == 0) & ~letter
    continues = (before >= 0) & (spans[before, END] > starts) & ~repeated
    heads = np.flatnonzero(~continues)
    stops = np.append(heads[1:], len(starts))
    numbers = {word: number for number, word in enumerate(tokens.words)}
    ids = tokens.ids[heads]
    for place in np.flatnonzero(stops - heads > 1).tolist():
        word = "".join(tokens.words[piece] for piece in tokens.ids[heads[place] : stops[place]])
        ids[place] = numbers.setdefault(word, len(numbers))
    return Tokens(list(numbers), ids, np.searchsorted(heads, tokens.offsets))
