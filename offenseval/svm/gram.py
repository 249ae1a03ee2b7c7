"""The weighted Gram matrix of a design's narrow groups, kept up to date from fit to fit."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import linalg, sparse

from offenseval.svm.arrays import Floats, Indices
from offenseval.svm.design import Design
from offenseval.svm.extraction import FeatureChunk
from offenseval_features.workers import distribute

ROWS_AT_ONCE = 4_096
# Sums of float32 products are a little off, so this share is added to the diagonal.
JITTER = 1e-6
EXACT_ROWS = 100_000  # with more rows, the matrix is estimated from a sample
ROWS_A_COLUMN = 60  # in the sample; each step of conjugate gradients then gains a factor of five
FEWEST_ROWS = 20_000


class Gram:
    """X.T @ diag(weights) @ X, with a last column of ones for the intercept.

    A change of weights costs only the rows that change, such as those that cross the margin. Of a
    large design it is an estimate from a sample of rows, not `exact`, and only a preconditioner.
    """

    def __init__(self, design: Design, names: Sequence[str]) -> None:
        self.design, self.names = design, list(names)
        self.edges = np.cumsum([0, *(design.widths[name] for name in names)])
        size = max(FEWEST_ROWS, ROWS_A_COLUMN * int(self.edges[-1]))
        self.exact = len(design) <= max(EXACT_ROWS, size)
        self.rows = np.arange(len(design))
        if not self.exact:
            self.rows = np.sort(np.random.default_rng(0).choice(len(design), size, replace=False))
        self.weights = np.zeros(len(self.rows), np.float32)
        self.matrix = np.zeros((self.edges[-1] + 1,) * 2, order="F")

    def drift(self, weights: Floats) -> float:
        """Return how far `weights` are from those in use, as a share of their sum."""
        weights = self._of_sample(weights)
        return float(np.abs(weights - self.weights).sum() / (weights.sum() or 1))

    def update(self, weights: Floats) -> None:
        """Move to new weights."""
        weights = self._of_sample(weights)
        change = weights - self.weights
        if np.count_nonzero(change) > np.count_nonzero(weights):
            self.matrix[:], change = 0, weights
        for sign in (1, -1):
            changed = np.flatnonzero(sign * change > 0)
            batches = [
                (self.rows[some], np.sqrt(sign * change[some]))
                for some in np.split(changed, range(ROWS_AT_ONCE, len(changed), ROWS_AT_ONCE))
                if len(some)
            ]
            for product in distribute(self._product, batches, threads=True, local=True):
                (np.add if sign > 0 else np.subtract)(self.matrix, product.T, out=self.matrix)
        self.weights = weights

    def _of_sample(self, weights: Floats) -> Floats:
        scaled: Floats = weights[self.rows] * (len(weights) / max(1, len(self.rows)))
        return scaled.astype(np.float32)

    def _product(self, batch: tuple[Indices, Floats]) -> Floats:
        rows, roots = batch
        dense = np.ones((len(rows), len(self.matrix)), np.float32)
        for span, chunk in self.design.parts():
            first, stop = np.searchsorted(rows, [span.start, span.stop])
            if first < stop:
                self._fill(dense[first:stop], chunk, rows[first:stop] - span.start)
        dense *= roots[:, None]
        product: Floats = dense.T @ dense  # unlike scipy's BLAS, this releases the GIL
        return product

    def _fill(self, dense: Floats, chunk: FeatureChunk, rows: Indices) -> None:
        blocks = self.design.blocks(chunk, rows, self.names)
        for edge, block in zip(self.edges, blocks, strict=False):
            place = slice(edge, edge + block.shape[1])
            dense[:, place] = block.toarray() if sparse.issparse(block) else block

    def inverse(
        self, names: Sequence[str], factor: float, penalties: Floats
    ) -> Callable[[Floats], Floats]:
        """Return a function that solves (diag(penalties) + factor * Gram) x = b, on some groups.

        `names` are in the order of `self.names`.
        """
        hessian = self.matrix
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
