"""The systems that the shipped model is compared with, each as a function from posts to labels."""

import re

import numpy as np
from corpora import WORK, olid, trainable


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


def toxic_bert():
    import teachers

    tokeniser, model = teachers.load(teachers.TOXIC_BERT)
    model = model.eval().bfloat16()
    return lambda texts: np.where(
        teachers.logits_of(tokeniser, model, texts, 512)[:, 0] > 0, "OFF", "NOT"
    )
