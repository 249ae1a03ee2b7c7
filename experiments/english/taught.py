"""Gather every training post, and blend its own labels with the teachers'."""

from random import Random

import made
import numpy as np
import pandas as pd
from answers import ask, keys
from corpora import ATTRIBUTES, WORK, trainable, unlike_written_tests
from mix import OUTPUTS, TARGETS, real_posts, with_swearing, written_posts
from scipy.special import expit

MAX_LENGTH = 330  # characters, which is about as much as a teacher learnt to read
# How many posts of each source a teacher reads. The others keep their own labels.
READ_BY_ALL = {
    "OLID": 12_000, "tweets": 25_000, "emotions": 22_000, "Reddit": 4_000, "SOLID A": 12_000,
    "gab": 9_000, "game chat": 20_000,
}  # fmt: skip
MORE = {"rewrites": 10_000, "SOLID A, cut": 8_000, "edos": 5_000}
# toxic-bert misses much hate and takes a group's name for it, so it reads none of these.
REST = {
    "written": 60_000, "reworded": 110_000, "spliced": 50_000, "dynahate": 16_000,
    "measuring": 10_000, "SOLID B": 10_000, "SOLID C": 7_000, "HateXplain": 5_000,
    "implicit": 4_000, "identity groups": 2_500, "news comments": 5_000, "web sentences": 5_000,
    "talk pages": 4_000, "stormfront": 4_000, "edos": 9_000,
}  # fmt: skip
ASKED = {
    "minilm": READ_BY_ALL | MORE | REST,
    "roberta": READ_BY_ALL,
    "toxic-bert": READ_BY_ALL | MORE,
}
# How much each teacher's logit counts, and what puts toxic-bert's on the others' scale.
TRUST = {"minilm": 1.0, "roberta": 1.4, "toxic-bert": 1.2}
SLOPE, SHIFT = 0.75, 1.3
# Of a label, the part that does not come from the teachers. They know little of gamers' slang.
OWN_SHARE, OWN_SHARES = 0.4, {"written": 0.85, "game chat": 0.7}


def made_posts(data, real, written):
    path = WORK / "made.parquet"
    if not path.exists():
        rng = Random(0)
        calm = real[(real["label"] < 0.05) & real["source"].isin(["SOLID A, cut", "emotions"])]
        calm = calm["text"].tolist()
        polite = real.query("label == 0 and source in ('Jigsaw', 'Wikipedia', 'GitHub')")["text"]
        polite = calm[::4] + polite[polite.str.len() < 200].tolist()
        polite += written["text"][written["label"] == 0].tolist()
        sources = {
            "regrouped": made.regrouped(written, rng, 4),
            "retyped": made.retyped(written, rng, 2),
            "reworded": made.reworded(written, rng, 2),
            "spliced": made.spliced(written, rng, 50_000),
            "groups": made.naming_groups(calm, rng, 15_000),
            "gestures": made.gestures(calm, rng, 200),
            "names": pd.concat([made.aimed_insults(rng, 1_000), made.denied_insults(rng, 300)]),
        }
        posts = pd.concat(posts.assign(source=name) for name, posts in sources.items())
        posts = posts[~posts["text"].isin(written["text"])].drop_duplicates("text")
        posts = trainable(data, unlike_written_tests(data, posts))
        longer = [
            made.buried(written, polite, rng, 24_000, (1, 1, 2, 3)).assign(source="joined"),
            made.buried(written, polite, rng, 4_000, (5, 8, 12)).assign(source="buried"),
        ]
        pd.concat([posts, *longer]).to_parquet(path, index=False)
    return pd.read_parquet(path)


def all_posts(data):
    """Return the training posts with their own labels."""
    real, written = real_posts(data), written_posts(data)
    posts = [trainable(data, written), made_posts(data, real, written), real]
    posts = pd.concat(posts, ignore_index=True)
    return posts.iloc[keys(posts["text"]).argsort()]  # a shuffle that new posts do not upset


def teachers_answers(data, posts):
    """Return the probabilities from the teachers' mean logits, or NaN where none read a post."""
    short = posts[posts["text"].str.len() <= MAX_LENGTH]
    sums = weights = 0
    for name, counts in ASKED.items():
        asked = short[short.groupby("source").cumcount() < short["source"].map(counts)]
        logits = ask(data, name, asked["text"].drop_duplicates())
        logits = logits * SLOPE + SHIFT if name == "toxic-bert" else logits
        logits = logits.reindex(keys(posts["text"]), columns=OUTPUTS).set_axis(posts.index)
        sums += logits.fillna(0) * TRUST[name]
        weights += logits.notna() * TRUST[name]
    return expit(sums / weights)


def taught_posts(data):
    """Return the posts that the table and the network learn from."""
    posts = all_posts(data)
    own, answers = posts[OUTPUTS], teachers_answers(data, posts)
    share = posts["source"].map(OWN_SHARES).fillna(OWN_SHARE).to_numpy()[:, None]
    posts[OUTPUTS] = (own * share + answers * (1 - share)).fillna(own).fillna(answers)
    posts = with_swearing(posts.dropna(subset="label"))
    posts[ATTRIBUTES] = posts[ATTRIBUTES].clip(upper=posts["label"], axis=0)
    posts.loc[posts["label"] < 0.5, ["UNT", *TARGETS]] = np.nan
    posts.loc[(posts["UNT"] > 0.6) & own["IND"].isna(), TARGETS] = np.nan
    return posts
