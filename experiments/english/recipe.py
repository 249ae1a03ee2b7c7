"""Make the shipped English model: the teacher, then the table and the network that it teaches.

Each step is kept under experiments/work/english, and is made again only if you delete it. Every
setting was chosen on the development sets of `corpora`, which this script reports on.
"""

from dataclasses import replace
from random import Random

import folded
import made
import numpy as np
import pandas as pd
import student
from corpora import ATTRIBUTES, WORK, arguments, development, trainable, written
from dialect import dialect_posts
from mix import OUTPUTS, TARGETS
from scipy.special import logit, softmax
from sklearn.metrics import roc_auc_score
from taught import taught_posts

from offenseval import Model
from offenseval.metrics import macro_f1
from offenseval.model.english import PATH
from offenseval_features.parsing.pretrained import file_checksum

# How much a post of each source counts, where that is not 1.
WEIGHTS = {
    "written": 3.8, "regrouped": 0.9, "retyped": 0.6, "reworded": 0.7, "spliced": 0.7,
    "joined": 0.4, "gestures": 3, "groups": 1.1, "OLID": 4.5, "tweets": 1.5, "SOLID A": 2,
    "SOLID A, cut": 0.7, "SOLID B": 0.2, "SOLID C": 0.6, "dynahate": 0.6, "measuring": 0.5,
    "gab": 0.6, "edos": 0.6, "implicit": 0.4, "HateXplain": 0.3, "rewrites": 0.4, "assistant": 0.5,
    "GitHub": 0.6, "news comments": 1.4, "Jigsaw": 1.3, "Jigsaw, lower case": 0.5, "Wikipedia": 2,
    "Reddit": 1.5, "stormfront": 0.6,
}  # fmt: skip
# The table cannot tell harm from its look-alikes by word order, so it learns less from them.
WRITTEN_IN_TABLE = 0.45
WRITTEN_SOURCES = ["written", "retyped", "reworded", "spliced"]
WIDTH, CHANNELS, EPOCHS = 32, 64, 5
CALM = 0.6  # the network skips a sentence that the table rates lower, if the post has others
GATE = 0.13  # the network reads the posts to which the table gives a higher probability
TABLE_SHARES = (
    dict.fromkeys(["label", *ATTRIBUTES], 0.4) | dict.fromkeys(TARGETS, 0.5) | {"UNT": 0.75}
)
# Macro-F1 on the real development sets is level from 0.4 to 0.5, and the low end misses least harm.
THRESHOLD = 0.42
THRESHOLDS = np.arange(0.1, 0.8, 0.01).round(2)


def kept(name, make, read):
    """Return a step's result, which `make` writes to a path unless it is there."""
    path = WORK / name
    if not path.exists():
        make(path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
    return read(path)


def kept_model(name, make):
    return kept(f"{name}.model", lambda path: make().save(path), Model.read)


def weighed_posts(data):
    posts = taught_posts(data)
    posts["weight"] = posts["source"].map(WEIGHTS).fillna(1.0)
    rare = kept(
        "rare.parquet",
        lambda path: folded.disputed_words(data, posts).to_parquet(path),
        pd.read_parquet,
    )
    typos = made.misspelt(posts, Random(0), 16_000).assign(source="misspelt", weight=0.5)
    dialect = dialect_posts(posts, Random(0), 30_000).assign(source="dialect", weight=0.8)
    return pd.concat([posts, rare, trainable(data, pd.concat([typos, dialect]))], ignore_index=True)


def with_network(model, posts, width=WIDTH, channels=CHANNELS, epochs=EPOCHS):
    posts = posts[posts["source"] != "buried"]  # it reads each sentence alone
    lexicon, passages = model.tokeniser.lexicon, student.Passages(model, posts["text"].tolist())
    biases = np.concatenate([head.bias for head in model.heads], dtype=np.float32)
    labels, weights = posts[OUTPUTS].to_numpy(np.float32), posts["weight"].to_numpy()
    network = student.train(
        lexicon.words, passages, labels, weights, biases, width, channels, epochs
    )
    return replace(
        model, scorers=(model.table, student.in_integers(network, passages, model.tokeniser))
    )


def label_sets(data):
    return development(data, "A") | {"written": written("development")}


def blended(model):
    """Weigh the table against the network, and let the network read only what passes the gate."""
    table, context = model.scorers
    shares = np.array([TABLE_SHARES[name] for name in OUTPUTS])
    scales, gate = context.scales * (1 - shares), float(logit(GATE))
    return replace(
        model,
        scorers=(table, replace(context, gate=gate, calm=CALM, table_shares=shares, scales=scales)),
    )


def with_best_threshold(model, name, sets):
    """Take the threshold with the best mean macro-F1 over the development sets, smoothed."""
    own, curves = model.head(name), []
    for posts in sets.values():
        shares, gold = own.predict_proba(posts["text"])[:, 1], posts["label"] == own.classes_[1]
        curves.append([macro_f1(gold, shares > threshold) for threshold in THRESHOLDS])
    smooth = np.convolve(np.mean(curves, axis=0), np.ones(7), "same")
    return model.with_head(name, offsets=logit(THRESHOLDS[[smooth.argmax()]]))


def with_even_targets(model, posts):
    """Favour the rare targets by the multiple of their log-odds that has the best macro-F1."""
    logits = model.logits(posts["text"], ["target"])["target"]
    odds, labels = np.log(softmax(logits, axis=1).mean(axis=0)), model.head("target").classes_
    multiples = np.arange(0, 1.5, 0.05)
    curve = [macro_f1(posts["label"], labels[(logits - m * odds).argmax(1)]) for m in multiples]
    best = multiples[np.convolve(curve, np.ones(7), "same").argmax()]
    return model.with_head("target", offsets=best * (odds - odds.mean()))


def finished(data, model):
    model = folded.with_mild_emoji(folded.with_likelier_swearing(model))
    model = blended(model).adjusted(threshold=THRESHOLD)
    model = with_best_threshold(model, "type", development(data, "B"))
    return with_even_targets(model, development(data, "C")["OLID held out"])


def report(data, model):
    print(f"threshold {model.threshold:.2f}")
    for name, posts in label_sets(data).items():
        chosen, shares = model.judge(posts["text"])
        gold = posts["label"] == "OFF"
        print(
            f"A  {macro_f1(gold, chosen == 1):.3f}  area {roc_auc_score(gold, shares):.3f}  {name}"
        )
    print(pd.Series(chosen).groupby(posts["kind"]).mean().round(2).to_dict())
    for task, head in (("B", "type"), ("C", "target")):
        for name, posts in development(data, task).items():
            score = macro_f1(posts["label"], model.head(head).predict(posts["text"]))
            print(f"{task}  {score:.3f}  {name}")


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    posts = kept(
        "taught.parquet", lambda path: weighed_posts(data).to_parquet(path), pd.read_parquet
    )
    lighter = np.where(posts["source"].isin(WRITTEN_SOURCES), WRITTEN_IN_TABLE, 1)
    label = kept_model(
        "label", lambda: folded.label_head(posts.assign(weight=posts["weight"] * lighter))
    )
    table = kept_model("table", lambda: folded.joined(label, folded.other_heads(data, posts)))
    model = finished(data, kept_model("network", lambda: with_network(table, posts)))
    folders = ("english", "olid", "other", "solid", "unlabelled")
    files = sorted(path for folder in folders for path in (data / folder).iterdir())
    record = [{"file": path.name, "sha256": file_checksum(path)} for path in files]
    model.with_head(card=model.card | {"data": record}).save(PATH)
    report(data, model)
