"""The posts behind the shipped language models: what they may learn from, and what is held out."""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from offenseval.data.gold import read_labels, with_gold
from offenseval.data.overlap import held_out
from offenseval.data.posts import read_posts
from offenseval.data.sources import Sources
from offenseval_features.text.words import split_words

ROOT = Path(__file__).parents[2]
WRITTEN = ROOT / "annotations" / "languages"
WITHOUT_MODEL = ("fr", "it", "nl", "sv")
TWIN = 0.7  # posts that share this part of their words are near twins
COLUMNS = ["text", "label", "source", "split"]


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    return parser


def files(data, language):
    """Return the files of a language's real posts."""
    own = [*data.glob(f"offenseval2020/{language}/*-v1.tsv"), *data.glob(f"languages/{language}_*")]
    return sorted(own)


@cache
def real(data, language):
    """Return all real posts, with `split` set to `train` or `test`."""
    folder = data / "offenseval2020" / language
    if not folder.exists():
        return pd.concat(map(_table, files(data, language)), ignore_index=True)
    parts = [read_posts(path, task="A").assign(split="train") for path in files(data, language)]
    gold = read_labels(next(folder.glob("*gold*")), task="A")
    test = with_gold(read_posts(folder / "test.tsv", labels="ignored"), gold).assign(split="test")
    return pd.concat([*parts, test], ignore_index=True).assign(source="OffensEval 2020")[COLUMNS]


def _table(path):
    posts, source = pd.read_csv(path, na_filter=False), path.name[3:].removesuffix(".csv.gz")
    if source == "told_br":  # it has no test of its own
        posts["split"] = np.where(np.arange(len(posts)) % 7 == 0, "test", "train")
        offensive = posts.drop(columns=["text", "split"]).sum(axis=1) > 0
    elif source == "germeval_2021":  # German's test is that of 2018
        offensive, posts["split"] = posts["toxic"] == 1, "train"
    else:
        column = next(name for name in ("coarse", "task_1", "label") if name in posts)
        offensive = posts[column].isin(["OFFENSE", "HOF", "OFP", "OFG", "NOE"])
    return posts.assign(label=np.where(offensive, "OFF", "NOT"), source=source)[COLUMNS]


@cache
def written(language):
    """Return the model-written posts, with their `kind` and `split`."""
    posts = pd.read_csv(WRITTEN / f"{language}.tsv", sep="\t", quoting=3, na_filter=False)
    return posts.assign(source="written")


def _everything(data, language):
    if language in WITHOUT_MODEL:
        return written(language)
    return pd.concat([real(data, language), written(language)], ignore_index=True)


def test(data, language):
    return real(data, language).query("split == 'test'")


def english(data):
    """Return informal English, whose slang the word lists need. No English test is among it."""
    tweets = pd.read_csv(data / "unlabelled" / "tweeteval_tweets.csv.gz", na_filter=False)
    chat = pd.read_csv(data / "english" / "dota.csv.gz", na_filter=False)
    slang = pd.read_csv(data / "other" / "davidson_2017.csv", na_filter=False)
    posts = pd.concat([part[["text"]].head(20_000) for part in (tweets[::4], chat, slang)])
    posts["text"] = posts["text"].str.replace("[SEPA]", "")
    return posts[~held_out(posts, english_tests(data).values())].assign(source="English")


@cache
def english_tests(data):
    sources = Sources(data)
    return {"OLID": sources.olid_test("A").posts, "2020": sources.test_2020("A").posts}


@cache
def training(data, language):
    """Return the real and written posts to learn from."""
    return trainable(data, language, _everything(data, language).query("split == 'train'"))


def trainable(data, language, posts):
    """Remove the test posts, real and written, and their near twins."""
    tests = _everything(data, language).query("split == 'test'")[["text"]]
    return posts[~(held_out(posts[["text"]], [tests]) | twins(posts, tests))].reset_index(drop=True)


def twins(posts, others):
    """Return which posts share most of their words with one of `others`."""
    words = split_words([*posts["text"], *others["text"]])
    counter = CountVectorizer(analyzer=lambda own: set(own) - {"@user", "url"}, dtype=np.float32)
    rows = counter.fit_transform(words)
    sizes, found = np.asarray(rows.sum(axis=1)).ravel(), np.zeros(len(posts), bool)
    theirs = rows[len(posts) :].T.tocsr()
    for start in range(0, len(posts), 2_000):
        shared = (rows[start : min(start + 2_000, len(posts))] @ theirs).tocoo()
        either = sizes[start + shared.row] + sizes[len(posts) + shared.col] - shared.data
        found[start + shared.row[shared.data >= TWIN * either]] = True
    return found
