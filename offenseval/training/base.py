"""An existing model as a feature group, so that a new one can start from it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from offenseval.model.scoring import Model
from offenseval.model.table import Table
from offenseval_features.exceptions import InputError
from offenseval_features.group import Matrix
from offenseval_features.groups.word_group import Folded, WordGroup
from offenseval_features.text.keys import Integers, find_all, from_lines
from offenseval_features.text.lexicon import MIN_COUNT
from offenseval_features.text.ngrams import pair_key
from offenseval_features.text.tokeniser import Tokeniser, Tokens

NEW_WORD_COST = 11.0


class BaseScores(WordGroup):
    """One column for each of a table's scores. The other groups then learn what it gets wrong."""

    emphasis, folds_unknown_words = 0.5, True

    def __init__(self, table: Table, language: str) -> None:
        self.table = table
        self.language = language

    @classmethod
    def of(cls, model: Model, texts: list[str], language: str) -> "BaseScores":
        """Take a model's table, and add to its lexicon the words that `texts` repeat."""
        if len(model.scorers) > 1:
            raise InputError("A base model's groups must all belong to words.")
        tokeniser = model.table.tokeniser
        tokens = Tokeniser(tokeniser.table).read(texts)
        repeated = [tokens.words[word] for word in np.flatnonzero(tokens.counts() >= MIN_COUNT)]
        spelt = tokeniser.spell(repeated)
        repeated = [word for word, read in zip(repeated, spelt, strict=True) if word == read]
        lexicon = tokeniser.lexicon.including(repeated, NEW_WORD_COST)
        table, own = model.table.over(replace(tokeniser, lexicon=lexicon)), model.heads[0].columns
        names = ("word_scores", "pair_scores", "ngram_scores")
        scores: Any = {name: getattr(table, name)[:, own] * table.step for name in names}
        return cls(replace(table, terms=table.terms[:, own], step=1.0, **scores), language)

    def fold(self, coef: Any) -> Folded:
        table = self.table
        return Folded(
            table.word_scores @ coef,
            self.get_feature_names_out(),
            coef,
            (table.pairs, table.pair_scores @ coef),
            (from_lines(table.ngram_lines), table.ngram_scores @ coef),
        )

    def _fit_words(self, tokens: Tokens) -> None:
        self.norm_ = self.table.norm

    def word_features(self, words: list[str]) -> tuple[Integers, Matrix]:
        return np.arange(len(words)), self.table.scores_of(words)

    def pair_features(self, tokens: Tokens) -> Matrix:
        left, right, posts = tokens.neighbours(self.tokeniser_.lexicon.find(tokens.words))
        pairs = find_all(self.table.indexed.pair_index, pair_key(left, right))
        sums = np.zeros((len(tokens), self.table.pair_scores.shape[1]), np.float32)
        np.add.at(sums, posts[pairs >= 0], self.table.pair_scores[pairs[pairs >= 0]])
        return sums * self.shares(tokens)[:, None]

    def _columns(self) -> Iterable[str]:
        return (f"score {number}" for number in range(self.table.word_scores.shape[1]))
