"""Run `offenseval train` with no option but the language, and score it on the official tests."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import offenseval
from offenseval.data.gold import read_labels, with_gold
from offenseval.data.output import write_table
from offenseval.data.overlap import held_out
from offenseval.data.posts import read_posts
from offenseval.metrics import interval

# The folder, then the training, test and gold files.
SETS = {
    "ar": ("offenseval2020/ar", "*training*", "test.tsv", "*gold*"),
    "da": ("offenseval2020/da", "*training*", "test.tsv", "*gold*"),
    "el": ("offenseval2020/el", "*training*", "test.tsv", "*gold*"),
    "tr": ("offenseval2020/tr", "*training*", "test.tsv", "*gold*"),
    "en": ("olid", "*training*", "testset-levela.tsv", "labels-levela.csv"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    for language, (folder, *patterns) in SETS.items():
        training, test, gold = (next((data / folder).glob(pattern)) for pattern in patterns)
        posts = read_posts(training, task="A")
        test = with_gold(read_posts(test, labels="ignored"), read_labels(gold, task="A"))
        overlap = held_out(posts, [test])
        with tempfile.TemporaryDirectory() as scratch:
            file, path = Path(scratch, "posts.csv"), Path(scratch, "model")
            write_table(posts[~overlap], file)
            command = [sys.executable, "-m", "offenseval.train", file, "--language", language]
            start = time.perf_counter()
            subprocess.run([*command, "--output", path], check=True, capture_output=True)
            taken, model = time.perf_counter() - start, offenseval.load(path)
        found = interval(test["label"], model.predict(test["text"]))
        print(
            f"{language}: {found.value:.3f} ({found.low:.3f} to {found.high:.3f}) on the test, "
            f"{model.card['scores']['macro_f1']:.3f} cross-validated, {taken:.0f} s, "
            f"{overlap.sum()} test posts removed from training",
            flush=True,
        )
