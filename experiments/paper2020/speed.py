"""The speed of parsing, sweeps, ablations and the groups, each beside its plain equivalent."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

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
    before = sum(os.times()[2:4])
    seconds = timed(lambda: subprocess.run(command, **options))[0]
    print(f"{seconds:.1f} s, and {sum(os.times()[2:4]) - before:.1f} s of CPU", file=sys.stderr)
    return seconds


@contextmanager
def empty_cache():
    """Yield the environment of a cache that has the downloads, and nothing computed."""
    with TemporaryDirectory(dir=WORK) as folder:
        for section in ("vectors", "pipelines"):
            Path(folder, section).symlink_to(cache_folder(section))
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
    with empty_cache() as cache:
        code = f"{read}from offenseval_features.parsing.parse_cache import parse; parse(texts)"
        yield "parsing SOLID A", plain, python("-c", code, **cache)


def ablation(data):
    """Whole processes. Both sides have the downloads, and only ours has the last two rows."""
    command = ("-m", "offenseval.ablate", "--task", "A", "--data", data)
    python("-m", "offenseval.fetch", "parser", "glove", "word2vec")
    plain = python(Path(__file__).with_name("plain_ablation.py"), data)
    with empty_cache() as first, empty_cache() as second:
        kernels = {"NUMBA_CACHE_DIR": first["OFFENSEVAL_CACHE"] + "/kernels"}
        yield "ablate, empty cache, nothing compiled", plain, python(*command, **first, **kernels)
        yield "ablate, empty cache", plain, python(*command, **second, **kernels)
        yield "ablate, full cache", plain, python(*command, **second, **kernels)
        shutil.rmtree(Path(second["OFFENSEVAL_CACHE"], "fits"))
        yield "ablate, parses alone cached", plain, python(*command, **second, **kernels)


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
    with empty_cache() as cache, patch.dict(os.environ, cache):  # which would keep the fits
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
