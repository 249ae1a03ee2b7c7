"""Add up the features of each post's words."""

import numpy as np
from scipy import sparse

from offenseval_features.group import Matrix
from offenseval_features.text.compiling import Buffer, Kernel
from offenseval_features.text.keys import Integers

COMPILED_USES = 5_000  # tokens; with this many, the tokeniser has already loaded numba


def places_of(rows: Integers | list[int], words: int) -> Integers:
    """Return each word's place among `rows`, or -1."""
    places = np.full(words, -1, np.int32)
    places[rows] = np.arange(len(rows))
    return places


def sum_features(counts: Matrix, places: Integers, features: Matrix) -> Matrix:
    """Return `counts @ features`, where word i has the row `places[i]`, and -1 stands for none."""
    rows = places[counts.indices]
    if not sparse.issparse(features) and len(rows) >= COMPILED_USES:
        features = np.ascontiguousarray(features, np.float32)
        sums = np.zeros((counts.shape[0], features.shape[1]), np.float32)
        _add_rows.compiled(counts.data, rows, counts.indptr, features, sums)
        return sums
    known = rows >= 0
    entries = counts.data[known], rows[known], np.append(0, np.cumsum(known))[counts.indptr]
    return sparse.csr_matrix(entries, (counts.shape[0], features.shape[0])) @ features


@Kernel
def _add_rows(shares: Buffer, rows: Buffer, starts: Buffer, features: Buffer, sums: Buffer) -> int:
    """scipy's loop is the same, but is built without this processor's vector instructions."""
    for post in range(len(sums)):
        total = sums[post]
        for use in range(starts[post], starts[post + 1]):
            if rows[use] >= 0:
                share, own = shares[use], features[rows[use]]
                for column in range(len(total)):
                    total[column] += share * own[column]
    return 0
