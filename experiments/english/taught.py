"""Gather every training post, and blend its own labels with the teacher's.

The teacher's answers are kept in `teacher.parquet`, by a hash of each post, so the teacher is
needed only for new posts. Delete that file to ask a new teacher about them all.
"""

import warnings
from functools import cache
from pathlib import Path
from random import Random

import made
import numpy as np
import pandas as pd
import teacher
import torch
from corpora import ATTRIBUTES, WORK, arguments, trainable, unlike_written_tests
from filelock import FileLock
from mix import OUTPUTS, TARGETS, real_posts, with_swearing, written_posts
from tqdm import tqdm

from offenseval_features.storage import atomic

ANSWERS = Path(__file__).with_name("teacher.parquet")
STEPS = 250  # a probability is kept as a whole number of these
PART = 8_000
MAX_LENGTH = 330  # characters, which is about as much as the teacher learnt to read
# How many posts of each source the teacher reads. The others keep their own labels.
ASKED = {
    "written": 40_000, "reworded": 66_000, "spliced": 50_000, "OLID": 12_000, "tweets": 25_000,
    "dynahate": 16_000, "measuring": 10_000, "gab": 9_000, "edos": 9_000, "emotions": 22_000,
    "SOLID A": 12_000, "SOLID A, cut": 8_000, "SOLID B": 10_000, "SOLID C": 7_000,
    "game chat": 12_000, "HateXplain": 5_000, "implicit": 4_000, "identity groups": 2_500,
    "talk pages": 4_000, "news comments": 5_000, "Reddit": 4_000, "rewrites": 10_000,
    "web sentences": 5_000, "stormfront": 4_000,
}  # fmt: skip
OWN_SHARE, WRITTEN_SHARE = 0.5, 0.8  # of a label, the part that does not come from the teacher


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


def keys(texts):
    return pd.util.hash_array(np.array(texts, object))


@cache
def quick_teacher(data):
    tuned = teacher.tuned(data)
    with warnings.catch_warnings(action="ignore"):  # torch will drop this way to quantise
        setting = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        return torch.ao.quantization.quantize_dynamic(tuned, setting)


def known_answers():
    return pd.read_parquet(ANSWERS) if ANSWERS.exists() else pd.DataFrame(columns=OUTPUTS)


def ask(data, texts):
    """Have the teacher read the texts that it has not read yet, and keep its answers."""
    texts = texts[~np.isin(keys(texts), known_answers().index.to_numpy(np.uint64))].tolist()
    for start in tqdm(range(0, len(texts), PART), "teacher's answers", disable=not texts):
        part, model = texts[start : start + PART], quick_teacher(data)
        ids = [own[: teacher.MAX_TOKENS] for own in model.encode(part)]
        answers = np.zeros((len(part), len(OUTPUTS)), np.uint8)
        with torch.inference_mode():
            for rows in teacher.batches_by_length(np.array(list(map(len, ids))), 32):
                answers[rows] = (model([ids[row] for row in rows]).sigmoid() * STEPS).round()
        with FileLock(WORK / "teacher.lock"), atomic(ANSWERS) as path:
            new = pd.DataFrame(answers, keys(part), OUTPUTS)
            both = pd.concat([known_answers(), new]) if ANSWERS.exists() else new
            both[~both.index.duplicated()].sort_index().to_parquet(path, compression="zstd")


def all_posts(data):
    """Return the training posts with their own labels, and the texts that the teacher reads."""
    real, written = real_posts(data), written_posts(data)
    posts = [trainable(data, written), made_posts(data, real, written), real]
    posts = pd.concat(posts, ignore_index=True)
    posts = posts.iloc[keys(posts["text"]).argsort()]  # a shuffle that new posts do not upset
    short = posts[posts["text"].str.len() <= MAX_LENGTH]
    asked = short[short.groupby("source").cumcount() < short["source"].map(ASKED)]
    return posts, asked["text"].drop_duplicates()


def taught_posts(data):
    """Return the posts that the table and the network learn from."""
    posts, asked = all_posts(data)
    own = posts[OUTPUTS]
    ask(data, asked)
    answers = known_answers().loc[keys(asked)].reindex(keys(posts["text"])) / STEPS
    answers = answers.set_axis(posts.index)
    share = np.where(posts["source"] == "written", WRITTEN_SHARE, OWN_SHARE)[:, None]
    posts[OUTPUTS] = (own * share + answers * (1 - share)).fillna(own).fillna(answers)
    posts = with_swearing(posts.dropna(subset="label"))
    posts[ATTRIBUTES] = posts[ATTRIBUTES].clip(upper=posts["label"], axis=0)
    posts.loc[posts["label"] < 0.5, ["UNT", *TARGETS]] = np.nan
    posts.loc[(posts["UNT"] > 0.6) & own["IND"].isna(), TARGETS] = np.nan
    return posts


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--part", type=int, nargs=2, default=(0, 1), help="do part I of N")
    given = parser.parse_args()
    ask(given.data, all_posts(given.data)[1].iloc[given.part[0] :: given.part[1]])
