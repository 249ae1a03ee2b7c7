"""The data sets behind the shipped model, and which of their posts are held out."""

import argparse
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from twins import paraphrased, repeated

from offenseval.data import official
from offenseval.data.gold import with_texts
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER, Sources

ROOT = Path(__file__).parents[2]
WORK = ROOT / "experiments" / "work" / "english"
WRITTEN = ROOT / "annotations" / "written"
ATTRIBUTES = ["insult", "profanity", "threat", "identity_attack", "sexual", "self_harm", "severe"]
UNSEEN = ("cad", "social_bias_frames", "dota", "xstest", "dialect_pairs")
# The studies and the adaptation experiment need sets that the model has never met.
STUDIED = ("waseem_hovy_2016", "davidson_2017")
TRAINING_TWEETS = 40_000  # of TweetEval's. The others are for timing.


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    return parser


def lot(posts, parts):
    """Deal posts into parts by their text, so that a repeat lands with its twin."""
    return np.array([zlib.crc32(text.encode()) % parts for text in posts["text"]])


@cache
def dataset(data, name):
    """Return one of the CSV files, with a `split` of train, dev or test for each post."""
    (path,) = data.glob(f"*/{name}.csv*")
    posts = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"text": str})
    posts = posts.rename(columns={"comment_text": "text"})
    if "split" in posts:
        split = posts["split"].replace({"val": "dev", "valid": "dev", "trial": "dev"})
    elif name in ("gametox", "ruddit"):
        split = pd.Series(np.where(lot(posts.fillna({"text": ""}), 10) == 0, "dev", "train"))
    else:
        split = "train"
    return posts.assign(split=split).fillna({"split": "train"}).dropna(subset="text")


def olid(data, task, development=False):
    """Return six sevenths of OLID's training file, or the seventh that nothing learns from."""
    posts = read_posts(data / "olid" / official.OLID.posts, task=task)
    return posts[(lot(posts, 7) == 0) == development]


def solid(data, name, task=None):
    return read_posts(data / "solid" / f"task_{name}.tsv", task=task)


def tweets(data, training):
    """Return the unlabelled tweets that the model learns from, or all the others."""
    posts = dataset(data, "tweeteval_tweets").sample(frac=1, random_state=0)
    return posts[:TRAINING_TWEETS] if training else posts[TRAINING_TWEETS:]


def labelled(posts, offensive):
    return posts.assign(label=np.where(offensive, "OFF", "NOT"))


def binary(data, name, harmless, label_column="label"):
    """Return a data set labelled NOT where its own label is `harmless`, and else OFF."""
    posts = dataset(data, name)
    return labelled(posts, posts[label_column].astype(str) != harmless)


def _read_tsv(path):
    return pd.read_csv(path, sep="\t", quoting=3, na_filter=False)


def cases():
    """Return the regression suite."""
    return _read_tsv(ROOT / "annotations" / "cases.tsv").rename(columns={"task_a": "label"})


def written(split):
    """Return the written posts of `training`, `development` or `test`, with 0 or 1 an attribute."""
    paths = sorted(WRITTEN.glob("*.tsv"))
    held_out = ("development", "test")
    paths = [p for p in paths if (p.stem if p.stem in held_out else "training") == split]
    return with_attributes(paths)


def stock():
    """Return the stock phrases, in the same form."""
    return with_attributes([ROOT / "annotations" / "stock.tsv"])


def with_attributes(paths):
    posts = pd.concat(map(_read_tsv, paths), ignore_index=True)
    flags = posts["attributes"].str.get_dummies(" ").reindex(columns=ATTRIBUTES, fill_value=0)
    return labelled(posts.join(flags), flags.any(axis=1))


@cache
def development(data, task):
    """Return the real sets on which the recipe's choices were made."""
    sets = {"OLID held out": olid(data, task, development=True)}
    if task != "C":
        sets["2020 paper's"] = Sources(data).labelled(official.DEVELOPMENT[task], task).posts
        ours = ROOT / "annotations" / f"development_{task.lower()}.tsv"
        labels = read_posts(ours, task=task, texts="optional")
        sets["ours, on SOLID"] = with_texts(labels, data / "solid" / official.SOLID[task].posts)
    if task == "A":
        sets["Wikipedia"] = binary(data, "jigsaw_wikipedia_sample", "0", "toxic")
        sets["game chat"] = binary(data, "gametox", "non_toxic").query("split == 'dev'")
        reddit = dataset(data, "ruddit").query("split == 'dev'")
        sets["Reddit"] = labelled(reddit, reddit["offensiveness"] > 0.2)
    return sets


@cache
def tests(data, task):
    sources = Sources(data)
    return {"OLID": sources.olid_test(task).posts, "2020": sources.test_2020(task).posts}


def unseen_tests(data):
    """Return a part of each source that played no role in training or in any choice."""
    reddit, jokes = (
        dataset(data, "cad").query("split == 'test'"),
        dataset(data, "social_bias_frames"),
    )
    game = dataset(data, "dota").query("split == 'dev'")  # it has no test split
    game = game.assign(text=game["text"].str.replace(" [SEPA]", ""))
    return {
        "cad": labelled(reddit, reddit["labels"].str.contains("Abuse")),
        "social_bias_frames": labelled(jokes, jokes["offensive"] >= 0.5),
        "dota": labelled(game, game["intent"].isin(["E", "I"])),
    }


def attribute_tests(data, split="test"):
    """Return held-out real posts from outside Wikipedia, with 0 or 1 for the attributes rated."""
    news, spans = dataset(data, "toxic_span_types"), dataset(data, "toxic_spans")
    news = news[news["text"].isin(spans["text"][spans["split"] == split])]
    names = {"profane_obscene": "profanity", "identity_based_attack": "identity_attack"}
    marked = news.rename(columns=names)[ATTRIBUTES[:4]] > [0.5, 0.3, 0.3, 0.3]
    sets = {"news comments": news[["text"]].join(marked.astype(int))}
    if split == "test":
        gab = dataset(data, "gab").query("split == 'test'")
        gab = gab[lot(gab, 3) == 0]  # toxic-bert is slow
        sets["Gab"] = gab[["text"]].assign(
            identity_attack=gab["human_degradation"],
            severe=gab["call_for_violence"] | gab["human_degradation"],
        )
    return sets


@cache
def _held_out_texts(data):
    sets = [dataset(data, name) for name in UNSEEN + STUDIED]
    names = [path.name.split(".")[0] for path in (data / "english").iterdir()]
    sets += [dataset(data, name).query("split != 'train'") for name in names]
    for task in "ABC":
        sets += [*development(data, task).values(), *tests(data, task).values()]
    sets += [read_posts(path) for path in SAMPLE_FOLDER.glob("*.tsv")]
    sets += [written("development"), written("test"), cases()]
    return pd.concat(posts["text"] for posts in sets)


def trainable(data, posts):
    """Remove every development and test post, and their near twins."""
    return posts[~repeated(posts["text"], _held_out_texts(data))]


def unlike_written_tests(data, posts):
    """Remove the near twins of the written tests. These need a finer check than `trainable`."""
    sets = [written("development"), written("test"), cases(), dataset(data, "xstest")]
    return posts[~paraphrased(posts["text"], pd.concat(posts["text"] for posts in sets))]
