"""The systems that the shipped model is compared with, each as a function from posts to labels."""

import re
from functools import cache

import numpy as np
import pandas as pd
from corpora import WORK, olid, trainable

from offenseval_features.storage import atomic

TOXIC_BERT_NAMES = {
    "toxic": "probability",
    "obscene": "profanity",
    "identity_hate": "identity_attack",
    "severe_toxic": "severe",
}


def profanity_check():
    from profanity_check import predict

    return lambda texts: np.where(predict(texts), "OFF", "NOT")


def fasttext_model(data):
    """Train fastText on OLID with its defaults, once."""
    import fasttext

    path = WORK / "fasttext.bin"
    if not path.exists():
        posts = trainable(data, olid(data, "A"))
        lines = "__label__" + posts["label"] + " " + posts["text"].map(prepared)
        (WORK / "fasttext.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
        # With few threads its training ends in NaN.
        fasttext.train_supervised(str(WORK / "fasttext.txt"), thread=12, verbose=0).save_model(
            str(path)
        )
    return fasttext.load_model(str(path))


def prepared(text):
    return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))


def fasttext(data, prepare=prepared):
    model = fasttext_model(data)
    return lambda texts: [labels[0][-3:] for labels in model.predict(list(map(prepare, texts)))[0]]


@cache
def _toxic_bert():
    from transformers import pipeline

    return pipeline("text-classification", "unitary/toxic-bert", top_k=None, device="cpu")


def run_toxic_bert(texts):
    """Return toxic-bert's probabilities, under our names for them."""
    order = np.argsort(list(map(len, texts)), kind="stable")
    answers = _toxic_bert()([texts[row] for row in order], batch_size=16, truncation=True)
    rows = [{each["label"]: each["score"] for each in answer} for answer in answers]
    return pd.DataFrame(rows, order).sort_index().rename(columns=TOXIC_BERT_NAMES)


def toxic_bert(texts):
    """Give the same, but keep every answer, since the test sets take it most of an hour."""
    path = WORK / "toxic-bert.parquet"
    known = pd.read_parquet(path) if path.exists() else pd.DataFrame()
    new = sorted(set(texts) - set(known.index), key=len)
    for start in range(0, len(new), 500):
        part = new[start : start + 500]
        known = pd.concat([known, run_toxic_bert(part).set_axis(part)])
        with atomic(path) as partial:
            known.to_parquet(partial)
    return known.loc[list(texts)].reset_index(drop=True)
