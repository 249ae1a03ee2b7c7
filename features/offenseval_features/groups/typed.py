"""The `typed` group: character n-grams of a post exactly as it was typed."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from offenseval_features.exceptions import InputError
from offenseval_features.group import Arrays, FeatureGroup, Matrix

FITTING_CHARACTERS = 10_000_000  # with more text, the n-grams come from an even sample


@dataclass(eq=False, repr=False)
class TypedNgrams(FeatureGroup):
    """Sublinear TF-IDF of a post's runs of 1 to `longest` characters.

    Unlike `chars`, they keep case and punctuation, and cross the gaps between words. So they do
    not fold into a model's table of words, and they see no disguise undone.

    Parameters
    ----------
    longest : the most characters in an n-gram.
    min_posts, max_features : an n-gram is kept if so many posts have it, up to so many n-grams.
    scale : whether the columns' variances add up to 1.

    >>> TypedNgrams(2, min_posts=2).fit(["No!", "Go!"]).get_feature_names_out().tolist()
    ['!', 'o', 'o!']
    """

    longest: int = 4
    min_posts: int = 3
    max_features: int = 300_000
    scale: bool = True

    def _counter(self, **options: object) -> TfidfVectorizer:
        return TfidfVectorizer(
            analyzer="char",
            preprocessor=_without_nuls,
            ngram_range=(1, self.longest),
            sublinear_tf=True,
            dtype=np.float32,
            **options,
        )

    def _fit(self, texts: list[str]) -> None:
        counter = self._counter(min_df=self.min_posts, max_features=self.max_features)
        try:
            counter.fit(texts[:: sum(map(len, texts)) // FITTING_CHARACTERS + 1])
        except ValueError as error:
            raise InputError(
                f"The group typed found no n-gram that {self.min_posts} posts share. "
                "Give it more posts."
            ) from error
        ngrams = counter.get_feature_names_out().astype(str)
        self._restore({"ngrams": ngrams, "idf": counter.idf_})

    def _transform(self, texts: list[str]) -> Matrix:
        return self.counter_.transform(texts or [""])[: len(texts)]  # it refuses an empty list

    def _columns(self) -> Iterable[str]:
        return list(self.counter_.vocabulary)

    def _export(self) -> Arrays:
        return {"ngrams": np.array(self._columns(), dtype=str), "idf": self.counter_.idf_}

    def _restore(self, arrays: Arrays) -> None:
        self.counter_ = self._counter(vocabulary=arrays["ngrams"].tolist())
        self.counter_.idf_ = arrays["idf"]


def _without_nuls(text: str) -> str:
    return text.replace("\0", " ")  # numpy drops one from the end of a stored n-gram
