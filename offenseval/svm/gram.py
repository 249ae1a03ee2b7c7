"""The weighted Gram matrix of a design's narrow groups, kept up to date from fit to fit."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import linalg, sparse

from offenseval.svm.design import Design, Vector

ROWS_AT_ONCE = 4_096
# Sums of float32 products are a little off, and this much on the diagonal keeps them definite.
JITTER = 1e-6


class Gram:
    """X.T @ diag(weights) @ X, with a last column of ones for the intercept.

    A change of weights costs only the rows that change, such as those that cross the margin.
    """

    def __init__(self, design: Design, names: Sequence[str]) -> None:
        self.design, self.names = design, list(names)
        self.edges = np.cumsum([0, *(design.widths[name] for name in names)])
        self.weights = np.zeros(len(design), np.float32)
        self.upper = np.zeros((self.edges[-1] + 1,) * 2, order="F")

    def drift(self, weights: Vector) -> float:
        """Return how far `weights` are from those in use, as a share of their sum."""
        return float(np.abs(weights - self.weights).sum() / (weights.sum() or 1))

    def update(self, weights: Vector) -> None:
        """Move to new weights."""
        weights = weights.astype(np.float32)
        change = weights - self.weights
        if np.count_nonzero(change) > np.count_nonzero(weights):
            self.upper[:], change = 0, weights
        for rows, chunk in self.design.parts():
            for sign in (1, -1):
                changed = np.flatnonzero(sign * change[rows] > 0)
                for start in range(0, len(changed), ROWS_AT_ONCE):
                    some = changed[start : start + ROWS_AT_ONCE]
                    dense = np.ones((len(some), len(self.upper)), np.float32)
                    blocks = self.design.blocks(chunk, some, self.names)
                    for edge, block in zip(self.edges, blocks, strict=False):
                        place = slice(edge, edge + block.shape[1])
                        dense[:, place] = block.toarray() if sparse.issparse(block) else block
                    dense *= np.sqrt(sign * change[rows][some])[:, None]
                    self.upper += linalg.blas.ssyrk(sign, dense.T)
        self.weights = weights

    def inverse(
        self, names: Sequence[str], factor: float, penalties: Vector
    ) -> Callable[[Vector], Vector]:
        """Return a function that solves (diag(penalties) + factor * Gram) x = b, on some groups.

        `names` are in the order of `self.names`.
        """
        hessian = self.upper
        if len(names) < len(self.names):
            spans = [self.edges[place : place + 2] for place in map(self.names.index, names)]
            columns = np.concatenate([*(np.arange(*span) for span in spans), self.edges[-1:]])
            hessian = hessian[np.ix_(columns, columns)]
        jitter = JITTER
        while True:
            damped = np.multiply(hessian, factor, order="F")
            diagonal = np.abs(damped.diagonal())
            np.fill_diagonal(damped, diagonal * (1 + jitter) + penalties)
            factors, failed = linalg.lapack.dpotrf(damped, overwrite_a=True, clean=False)
            if not failed:
                return lambda target: linalg.lapack.dpotrs(factors, target)[0]
            jitter *= 10
