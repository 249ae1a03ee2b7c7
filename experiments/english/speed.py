"""Time the shipped model beside its peers, from raw strings to labels. Use a quiet machine."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from statistics import median

import pandas as pd
import peers
from corpora import arguments, binary, unlabelled
from corpora import tweets as trained_tweets
from robustness import disguised

import offenseval
from offenseval_features.workers import jobs, using

ROUNDS = 5
ENDLESS = """
import random, string, offenseval
rng, model = random.Random(0), offenseval.load()
for round in range(1, 101):
    letters = "".join(rng.choices(string.ascii_lowercase + "   ", k=1_000_000))
    offenseval.classify([letters[at : at + 100] for at in range(0, len(letters), 100)])
    if round in (10, 100):
        peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
        print(f"  after {round * 10_000:,} posts of new words: {int(peak.split()[1]) >> 10} MB")
"""


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(title, systems, run, count):
    """Let the systems take turns, after a round to warm up, and print each one's median."""
    times = {name: [] for name in systems}
    for _ in range(ROUNDS + 1):
        for name, system in systems.items():
            times[name].append(seconds(partial(run, system)))
    medians = {name: median(found[1:]) for name, found in times.items()}
    print(title)
    for name, taken in medians.items():
        ratio = taken / next(iter(medians.values()))
        print(f"  {name:28} {count / taken:12,.1f}/s {1e3 * taken / count:10.4f} ms {ratio:7.2f}x")


def python(code, **environment):
    return lambda: subprocess.run(
        [sys.executable, "-c", code], check=True, env=os.environ | environment
    )


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    model = offenseval.load()

    def on_one_core(texts):
        with using(1):
            return model.predict(texts)

    systems = {
        f"offenseval, {jobs()} cores": model.predict,
        "offenseval, 1 core": on_one_core,
        "offenseval, A, B and C": offenseval.classify,
        "alt-profanity-check": peers.profanity_check(),
    }
    tweets = [unlabelled(data, "tweeteval_tweets"), binary(data, "davidson_2017", "neither")]
    tweets = pd.concat(tweets)["text"].drop_duplicates()
    tweets = (
        tweets[~tweets.isin(trained_tweets(data)["text"])].sample(100_000, random_state=0).tolist()
    )
    comments = binary(data, "jigsaw_wikipedia_sample", "0", label_column="toxic")["text"]
    comments = pd.concat([comments, unlabelled(data, "civil_comments")["text"]]).drop_duplicates()
    comments = comments[comments.str.len() >= 300].tolist()
    fasttext = {
        "fastText": peers.fasttext(data),
        "fastText, text unprepared": peers.fasttext(data, lambda text: text.replace("\n", " ")),
    }
    for title, texts, more in (
        ("100,000 tweets that it never trained on", tweets, fasttext),
        (f"{len(comments):,} comments of 300 characters or more", comments, {}),
        ("30,000 tweets, every word disguised", disguised(tweets[:30_000], "mixed", 1), {}),
    ):
        race(title, systems | more, lambda system, texts=texts: system(texts), len(texts))
    del systems["offenseval, 1 core"]
    race("one post a call", systems, lambda system: [system([text]) for text in tweets[:500]], 500)

    ours = "import offenseval; offenseval.classify(['you absolute m0r0n'])"
    command = (
        "import sys; from offenseval.__main__ import main; sys.stdout = open('/dev/null', 'w')"
    )
    starts = {
        "offenseval, from Python": python(ours),
        "offenseval predict": python(f"{command}; main(['predict', 'you absolute m0r0n'])"),
        "alt-profanity-check": python(
            "import profanity_check as p; p.predict(['you absolute m0r0n'])"
        ),
    }
    race("a new process to its first answer", starts, lambda start: start(), 1)
    with tempfile.TemporaryDirectory() as empty:
        print(f"with nothing compiled yet: {seconds(python(ours, NUMBA_CACHE_DIR=empty)):.2f} s")
        batch = python(
            "import offenseval; offenseval.classify(['a post'] * 10_000)", NUMBA_CACHE_DIR=empty
        )
        print(f"the first batch: {seconds(batch):.1f} s; next process {seconds(batch):.1f} s")
    print("peak memory, libraries included", flush=True)
    python(ENDLESS)()

    print("hostile posts, microseconds a character at 100,000 and 1,000,000 characters")
    for unit in ("a", "z q ", "(z ", "x.y.", "s*****x ", "asa", "\u0301", "ﬃ", "😀"):
        posts = [unit * (size // len(unit)) for size in (100_000, 1_000_000)]
        found = [seconds(partial(model.predict, [post])) / len(post) for post in posts]
        print(f"  {unit!a:14}", *(f"{1e6 * each:.3f}" for each in found))
