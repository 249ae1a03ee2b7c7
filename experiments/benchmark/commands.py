"""Whole processes: each command's start-up, and the commands that have a plain script to match.

`experiments/scale/large_runs.py --only growth` runs every command on two sizes of file.
"""

import subprocess
import sys
from functools import partial

from case import WORK, Case, posts
from models import PIPELINE, trained

from offenseval.__main__ import COMMANDS
from offenseval.data.output import write_table

READ = (
    "import joblib, pandas, sys\nposts = pandas.read_csv(sys.argv[1], dtype=str, na_filter=False)\n"
)
LABEL = f"{READ}labels = joblib.load(sys.argv[2]).predict(posts['text'])\n"
SCRIPTS = {
    "one": "import joblib, sys\nprint(joblib.load(sys.argv[1]).predict(['a post']))",
    "predict": f"{LABEL}posts[['id']].assign(label=labels).to_csv(sys.argv[3], index=False)",
    "evaluate": f"{LABEL}from sklearn.metrics import classification_report\n"
    "print(classification_report(posts['label'], labels))",
    "train": f"{READ}from plain import plain_training\n"
    "joblib.dump(plain_training(posts['text'], posts['label']), sys.argv[2])",
}


def python(*arguments):
    command = [sys.executable, "-P", *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


ours = partial(python, "-m", "offenseval")


def plain(script, *arguments):
    return python("-c", f"import sys; sys.path += {sys.path!r}\n{SCRIPTS[script]}", *arguments)


def cases(data):
    def file(size):
        write_table(posts(data, size), path := WORK / f"input-{size}.csv")
        return path

    def one(_):
        own, other = trained(data)[2]
        return ours("predict", "a post", "--model", own), plain("one", other)

    def predict(size):
        (own, other), output = trained(data)[2], WORK / "scored.csv"
        return (
            ours("predict", "--input", file(size), "--model", own, "--output", output),
            plain("predict", file(size), other, output),
        )

    def evaluate(size):
        own, other = trained(data)[2]
        return ours("evaluate", file(size), "--model", own), plain("evaluate", file(size), other)

    def train(size):
        options = ["--groups", "words,chars", "--output", WORK / "trained.model"]
        return ours("train", file(size), *options), plain("train", file(size), WORK / "trained")

    def alone(*arguments):
        return lambda _: (ours(*arguments), None)

    case = partial(Case, warm_up=False)
    for name in ("", *COMMANDS):
        words = [*name.split(), "--help"]
        yield case(f"offenseval {' '.join(words)}", alone(*words), (0,))
    yield case("offenseval predict TEXT", one, (1,), PIPELINE)
    yield case("offenseval predict --input", predict, (1_000, 50_000), f"pandas, {PIPELINE}")
    yield case("offenseval evaluate", evaluate, (1_000, 50_000), f"pandas, {PIPELINE}")
    yield case("offenseval train", train, (1_000, 13_000), f"pandas, {PIPELINE} in GridSearchCV")
    yield case("offenseval inspect", alone("inspect"), (0,))
    yield case("offenseval cache", alone("cache"), (0,))
    yield case("offenseval compose WORD", alone("compose", "w0m3n"), (1,))
