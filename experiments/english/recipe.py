"""Train the three shipped English models. Run teachers.py first.

Every weight and threshold here was chosen on `corpora.development`, never on a test set.
"""

from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
import written
from corpora import arguments, binary, comments, development, olid, solid, trainable, tweets
from scipy.special import expit
from teachers import TOXIC_BERT_SOLID, confidences

from offenseval import OffenseClassifier
from offenseval.metrics import macro_f1
from offenseval.model.english import FOLDER
from offenseval_features.parsing.pretrained import file_checksum
from offenseval_features.text.lexicon import COST_STEPS
from offenseval_features.vectors.store import load_vectors

WEIGHTS_A = {
    "OLID": 1, "Wikipedia": 0.5, "buried": 0.5,  # these three calibrate
    "SOLID A": 0.5, "SOLID A, cut": 0.5, "SOLID B": 0.05, "comments": 0.5, "tweets": 0.5,
    "HateXplain": 0.05, "groups": 0.5, "everyday": 20, "gestures": 1,
    "innocent words": 0.7, "rare insults": 0.5,
}  # fmt: skip
TRUSTED = ("OLID", "Wikipedia", "buried")
STEP = 1 / 32  # scores are rounded to this, before the division by the norm
STAR_BOOST = 5.0  # nats
THRESHOLDS = np.arange(0.1, 0.8, 0.01).round(2)
FILES = (
    "olid/olid-training-v1.0.tsv", "solid/*.tsv", "unlabelled/*.gz",
    "other/hatexplain.csv", "other/wikipedia_talk_5k.csv",
)  # fmt: skip


def soft(posts, opinions, labels=("NOT", "OFF")):
    """Give each post both labels, weighed by its teachers' mean confidence, unless that is sure."""
    share = np.nanmean([np.asarray(opinion, float) for opinion in opinions], axis=0)
    share = np.where(share < 0.1, 0, np.where(share > 0.9, 1, share))
    both = [
        posts.assign(label=label, weight=w)
        for label, w in zip(labels, (1 - share, share), strict=True)
    ]
    return pd.concat(both).query("weight > 0")


def gather(data, sources):
    """Stack named sets of posts, without any development or test post."""
    parts = [
        posts.assign(source=name, weight=posts.get("weight", 1.0))[
            ["text", "label", "weight", "source"]
        ]
        for name, posts in sources.items()
    ]
    return trainable(data, pd.concat(parts, ignore_index=True))


def train(posts, weights, **settings):
    posts = posts[posts["source"].isin(weights)]
    classifier = OffenseClassifier(language="en", balanced=False, **settings)
    weight = posts["weight"] * posts["source"].map(weights)
    return classifier.fit(
        posts["text"], posts["label"], weight, posts["source"].isin(TRUSTED)
    ).model_


def real_posts(data):
    encoder, toxic = confidences("encoder")["OFF"], confidences("toxic-bert")["OFF"]
    distant, cut = solid(data, "a_distant"), solid(data, "a_at_0.5")
    forum, unlabelled = comments(data), tweets(data)
    on_distant = [teacher.reindex(distant["text"]) for teacher in (encoder, toxic)]
    on_cut = toxic.reindex(cut["text"]).where(np.arange(len(cut)) < TOXIC_BERT_SOLID)
    sources = {
        "OLID": olid(data, "A"),
        "Wikipedia": binary(data, "wikipedia_talk_5k", "0"),
        "SOLID A": soft(distant, [expit(14 * (distant["average"] - 0.45)), *on_distant]),
        "SOLID A, cut": soft(cut, [cut["label"] == "OFF", on_cut]),
        "SOLID B": solid(data, "b_distant").assign(label="OFF"),
        "comments": soft(forum, [toxic.loc[forum["text"]]]),
        "tweets": soft(unlabelled, [encoder.loc[unlabelled["text"]]]),
        # Its "normal" posts may swear, which OLID calls offensive.
        "HateXplain": binary(data, "hatexplain", "normal").query("label == 'OFF'"),
    }
    return gather(data, sources)


