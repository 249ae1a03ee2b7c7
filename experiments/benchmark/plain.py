"""The plain equivalents of a model. They import nothing of ours."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC


def vectorizers():
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2)
    return make_union(words, TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2))


def plain_training(texts, labels):
    """Try four settings in five folds, the fewest that ours does, on features computed once."""
    grid = [{"C": [0.08, 0.2, 0.5]}, {"C": [0.2], "class_weight": ["balanced"]}]
    return GridSearchCV(LinearSVC(), grid, scoring="f1_macro").fit(
        vectorizers().fit_transform(texts), labels
    )


def plain_explanation(pipeline, names, text):
    row = pipeline[0].transform([text])
    return dict(zip(names[row.indices], row.data * pipeline[1].coef_[0, row.indices], strict=True))


def plain_interval(gold, predicted):
    """A bootstrap of macro-F1 in numpy."""
    cells, rng, scores = 2 * (gold == "OFF") + (predicted == "OFF"), np.random.default_rng(0), []
    for _ in range(2_000):
        no, alarm, miss, hit = np.bincount(rng.choice(cells, len(cells)), minlength=4)
        scores.append(hit / (2 * hit + alarm + miss) + no / (2 * no + alarm + miss))
    return np.quantile(scores, [0.025, 0.975])
