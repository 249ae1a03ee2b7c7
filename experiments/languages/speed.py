"""What routing adds to the time of English posts. Use a quiet machine."""

import os
import subprocess
import sys
import time
from functools import partial
from statistics import median

import corpora
import pandas as pd

import offenseval
from offenseval_features.workers import using

FIRST_ANSWER = "import offenseval; offenseval.classify(['you absolute m0r0n'], language={!r})"


def compare(title, work, count, rounds, clock=time.process_time):
    """Let the two take turns, after a round to warm up, and print their median processor times."""
    times = {None: [], "en": []}
    for _ in range(rounds + 1):
        for language, taken in times.items():
            start = clock()
            work(language=language)
            taken.append(clock() - start)
    routed, fixed = (1e6 * median(taken[1:]) / count for taken in times.values())
    both = f"{routed:12,.1f} µs routed{fixed:12,.1f} µs as English"
    print(f"{title:32}{both} {routed / fixed - 1:+7.1%}")


def one_by_one(texts, language):
    for text in texts:
        offenseval.classify([text], language=language)


def first_answer(language):
    subprocess.run([sys.executable, "-c", FIRST_ANSWER.format(language)], check=True)


if __name__ == "__main__":
    data = corpora.arguments(__doc__).parse_args().data
    tweets = pd.read_csv(data / "unlabelled" / "tweeteval_tweets.csv.gz", na_filter=False)
    tweets = tweets["text"].sample(100_000, random_state=0).tolist()
    german = corpora.test(data, "de")["text"].tolist()
    offenseval.warm_up()
    with using(1):
        compare("a tweet of 100,000", partial(offenseval.classify, tweets), len(tweets), 7)
        compare("one tweet a call", partial(one_by_one, tweets[:2_000]), 2_000, 7)
        compare("a German tweet of 3,532", partial(offenseval.classify, german), len(german), 3)
        compare("one German tweet a call", partial(one_by_one, german[:500]), 500, 3)
    compare("a new process's first answer", first_answer, 1, 9, lambda: sum(os.times()[2:4]))
