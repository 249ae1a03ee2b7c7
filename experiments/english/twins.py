"""Find the training posts that are too like a held-out one."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer

from offenseval.data.overlap import held_out

SHARED_RUNS = 0.6  # of the runs of three words in either post
COMMON_RUN = 30  # a run in more held-out posts than this is a set phrase, and tells nothing
MAX_COSINE = 0.7
AT_ONCE = 20_000


def repeated(texts, others):
    """Say which texts have the words of one of `others`, or most of its runs of three words."""
    found = held_out(pd.DataFrame({"text": texts}), [pd.DataFrame({"text": others})])
    runs = HashingVectorizer(
        ngram_range=(3, 3), n_features=2**26, binary=True, norm=None, dtype=np.float32
    ).transform
    theirs = runs(others.drop_duplicates())
    their_sizes = theirs.getnnz(axis=1)
    theirs.data[np.bincount(theirs.indices)[theirs.indices] > COMMON_RUN] = 0
    theirs.eliminate_zeros()
    theirs = theirs.T.tocsr()
    for start in range(0, len(texts), AT_ONCE):
        own = runs(texts.iloc[start : start + AT_ONCE])
        shared = (own @ theirs).tocoo()
        sizes = own.getnnz(axis=1)[shared.row], their_sizes[shared.col]
        # A long post that quotes a short one is no twin of it, unless the quotation is long.
        size = np.maximum(np.minimum(*sizes), np.minimum(np.maximum(*sizes), 10))
        found[start + shared.row[shared.data >= SHARED_RUNS * size]] = True
    return found


def paraphrased(texts, others):
    """Say which texts have nearly the character n-grams of one of `others`."""
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), dtype=np.float32)
    vectors = vectoriser.fit_transform(pd.concat([texts, others]))
    own, theirs = vectors[: len(texts)], vectors[len(texts) :].T.tocsr()
    parts = (own[start : start + 2_000] @ theirs for start in range(0, len(texts), 2_000))
    return np.concatenate([part.toarray().max(axis=1) for part in parts]) >= MAX_COSINE
