"""Make the shipped English model: the teachers, then the table and the network that they teach.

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
from corpora import ATTRIBUTES, WORK, arguments, development, stock, trainable, written
from dialect import dialect_posts
from mix import OUTPUTS, TARGETS, as_outputs
from scipy.special import expit, logit, softmax
from sklearn.metrics import roc_auc_score
from taught import taught_posts

from offenseval import Model
from offenseval.metrics import macro_f1
from offenseval.model.english import PATH
from offenseval_features.parsing.pretrained import file_checksum

# How much a post of each source counts, where that is not 1.
WEIGHTS = {
    "written": 3.2, "regrouped": 0.7, "retyped": 0.45, "reworded": 0.55, "spliced": 0.6,
    "joined": 0.4, "gestures": 3, "groups": 1.1, "OLID": 4.5, "tweets": 1.5, "SOLID A": 2,
    "SOLID A, cut": 0.7, "SOLID B": 0.2, "SOLID C": 0.6, "dynahate": 0.6, "measuring": 0.5,
    "gab": 0.6, "edos": 0.6, "implicit": 0.4, "HateXplain": 0.3, "rewrites": 0.4,
    "GitHub": 0.6, "news comments": 1.4, "Jigsaw": 1.3, "Jigsaw, lower case": 0.5, "Wikipedia": 2,
    "Reddit": 1.5, "stormfront": 0.6,
}  # fmt: skip
OURS = ["written", "retyped", "reworded", "spliced", "regrouped", "joined"]
HATE = ["dynahate", "measuring", "implicit", "identity groups", "hatemoji"]
# The table cannot tell harm from its look-alikes by word order, and they spoil its weights for real
# posts. So it learns only enough from them to send such posts to the network.
IN_TABLE = (
    dict.fromkeys(OURS, 0.15)
    | dict.fromkeys([*HATE, "HateXplain", "stormfront"], 0.45)
    | dict.fromkeys(["SOLID B", "SOLID C", "Jigsaw, lower case"], 0.45)
    | dict.fromkeys(["dialect", "groups", "misspelt", "assistant", "stock"], 0.7)
)
# The network learns to correct this share of the table's logit for the label.
CORRECTED = 0.6
# Left alone it also "corrects" people's noisy labels. So, but for the sources that are there to
# overrule the table, part of each label is the table's own probability.
TABLE_IN_LABEL = 0.35
OVERRULING = [
    *OURS, *HATE, "edos", "groups", "names", "gestures", "dialect", "rare words", "misspelt",
    "assistant", "stock",
]  # fmt: skip
UNREAD = 0.3  # how much a harmless post counts in the network, if it lies well below the gate
WIDTH, CHANNELS, EPOCHS = 32, 64, 7
CALM = 0.6  # the network skips a sentence that the table rates lower, if the post has others
GATE = 0.12  # the network reads the posts to which the table gives a higher probability
# What each output keeps of the table's logit, and takes of the network's.
BLEND = (
    dict.fromkeys(ATTRIBUTES, (0.4, 0.6))
    | dict.fromkeys(TARGETS, (0.5, 0.5))
    | {"label": (0.8, 0.8), "UNT": (0.75, 0.25)}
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
    # The written look-alikes often begin with a stock threat, which would then pass even alone.
    phrases = made.retyped(as_outputs(data, stock()), Random(0), 8).assign(source="stock", weight=2)
    more = trainable(data, pd.concat([typos, dialect, phrases]))
    return pd.concat([posts, rare, more], ignore_index=True)


def with_network(model, posts, width=WIDTH, channels=CHANNELS, epochs=EPOCHS):
    posts = posts[posts["source"] != "buried"]  # it reads each sentence alone
    lexicon, passages = model.tokeniser.lexicon, student.Passages(model, posts["text"].tolist())
    biases = np.concatenate([head.bias for head in model.heads], dtype=np.float32)
    labels, weights = np.array(posts[OUTPUTS], np.float32), posts["weight"].to_numpy()
    own = model.decision_function(posts["text"])
    weights = weights * np.where((own < logit(GATE) - 0.5) & (labels[:, 0] < 0.3), UNREAD, 1)
    pull = np.where(posts["source"].isin(OVERRULING), 0, TABLE_IN_LABEL)
    labels[:, 0] += pull * (expit(own) - labels[:, 0])
    starts = np.tile(biases, (len(posts), 1))
    starts[:, 0] += CORRECTED * (own - biases[0])
    network = student.train(
        lexicon.words, passages, labels, weights, starts, width, channels, epochs
    )
    return replace(
        model, scorers=(model.table, student.in_integers(network, passages, model.tokeniser))
    )


def label_sets(data):
    return development(data, "A") | {"written": written("development")}


def blended(model):
    """Weigh the table against the network, and let the network read only what passes the gate."""
    table, context = model.scorers
    shares, own_shares = np.array([BLEND[name] for name in OUTPUTS]).T.copy()
    scales, gate = context.scales * own_shares, float(logit(GATE))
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
    model = blended(folded.without_code_ngrams(model)).adjusted(threshold=THRESHOLD)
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
    lighter = posts["source"].map(IN_TABLE).fillna(1)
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
