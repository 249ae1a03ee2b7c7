"""An existing model as a feature group, so that a new one can start from it."""

from collections.abc import Iterable

import numpy as np

from offenseval.model.scoring import Model
from offenseval.model.table import Table
from offenseval_features.exceptions import InputError
from offenseval_features.group import Matrix
from offenseval_features.groups.word_group import WordGroup
from offenseval_features.text.keys import Integers, find_all
from offenseval_features.text.lexicon import MIN_COUNT
from offenseval_features.text.ngrams import pair_key
from offenseval_features.text.tokeniser import Tokeniser, Tokens

NEW_WORD_COST = 11.0


class BaseScores(WordGroup):
    """One column for each of a table's scores. The other groups then learn what it gets wrong."""

    repair, norm, scale = True, "root", True

    def __init__(self, table: Table, language: str) -> None:
        self.table = table
        self.language = language

    @classmethod
    def of(cls, model: Model, texts: list[str], language: str) -> "BaseScores":
        """Take a model's table, and add to its lexicon the words that `texts` repeat."""
        if model.unfolded:
            names = ", ".join(group.name for group in model.unfolded)
            raise InputError(f"A base model's groups must all belong to words, unlike {names}.")
        tokeniser = model.table.tokeniser
        tokens = Tokeniser(tokeniser.table).read(texts)
        repeated = [tokens.words[word] for word in np.flatnonzero(tokens.counts() >= MIN_COUNT)]
        spelt = tokeniser.spell(repeated)
        repeated = [word for word, read in zip(repeated, spelt, strict=True) if word == read]
        return cls(model.table.including(repeated, NEW_WORD_COST), language)

    def _fit_words(self, tokens: Tokens) -> None:
        self.norm_ = self.table.norm

    def word_features(self, words: list[str]) -> tuple[Integers, Matrix]:
        return np.arange(len(words)), self.table.scores_of(words)

    def pair_features(self, tokens: Tokens) -> Matrix:
        left, right, posts = tokens.neighbours(self.tokeniser_.lexicon.find(tokens.words))
        pairs = find_all(self.table.weights.pair_index, pair_key(left, right))
        sums = np.zeros((len(tokens), self.table.pair_scores.shape[1]), np.float32)
        np.add.at(sums, posts[pairs >= 0], self.table.pair_scores[pairs[pairs >= 0]])
        return sums * self.shares(tokens)[:, None]

    def _columns(self) -> Iterable[str]:
        return (f"score {number}" for number in range(self.table.word_scores.shape[1]))
