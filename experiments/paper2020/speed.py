"""The speed of parsing, sweeps, ablations and the groups, each beside its plain equivalent."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from common import WORK, arguments

from offenseval.data.sources import Sources
from offenseval.report.terminal import show
from offenseval_features.storage import cache_folder

TIMED_THRESHOLDS = (0.30, 0.42, 0.55)  # LinearSVC is timed at these, and its mean taken for all 36


def timed(work):
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def python(*arguments, **environment):
    """Return the seconds that a new process takes."""
    command = [sys.executable, *map(str, arguments)]
    options = {"env": os.environ | environment, "stdout": sys.stderr, "check": True}
    return timed(lambda: subprocess.run(command, **options))[0]


@contextmanager
def empty_parse_cache():
    """Yield a cache that has everything of the usual one but the parses."""
    with TemporaryDirectory(dir=WORK) as folder:
        for section in cache_folder().iterdir():
            if section.name != "parses":
                Path(folder, section.name).symlink_to(section)
        yield {"OFFENSEVAL_CACHE": folder}


def parsing(data):
    """Whole processes, so each side pays for loading spaCy."""
    path = Sources(data).training_file("A")[1]
    read = f"import pandas; texts = pandas.read_csv({str(path)!r}, sep='\\t')['text'].tolist()\n"
    plain = python(
        "-c",
        f"{read}import spacy; from offenseval_features.parsing.pretrained import pipeline_folder\n"
        "for doc in spacy.load(pipeline_folder()).pipe(texts): pass",
    )
    with empty_parse_cache() as cache:
        code = f"{read}from offenseval_features.parsing.parse_cache import parse; parse(texts)"
        yield "parsing SOLID A", plain, python("-c", code, **cache)


def ablation(data):
    """Both sides have their pretrained parts at hand, the composer among them."""
    command = ("-m", "offenseval.ablate", "--task", "A", "--data", data)
    python(*command, "--groups", "embeddings,words,composer")
    plain = python(Path(__file__).with_name("plain_ablation.py"), data)
    with empty_parse_cache() as cache:
        for state in ("empty", "full"):
            yield f"ablate --task A, {state} parse cache", plain, python(*command, **cache)


def sweep(data, task, paper=False):
    from sklearn.svm import LinearSVC

    from offenseval.study.features import FitPlan, TrainingFeatures
    from offenseval.study.groups import PAPER_GROUPS
    from offenseval.study.options import StudyOptions
    from offenseval.study.sweep import distinct_plans, fit_sweeps, plan_sweep

    options = StudyOptions(data, paper=paper)
    training = options.training(task)
    posts, plans = training.posts, plan_sweep(task, "average")
    features = TrainingFeatures(options.make_groups(PAPER_GROUPS, training), posts, task)
    ours, fits = timed(lambda: fit_sweeps(features, [distinct_plans(posts, task, plans)]))
    matrix, seconds, same = features.design.matrix(), [], []
    for plan in (FitPlan(threshold=threshold) for threshold in TIMED_THRESHOLDS):
        reference = LinearSVC(dual=False)
        seconds.append(timed(lambda: reference.fit(matrix, plan.labels(posts, task)))[0])  # noqa: B023
        same.append(np.mean(reference.predict(matrix) == fits[plan].predict(features.design)))
    name = f"sweep {task}{' --paper' * paper}, {matrix.shape[0]:,} × {matrix.shape[1]:,}"
    yield f"{name}, {min(same):.2%} the same labels", np.mean(seconds) * len(plans), ours


def groups(data):
    from plain_ablation import emoji_words, lexical
    from sklearn.feature_extraction.text import TfidfVectorizer

    from offenseval_features.groups import make_group

    texts = Sources(data).training("B").posts["text"].tolist()
    vectorizer = TfidfVectorizer(analyzer=emoji_words, sublinear_tf=True)
    plain = {
        "lexical": lambda: np.array(list(map(lexical, texts))),
        "emoji": lambda: vectorizer.fit_transform(texts),
    }
    for name, equivalent in plain.items():
        group = make_group(name)
        ours = timed(lambda group=group: group.fit_transform(texts))[0]
        yield f"{name}, {len(texts):,} posts", timed(equivalent)[0], ours


PARTS = {
    "parsing": parsing,
    "ablation": ablation,
    "sweep_a": lambda data: sweep(data, "A"),
    "sweep_a_paper": lambda data: sweep(data, "A", paper=True),
    "sweep_b": lambda data: sweep(data, "B"),
    "groups": groups,
}

if __name__ == "__main__":
    given = arguments(__doc__, PARTS)
    rows = [row for name in given.only for row in PARTS[name](given.data)]
    table = pd.DataFrame(rows, columns=["work", "plain, s", "ours, s"])
    show(table.assign(ratio=table["plain, s"] / table["ours, s"]))
