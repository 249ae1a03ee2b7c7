"""Feature groups in which every feature belongs to a word or to a pair of words.

Such a block is `counts @ word_features`, divided by a norm of the post's length. A linear model
over it folds into one number a word, and a solver never needs the product.
"""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from offenseval_features.group import Arrays, FeatureGroup, Matrix
from offenseval_features.groups.word_sums import places_of, sum_features
from offenseval_features.text.keys import Integers
from offenseval_features.text.norms import Norm, norm_named
from offenseval_features.text.posts import as_texts
from offenseval_features.text.tokeniser import Tokeniser, Tokens, plain_tokeniser

WORDS_AT_ONCE = 50_000


class Folded(NamedTuple):
    """A group's weights as scores of words, pairs and n-grams. Each has a column for each output.

    Parameters
    ----------
    word_scores : a row for each word of the tokeniser's lexicon.
    features, weights : the names and weights that `inspect` shows.
    pairs : each pair's two numbers in the lexicon, and a row of scores for each.
    ngrams : the n-grams that score words outside the lexicon, and a row of scores for each.
    """

    word_scores: NDArray[np.float32]
    features: NDArray[np.object_]
    weights: NDArray[np.float32]
    pairs: tuple[Integers, NDArray[np.float32]] | None = None
    ngrams: tuple[list[str], NDArray[np.float32]] | None = None


class WordGroup(FeatureGroup):
    """A group over the shared tokeniser.

    A subclass gives `_fit_words`, `word_features` and `_columns`, and then folds into a model's
    table. One that has `pair_features` folds only if it also extends `fold`.

    Parameters
    ----------
    language : the code of the tokeniser's rules.
    repair : whether to undo disguises. Only the lexicon's words then have features.
    norm : what a post's features are divided by: `root` or `mean`.
    """

    language: str = "en"
    repair: bool = True
    norm: str = "root"
    scale: bool = True
    folds_unknown_words = False  # True if `fold` gives n-grams, which score any word
    # In a group of counts, what one use adds to each column. `train` then weighs each column by
    # how well it separates the classes.
    weights_: NDArray[np.float32] | None = None

    @property
    def folds(self) -> bool:
        """Whether `fold` covers all of the group's features."""
        own = type(self)
        return own.pair_features is WordGroup.pair_features or own.fold is not WordGroup.fold

    def prepare_for_model(self, language: str) -> None:
        """Read posts as the model's table does."""
        if self.folds:
            self.language, self.repair, self.norm = language, True, "root"

    def fold(self, coef: NDArray[np.float32]) -> Folded:
        """Turn the weights of the unscaled columns into a score for each word of the lexicon."""
        words = self.tokeniser_.lexicon.words
        scores = np.zeros((len(words), coef.shape[1]), np.float32)
        for start in range(0, len(words), WORDS_AT_ONCE):
            rows, features = self.word_features(words[start : start + WORDS_AT_ONCE])
            scores[start + rows] = features @ coef
        per_use = coef if self.weights_ is None else coef * self.weights_[:, None]
        return Folded(scores, self.get_feature_names_out(), per_use)

    def usable_features(self, words: list[str]) -> tuple[Integers, Matrix]:
        """Return `word_features`, without the words that a folded table has no place for."""
        rows, features = self.word_features(words)
        if not self.repair or self.folds_unknown_words:
            return rows, features
        known = self.tokeniser_.lexicon.find(words)[rows] >= 0
        return (rows, features) if known.all() else (rows[known], features[known])

    @abstractmethod
    def _fit_words(self, tokens: Tokens) -> None:
        """Learn the columns."""

    @abstractmethod
    def word_features(self, words: list[str]) -> tuple[Integers, Matrix]:
        """Return the positions of the words that have features, and those words' unscaled rows."""

    def pair_features(self, tokens: Tokens) -> Matrix | None:
        """Return the unscaled features of each post's pairs of words, if the group has any."""
        return None

    def learn_tokeniser(self, texts: list[str]) -> Tokeniser:
        """Return the tokeniser that this group would use, which others like it can share."""
        if self.repair:
            return Tokeniser.learn(texts, self.language)
        return plain_tokeniser(self.language)

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Learn the tokeniser, the columns and their scale from the posts `X`."""
        posts = as_texts(X)
        tokeniser = self.learn_tokeniser(posts)
        return self.fit_tokens(tokeniser, tokeniser.read(posts))

    def fit_tokens(self, tokeniser: Tokeniser, tokens: Tokens) -> Self:
        """Fit on posts that `tokeniser` has read."""
        self._adopt(tokeniser, tokens)
        return self._learn_scale(len(tokens), lambda step: self._block(tokens.every(step)))

    def _adopt(self, tokeniser: Tokeniser, tokens: Tokens) -> None:
        self.tokeniser_ = tokeniser
        self.norm_: Norm = norm_named(self.norm)
        self._fit_words(tokens)

    def _fit_block(self, texts: list[str]) -> Matrix:
        tokeniser = self.learn_tokeniser(texts)
        self._adopt(tokeniser, tokens := tokeniser.read(texts))
        return self._block(tokens)

    def counts(self, tokens: Tokens) -> Matrix:
        """Return posts × words, where each use of a word counts for one over the post's norm."""
        shares = np.repeat(self.shares(tokens), np.diff(tokens.offsets))
        shape = (len(tokens), len(tokens.words))
        return sparse.csr_matrix((shares, tokens.ids, tokens.offsets), shape=shape)

    def shares(self, tokens: Tokens) -> NDArray[np.float32]:
        """Return one over each post's norm."""
        return np.asarray(1 / self.norm_.of(np.diff(tokens.offsets)), np.float32)

    def _block(self, tokens: Tokens) -> Matrix:
        rows, features = self.usable_features(tokens.words)
        block = sum_features(self.counts(tokens), places_of(rows, len(tokens.words)), features)
        pairs = self.pair_features(tokens)
        return block if pairs is None else block + pairs

    def _transform(self, texts: list[str]) -> Matrix:
        return self._block(self.tokeniser_.read(texts))

    def export(self) -> Arrays:
        """Return what `fit` learnt, the tokeniser included, as plain arrays."""
        return {**super().export(), **self.tokeniser_.export()}

    def restore(self, arrays: Arrays) -> Self:
        """Become fitted from what `export` returned."""
        self.tokeniser_ = Tokeniser.restore(arrays)
        self.norm_ = norm_named(self.norm)
        return super().restore(arrays)


def rarity(uses: Integers, posts: int) -> NDArray[np.float32]:
    """Weigh features as inverse document frequency does, from how often each is used."""
    weights: NDArray[np.float32] = (1 + np.log1p(posts / (1 + uses))).astype(np.float32)
    return weights