def disputed_words(posts):
    """Return the rare words on which a first model and one of vectors alone disagree.

    Where only the letters are rude, as in a town's name, the word is innocent. Where only the
    meaning is, it is an insult that the posts lack.
    """
    whole = train(posts, WEIGHTS_A, C=0.1, folds=2).table
    some = {"OLID": 1, "SOLID A": 0.5, "SOLID A, cut": 0.5, "HateXplain": 0.2}
    meaning = train(posts, some | {"groups": 0.5}, groups=["glove"], C=1, folds=2).table
    lexicon, vectors = whole.tokeniser.lexicon, load_vectors("glove")
    words = pd.Series(lexicon.words)
    score, sense = whole.word_scores[:, 0], meaning.scores_of(lexicon.words)[:, 0]
    rare = (lexicon.costs > 88) & (vectors.rows(words) >= 0) & words.str.isalpha()
    name = ~words.isin(vectors.words) & words.str.title().isin(vectors.words)
    innocent = rare & (score > 2.5) & (sense < np.where(name, 1.3, 0.8))
    return words[innocent], words[rare & ~name & (sense > 3.5) & (score < 8)]


def task_a(data):
    posts, rng = real_posts(data), Random(0)
    sure = posts[
        (posts["weight"] == 1) & posts["source"].isin(["SOLID A", "SOLID A, cut", "comments"])
    ]
    harmless = sure["text"][sure["label"] == "NOT"].tolist()
    insults = sure["text"][(sure["label"] == "OFF") & (sure["text"].str.len() < 60)].tolist()
    made = {
        "groups": written.naming_groups(harmless, rng, 12_000),
        "everyday": written.everyday(),
        "gestures": written.gestures(harmless, rng, 100),
        "buried": written.buried(harmless, insults, rng, 3_000),
    }
    posts = pd.concat([posts, gather(data, made)])
    innocent, rude = disputed_words(posts)
    made = {
        "innocent words": written.mentioning(innocent, harmless, rng, 3),
        "rare insults": written.mentioning(rude, harmless, rng, 2).assign(label="OFF"),
    }
    return train(pd.concat([posts, gather(data, made)]), WEIGHTS_A, C=0.12)


def task_b(data):
    distant = solid(data, "b_distant")
    sources = {
        "OLID": olid(data, "B"),
        "SOLID B": soft(distant, [expit(20 * (distant["average"] - 0.4))], ("TIN", "UNT")),
        "gestures": written.gestures(written.everyday()["text"], Random(0), 50).assign(label="TIN"),
        "insults": written.aimed_insults(Random(0), 600),
    }
    return train(
        gather(data, sources), {"OLID": 1, "SOLID B": 0.4, "gestures": 1, "insults": 8}, C=0.1
    )


def task_c(data):
    sources = {"OLID": olid(data, "C"), "SOLID C": solid(data, "c_argmax")}
    return train(gather(data, sources), {"OLID": 1, "SOLID C": 1}, C=0.08)


def with_rude_stars(table):
    """Return the tokeniser, with rude words likelier behind stars than their frequency says."""
    lexicon = table.tokeniser.lexicon
    costs = lexicon.costs / COST_STEPS - STAR_BOOST * (table.word_scores[:, 0] > 6)
    likely = np.argsort(costs, kind="stable")[:5_000]
    starred = pd.unique(np.append(lexicon.starred, likely)).astype(np.int32)
    return replace(table.tokeniser, lexicon=replace(lexicon, starred=starred))


def with_best_threshold(model, sets):
    """Take the threshold with the best mean macro-F1 over the development sets, smoothed."""
    curves = []
    for posts in sets.values():
        shares = model.predict_proba(posts["text"])[:, 1]
        gold = posts["label"] == model.classes_[1]
        curves.append([macro_f1(gold, shares > threshold) for threshold in THRESHOLDS])
    smooth = np.convolve(np.mean(curves, axis=0), np.ones(7), "same")
    return model.adjusted(threshold=float(THRESHOLDS[smooth.argmax()]))


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    files = sorted(path for pattern in FILES for path in data.glob(pattern))
    record = [{"file": path.name, "sha256": file_checksum(path)} for path in files]
    models = {"A": task_a(data), "B": task_b(data), "C": task_c(data)}
    tokeniser = with_rude_stars(models["A"].table)
    for task, model in models.items():
        table = model.table.over(tokeniser).compact(STEP)
        model = replace(model, table=table, card=model.card | {"data": record})
        sets = development(data, task)
        model = model if task == "C" else with_best_threshold(model, sets)
        model.save(FOLDER / f"{task}.model")
        for name, posts in sets.items():
            print(f"{task}  {macro_f1(posts['label'], model.predict(posts['text'])):.3f}  {name}")
