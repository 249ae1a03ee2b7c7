"""Posts as the paper's methods see them: in lower case, with no stop words (section 5.1).

The list of stop words is English, so posts in another language keep all their words.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from offenseval_features.text.words import split_words

# Trees cannot split on an n-gram that few posts hold, and each column costs time at every leaf.
MAX_NGRAMS = 10_000


def content_words(texts: Sequence[str], limit: int, language: str = "en") -> list[list[str]]:
    """Return the first `limit` words of each post that are not stop words, or one blank word."""
    stop_words = ENGLISH_STOP_WORDS if language == "en" else ()
    return [
        [word for word in words if word not in stop_words][:limit] or [""]
        for words in split_words(list(texts), language)
    ]


def _without_stop_words(text: str) -> str:
    return " ".join(word for word in text.lower().split() if word not in ENGLISH_STOP_WORDS) or " "


def ngram_counter(longest: int, language: str = "en") -> TfidfVectorizer:
    """Return a transformer to L2-normalised counts of the commonest character n-grams."""
    return TfidfVectorizer(
        analyzer="char",
        preprocessor=_without_stop_words if language == "en" else None,
        ngram_range=(1, longest),
        max_features=MAX_NGRAMS,
        use_idf=False,
        dtype=np.float32,
    )
