"""Time the shipped model beside its peers, from raw strings to labels. Use a quiet machine."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from statistics import median

import numpy as np
import pandas as pd
import peers
from corpora import STUDIED, arguments, dataset, tweets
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
        print(f"  after {round * 10_000:,} random posts: {int(peak.split()[1]) >> 10} MB")
"""
TWEETS = """
import json, sys, offenseval
posts = json.load(sys.stdin)
for start in range(0, len(posts), 10_000):
    offenseval.classify(posts[start : start + 10_000], language=LANGUAGE)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(f"  after {len(posts):,} tweets, language={LANGUAGE}: {int(peak.split()[1]) >> 10} MB")
"""


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def on_one_core(call, texts):
    with using(1):
        return call(texts)


def race(title, systems, run, count):
    """Let the systems take turns, after a round to warm up, and print each one's median.

    `count` is the number of posts, or one for each system. Ratios are to the first system.
    """
    times = {name: [] for name in systems}
    for _ in range(ROUNDS + 1):
        for name, system in systems.items():
            times[name].append(seconds(partial(run, system)))
    rates = count / np.array([median(found[1:]) for found in times.values()])
    print(title)
    for name, rate in zip(systems, rates, strict=True):
        print(f"  {name:28} {rate:12,.1f}/s {1e3 / rate:10.4f} ms {rate / rates[0]:8.2f}x")


def python(code, **environment):
    return lambda: subprocess.run(
        [sys.executable, "-c", code], check=True, env=os.environ | environment
    )


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    calls = {
        "predict": offenseval.load().predict,
        "classify": offenseval.classify,
        "analyze": offenseval.analyze,
        "--fast": offenseval.load(fast=True).predict,
    }
    model, peer = offenseval.load(), {"alt-profanity-check": peers.profanity_check()}
    systems = peer | {f"{name}, {jobs()} cores": call for name, call in calls.items()}
    systems |= {f"{name}, 1 core": partial(on_one_core, call) for name, call in calls.items()}
    short = pd.concat([tweets(data, training=False), *(dataset(data, name) for name in STUDIED)])
    short = short["text"].drop_duplicates().sample(100_000, random_state=0).tolist()
    comments = pd.concat(dataset(data, name) for name in ("jigsaw_wikipedia_sample", "cad"))
    comments = comments["text"][comments["text"].str.len() >= 300].drop_duplicates().tolist()
    fasttext = {
        "fastText": peers.fasttext(data),
        "fastText, text unprepared": peers.fasttext(data, lambda text: text.replace("\n", " ")),
    }
    for title, texts, more in (
        ("100,000 tweets that it never trained on", short, fasttext | {"mask": offenseval.mask}),
        (f"{len(comments):,} comments of 300 characters or more", comments, {}),
        ("30,000 tweets, every word disguised", disguised(short[:30_000], "mixed", 1), {}),
    ):
        race(title, systems | more, lambda system, texts=texts: system(texts), len(texts))
    race("one post a call", peer | calls, lambda call: [call([text]) for text in short[:500]], 500)
    against = {"toxic-bert": lambda: peers.run_toxic_bert(short[:200])}
    # Ours scores 500 times as many, since so few posts would be over too soon to time.
    against |= {name: partial(calls[name], short) for name in ("predict", "classify")}
    race("beside toxic-bert", against, lambda run: run(), [200, len(short), len(short)])

    ours = "import offenseval; offenseval.classify(['you absolute m0r0n'])"
    command = (
        "import sys; from offenseval.__main__ import main; sys.stdout = open('/dev/null', 'w')"
    )
    starts = {
        "alt-profanity-check": python(
            "import profanity_check as p; p.predict(['you absolute m0r0n'])"
        ),
        "offenseval, from Python": python(ours),
        "offenseval predict": python(f"{command}; main(['predict', 'you absolute m0r0n'])"),
    }
    race("a new process to its first answer", starts, lambda start: start(), 1)
    with tempfile.TemporaryDirectory() as empty:
        print(f"with nothing compiled yet: {seconds(python(ours, NUMBA_CACHE_DIR=empty)):.2f} s")
        batch = python(
            "import offenseval; offenseval.classify(['a post'] * 10_000)", NUMBA_CACHE_DIR=empty
        )
        print(f"the first batch: {seconds(batch):.1f} s; next process {seconds(batch):.1f} s")
    print("peak memory, libraries included", flush=True)
    for language in ("en", None):
        code = f"LANGUAGE = {language!r}\n{TWEETS}"
        subprocess.run([sys.executable, "-c", code], input=json.dumps(short).encode(), check=True)
    python(ENDLESS)()

    print("hostile posts, microseconds a character at 100,000 and 1,000,000 characters")
    for unit in ("a", "z q ", "(z ", "x.y.", "s*****x ", "asa", "\u0301", "ﬃ", "😀"):
        posts = [unit * (size // len(unit)) for size in (100_000, 1_000_000)]
        found = [seconds(partial(model.predict, [post])) / len(post) for post in posts]
        print(f"  {unit!a:14}", *(f"{1e6 * each:.3f}" for each in found))
