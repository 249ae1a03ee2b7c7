"""Learn a table that puts a model right on some posts, and changes little on any others.

The model's own score stays as it is. Each word's correction is penalised by how common the word is
in the model's lexicon, which is how many other posts it would move. So a post is put right by its
rarest words, and no number of corrections can teach that "fuck" is polite or that "day" is rude.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from offenseval.model.scorer import Floats, Indices
from offenseval.model.scoring import Model
from offenseval.model.table import Table
from offenseval_features.group import Matrix
from offenseval_features.text.lexicon import COST_STEPS, MIN_COUNT
from offenseval_features.text.norms import NORMS
from offenseval_features.text.tokeniser import Tokens

# Chosen on development halves of four sources, with experiments/english/adaptation.py. A word's
# cost is minus the logarithm of its frequency.
RARE_VARIANCE = 3_000.0  # the prior variance of a rare word's correction
RARE_COST = 13.0  # the cost at which that has halved
STEEPNESS = 1.5  # for commoner words, it falls with this power of their frequency
PAIR_AFFINITY = 3.0  # nats by which a used pair is taken to be commoner than chance
MARGIN = 0.5  # by which each post is to be on the right side, in log-odds
MAX_PULL = 1.0  # past this shortfall the loss is linear, so that one outlier changes little
MAX_STEPS = 200
NORM = NORMS["root"]


@dataclass(frozen=True, eq=False)
class Corrector:
    """The features that may be corrected, and each post's use of them.

    Parameters
    ----------
    model : the model to correct, in its main head.
    scores : posts × classes, by that model. The largest wins.
    words, pairs : the features, as numbers in its lexicon.
    spreads : each feature's prior standard deviation.
    uses : posts × features, divided by each post's norm and multiplied by `spreads`.
    """

    model: Model
    scores: Floats
    words: Indices
    pairs: NDArray[np.int32]
    spreads: Floats
    uses: Matrix

    @classmethod
    def of(cls, model: Model, posts: list[str], storable: list[str]) -> Self:
        """Take the known words of the posts' `storable` pieces, and the pairs that they repeat."""
        lexicon, head = model.tokeniser.lexicon, model.heads[0]
        every_word, every_pair = _counts(model, storable)
        words = np.unique(every_word.indices)
        keys, uses = np.unique(every_pair[0], return_counts=True)
        keys = keys[uses >= MIN_COUNT]
        pairs = np.column_stack(np.divmod(keys, len(lexicon))).astype(np.int32)
        costs = lexicon.costs / COST_STEPS
        costs = np.append(costs[words], costs[pairs].sum(axis=1) - PAIR_AFFINITY)
        spreads = np.sqrt(RARE_VARIANCE * expit(STEEPNESS * (costs - RARE_COST)))

        by_word, (used, owners, shares) = _counts(model, posts)
        known = np.isin(used, keys)
        entries = shares[known], (owners[known], np.searchsorted(keys, used[known]))
        by_pair = sparse.csr_matrix(entries, (len(posts), len(keys)))
        features = sparse.hstack([by_word[:, words], by_pair], "csr") @ sparse.diags(spreads)
        scores = model.with_head(deny=()).logits(posts, [head.name])[head.name] - head.offsets
        return cls(
            model, scores @ _signs(head.positive, len(head.labels)), words, pairs, spreads, features
        )

    def fit(self, codes: NDArray[np.int16], weights: Floats) -> Floats:
        """Return features × logits, in units of `spreads`. A weight of 0 leaves a post out."""
        rows, signs = np.arange(len(codes)), self._signs
        shape = self.uses.shape[1], len(signs)

        def loss(flat: Floats) -> tuple[float, Floats]:
            scores = self.scores_with(flat.reshape(shape))
            shortfalls = (MARGIN + scores - scores[rows, codes, None]).clip(min=0)
            shortfalls[rows, codes] = 0
            pulls = shortfalls.clip(max=MAX_PULL)
            total = weights @ (pulls * (shortfalls - pulls / 2)).sum(axis=1) + flat @ flat / 2
            pulls[rows, codes] = -pulls.sum(axis=1)
            return float(total), (self.uses.T @ (weights[:, None] * pulls @ signs.T)).ravel() + flat

        start = np.zeros(shape[0] * shape[1])
        if not start.size:
            return start.reshape(shape)
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": MAX_STEPS})
        return np.asarray(best.x).reshape(shape)

    def scores_with(self, coef: Floats) -> Floats:
        """Return posts × classes, after these corrections."""
        return np.asarray(self.scores + self.uses @ coef @ self._signs)

    def table(self, coef: Floats) -> Table:
        """Return these corrections as a scorer of the main head."""
        scores = (coef * self.spreads[:, None]).astype(np.float32)
        table = Table.empty(self.model.tokeniser, NORM, coef.shape[1])
        table.word_scores[self.words] = scores[: len(self.words)]
        of_pairs, start = scores[len(self.words) :], self.model.heads[0].start
        used = of_pairs.any(axis=1)
        return replace(table, pairs=self.pairs[used], pair_scores=of_pairs[used], start=start)

    @property
    def _signs(self) -> Floats:
        return _signs(self.model.positive, len(self.model.classes_))


def _signs(positive: int | None, classes: int) -> Floats:
    """Return the matrix that turns a head's logits into one score for each class."""
    return np.eye(classes) if positive is None else np.eye(classes)[[positive]]


def _counts(model: Model, posts: list[str]) -> tuple[Matrix, tuple[Indices, Indices, Floats]]:
    """Return posts × the lexicon's words; and each use of a pair, with its post and its weight."""
    lexicon = model.tokeniser.lexicon
    tokens: Tokens = model.tokeniser.read(posts)
    numbers, sizes = lexicon.find(tokens.words), np.diff(tokens.offsets)
    shares = 1 / NORM.of(sizes)
    words, owners = numbers[tokens.ids], np.repeat(np.arange(len(posts)), sizes)
    words, owners = words[words >= 0], owners[words >= 0]
    counts = sparse.csr_matrix((shares[owners], (owners, words)), (len(posts), len(lexicon)))
    left, right, owners = tokens.neighbours(numbers)
    return counts, (left * len(lexicon) + right, owners, shares[owners])
