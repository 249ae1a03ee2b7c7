"""The real posts behind the shipped model: what it may learn from, and what is held out."""

import argparse
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from offenseval.data import official
from offenseval.data.gold import with_texts
from offenseval.data.overlap import held_out
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER, Sources

ROOT = Path(__file__).parents[2]
WORK = ROOT / "experiments" / "work" / "english"
TWEETS = 47_000


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    return parser


def lot(posts, parts):
    """Deal posts into parts by their text, so that a repeat lands with its twin."""
    return np.array([zlib.crc32(text.encode()) % parts for text in posts["text"]])


def olid(data, task, development=False):
    """Return six sevenths of OLID's training file, or the seventh that no teacher learns from."""
    posts = read_posts(data / "olid" / official.OLID.posts, task=task)
    return posts[(lot(posts, 7) == 0) == development]


def solid(data, name, task=None):
    return read_posts(data / "solid" / f"task_{name}.tsv", task=task)


def unlabelled(data, name):
    return read_posts(data / "unlabelled" / f"{name}.csv.gz")


def tweets(data):
    """Return as many of TweetEval's tweets as the encoder has time for."""
    return unlabelled(data, "tweeteval_tweets").sample(frac=1, random_state=0).head(TWEETS)


def comments(data):
    return pd.concat(unlabelled(data, name) for name in ("civil_comments", "wikipedia_talk"))


def binary(data, name, harmless, **columns):
    """Return one of the other data sets, labelled NOT where its label is `harmless`, else OFF."""
    posts = read_posts(data / "other" / f"{name}.csv", **columns)
    return posts.assign(label=np.where(posts["label"] == harmless, "NOT", "OFF"))


def cases(task, split):
    posts = pd.read_csv(ROOT / "annotations" / "cases.tsv", sep="\t", quoting=3, na_filter=False)
    posts = posts.rename(columns={f"task_{task.lower()}": "label"})
    return posts[posts["split"].isin(split) & ~posts["label"].isin(["", "NULL"])]


@cache
def development(data, task):
    """Return the sets on which every choice in the recipe was made."""
    sets = {"OLID held out": olid(data, task, development=True)}
    if task != "C":
        sets["2020 paper's"] = Sources(data).labelled(official.DEVELOPMENT[task], task).posts
        ours = ROOT / "annotations" / f"development_{task.lower()}.tsv"
        labels = read_posts(ours, task=task, texts="optional")
        sets["ours, on SOLID"] = with_texts(labels, data / "solid" / official.SOLID[task].posts)
    if task == "A":
        sets["Jigsaw comments"] = binary(data, "jigsaw_wikipedia_sample", "0", label_column="toxic")
    sets["sample"] = pd.concat(
        read_posts(path, task=task) for path in sorted(SAMPLE_FOLDER.glob("*.tsv"))
    )
    return sets


@cache
def tests(data, task):
    sources = Sources(data)
    return {"OLID": sources.olid_test(task).posts, "2020": sources.test_2020(task).posts}


def trainable(data, posts):
    """Remove every task's development and test posts, by normalised text."""
    kept_out = [cases("A", ["dev", "test"])]
    for task in "ABC":
        kept_out += [*development(data, task).values(), *tests(data, task).values()]
    kept_out = pd.concat(part[["text"]] for part in kept_out)
    return posts[~held_out(posts[["text"]], [kept_out])]
