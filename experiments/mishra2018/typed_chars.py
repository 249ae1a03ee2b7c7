"""A feature group for this data set: character n-grams of a post exactly as it was typed.

Unlike `chars`, they keep case and punctuation and cross the gaps between words. A model that uses
them therefore does not fold into a table of words.
"""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from offenseval_features.group import FeatureGroup


class TypedChars(FeatureGroup):
    def __init__(self, scale=True):
        self.scale = scale

    def _counter(self, **options):
        return TfidfVectorizer(
            analyzer="char", ngram_range=(1, 4), lowercase=False, sublinear_tf=True, **options
        )

    def _fit(self, texts):
        self.counter_ = self._counter(min_df=3).fit(texts)

    def _transform(self, texts):
        return self.counter_.transform(texts)

    def _columns(self):
        return self.counter_.get_feature_names_out()

    def _export(self):
        return {"ngrams": np.array(self._columns(), dtype=str), "idf": self.counter_.idf_}

    def _restore(self, arrays):
        self.counter_ = self._counter(vocabulary=arrays["ngrams"].tolist())
        self.counter_.idf_ = arrays["idf"]
