"""Large synthetic files, spliced from real tweets so that no cache gains from repeats.

A post is the first half of one tweet and the second half of another. In one post of ten the
halves touch, which makes a new word, so that the vocabulary keeps growing as a real one does.
Its confidence is that of a ridge regression on SOLID, with noise: fit to time with, not to learn
from. Each file is the start of any longer one.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from offenseval.data.discretise import discretise
from offenseval.data.output import write_table
from offenseval.data.posts import read_posts

WORK = Path(__file__).parents[1] / "work" / "scale"
TWEETS = (
    *("solid/*.tsv", "olid/olid-training*", "unlabelled/tweeteval*"),
    *("other/davidson*", "other/waseem*", "other/hatexplain*"),
)
CHUNK = 100_000
NEW_WORDS = 0.1
NOISE = 0.08


@cache
def halves(data):
    """Return the first and the second halves of the tweets, each with its share of confidence."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import Ridge

    paths = sorted(path for pattern in TWEETS for path in data.glob(pattern))
    tweets = pd.concat(read_posts(path, labels="ignored")["text"] for path in paths).unique()
    words = [own for own in map(str.split, tweets) if len(own) > 1]
    solid = read_posts(data / "solid" / "task_a_distant.tsv")
    counter = CountVectorizer(binary=True, min_df=2)
    ridge = Ridge(3).fit(counter.fit_transform(solid["text"]), solid["average"])
    firsts = [" ".join(own[: len(own) // 2]) for own in words]
    seconds = [" ".join(own[len(own) // 2 :]) for own in words]
    return [
        (pa.array(texts), ridge.predict(counter.transform(texts)) - ridge.intercept_ / 2)
        for texts in (firsts, seconds)
    ]


def splice(data, size):
    """Yield `size` posts in SOLID's columns, in chunks."""
    (firsts, first_shares), (seconds, second_shares) = halves(data)
    for start in range(0, size, CHUNK):
        rng = np.random.default_rng(start)
        first, second = rng.integers(len(firsts), size=(2, CHUNK))
        gaps = pa.array(np.where(rng.random(CHUNK) < NEW_WORDS, "", " "))
        texts = pc.binary_join_element_wise(firsts.take(first), seconds.take(second), gaps)
        average = first_shares[first] + second_shares[second] + rng.normal(0, NOISE, CHUNK)
        columns = {
            "id": (1_200_000_000_000_000_000 + start + np.arange(CHUNK)).astype(str),
            "text": texts.to_pandas(),
            "average": average.clip(0.01, 0.99).round(6),
            "std": rng.beta(9, 41, CHUNK).round(6),
        }
        yield pd.DataFrame(columns).iloc[: size - start]


def synthetic_file(data, size, suffix=".tsv", labelled=False):
    """Return the path of a file of `size` posts, and write it if it is not there."""
    path = WORK / f"{'labelled' if labelled else 'synthetic'}-{size}{suffix}"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        chunks = splice(data, size)
        if labelled:
            chunks = (discretise(posts, "A")[["id", "text", "label"]] for posts in chunks)
        write_table(chunks, path)
    return path
