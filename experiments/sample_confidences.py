"""Fill the bundled sample's confidence columns, as SOLID's were filled.

Five different models each score every training post, from folds that leave the post out. A
post's `average` and `std` are the mean and deviation of their probabilities. The sample's
development split plays no part.

    python experiments/sample_confidences.py
"""

import csv

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC

from offenseval.data.discretise import PAPER_FILTERS, PAPER_THRESHOLDS, discretise
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.data.tasks import TASKS
from offenseval_features.groups import make_group

PATH = SAMPLE_FOLDER / "training.tsv"
FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)


def models():
    def logistic(C):
        return LogisticRegression(C=C, max_iter=1000)

    words = TfidfVectorizer(token_pattern=r"[\w*@']+", ngram_range=(1, 2), sublinear_tf=True)
    chars = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return [
        make_pipeline(words, logistic(30)),
        make_pipeline(chars, logistic(30)),
        make_pipeline(make_group("glove"), logistic(5)),
        make_pipeline(make_group("word2vec"), CalibratedClassifierCV(SVC(), ensemble=False)),
        make_pipeline(make_union(make_group("glove"), make_group("pos"), chars), logistic(10)),
    ]


def main():
    table = pd.read_csv(PATH, sep="\t", quoting=csv.QUOTE_NONE, dtype=str, keep_default_na=False)
    table = table[["id", "text", *(task.column for task in TASKS.values())]]
    for task in TASKS.values():
        posts = table[table[task.column] != "NULL"]
        texts, labels = posts["text"].tolist(), posts[task.column].to_numpy()
        votes = np.array(
            [
                cross_val_predict(m, texts, labels, cv=FOLDS, method="predict_proba")
                for m in models()
            ]
        )
        suffixes = {task.positive: task.name.lower()} if task.positive else {}
        for figure, values in (("average", votes.mean(axis=0)), ("std", votes.std(axis=0))):
            for label, suffix in (suffixes or {label: label for label in task.labels}).items():
                column = values[:, task.labels.index(label)]
                table[f"{figure}_{suffix}"] = pd.Series(column, posts.index).map("{:.3f}".format)
    table.to_csv(PATH, sep="\t", quoting=csv.QUOTE_NONE, index=False, na_rep="NULL")

    for task, threshold in PAPER_THRESHOLDS.items():
        kept = discretise(read_posts(PATH, task=task), task, threshold, PAPER_FILTERS[task])
        print(f"Task {task}: the paper's filter keeps", kept["label"].value_counts().to_dict())


if __name__ == "__main__":
    main()
