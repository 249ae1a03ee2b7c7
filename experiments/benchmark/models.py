"""Fitting, scoring, explanations, intervals, the composer, reports, and saving and loading."""

from functools import cache, partial
from random import Random

import joblib
import numpy as np
import pandas as pd
from case import WORK, Case, posts
from plain import plain_explanation, plain_interval, plain_training, vectorizers
from sklearn.metrics import cohen_kappa_score, f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import offenseval
from offenseval import metrics
from offenseval.labelling.coefficients import measure
from offenseval_features.disguise import disguise_text

TRAINED_ON = 13_000
PIPELINE = "TF-IDF and LinearSVC"


@cache
def trained(data):
    """Return our model and a plain pipeline, both on words and characters, and both saved."""
    own = posts(data, TRAINED_ON)
    paths = WORK / "ours.model", WORK / "plain.joblib"
    settings = {"C": 0.2, "balanced": False}
    offenseval.OffenseClassifier(["words", "chars"], **settings).fit(
        own["text"], own["label"]
    ).save(paths[0])
    pipeline = make_pipeline(vectorizers(), LinearSVC(C=0.2)).fit(own["text"], own["label"])
    joblib.dump(pipeline, paths[1])
    return offenseval.load(paths[0]), pipeline, paths


def cases(data):
    def texts(size):
        return posts(data, 130_000)["text"].iloc[-size:].tolist()

    def two_labellings(size):
        gold = posts(data, size)["label"].to_numpy(str)
        return gold, np.where(np.arange(size) % 5, gold, gold[::-1])

    def fit(size):
        pair = posts(data, size)["text"].tolist(), posts(data, size)["label"].to_numpy(str)
        ours = offenseval.OffenseClassifier(["words", "chars"])
        return partial(ours.fit, *pair), partial(plain_training, *pair)

    def predict(size):
        return [partial(model.predict, texts(size)) for model in trained(data)[:2]]

    def explain(size):
        (ours, pipeline, _), own = trained(data), texts(size)
        plain = partial(plain_explanation, pipeline, pipeline[0].get_feature_names_out())
        return lambda: list(map(ours.explain, own)), lambda: list(map(plain, own))

    def save(_):
        ours, pipeline, paths = trained(data)
        return partial(ours.save, paths[0]), partial(joblib.dump, pipeline, paths[1])

    def load(_):
        ours, plain = trained(data)[2]
        return (
            lambda: offenseval.load(ours).predict(["a post"]),
            lambda: joblib.load(plain).predict(["a post"]),
        )

    def scored(ours, plain):
        return lambda size: [f and partial(f, *two_labellings(size)) for f in (ours, plain)]

    def paired(gold, predicted):
        return metrics.paired_difference(gold, predicted, predicted[::-1])

    def agreement(first, second):
        return measure(pd.DataFrame({"first": first, "second": second}))

    def compose(size):
        from offenseval_features.composer.known import KnownWords

        known, rng = KnownWords().load(), Random(0)
        words = [disguise_text(word, "swapped", rng, 1) for word in known.words[2_000:][:size]]
        return partial(known.composer.compose, words), None

    def report(size):
        from offenseval.report.diagnostics import prediction_plots
        from offenseval.report.folder import write_report
        from offenseval.report.mistakes import find_mistakes

        own, model = posts(data, size), trained(data)[0]
        predicted, chances = model.predict(own["text"]), model.predict_proba(own["text"])

        def write():
            figures = prediction_plots(
                own["label"], predicted, model.classes_, probabilities=chances
            )
            mistakes = find_mistakes(own, predicted, explain=model.explain)
            tables = {"classes": metrics.per_class(own["label"], predicted)}
            write_report(
                WORK / "report", "Report", tables=tables, figures=figures, mistakes=mistakes
            )

        return write, None

    labels = (1_000, 100_000)
    yield Case("fit and tune", fit, (1_000, 13_000), f"{PIPELINE} in GridSearchCV")
    yield Case("predict", predict, (1, 20_000), PIPELINE)
    yield Case("explain", explain, (1, 500), "TF-IDF row times weights")
    yield Case("save a model", save, (0,), "joblib.dump")
    yield Case("load a model, score a post", load, (0,), "joblib.load")
    f1 = partial(f1_score, average="macro")
    yield Case("macro-F1", scored(metrics.macro_f1, f1), labels, "f1_score")
    yield Case("interval", scored(metrics.interval, plain_interval), labels, "numpy bootstrap")
    yield Case("paired difference", scored(paired, None), labels)
    kappa = "cohen_kappa_score, with no interval"
    yield Case("agreement, with intervals", scored(agreement, cohen_kappa_score), labels, kappa)
    yield Case("compose words", compose, (10, 2_000))
    yield Case("write a report", report, (1_000, 50_000))
