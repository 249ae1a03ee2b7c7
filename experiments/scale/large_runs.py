"""The time, memory and disk of each command on large synthetic files. It needs Linux.

The runs have a cache of their own, which shares the downloads of the usual one. Blocks and fits
are cleared before each measurement, and the parses stay.
"""

import argparse
import os
import subprocess
from dataclasses import asdict
from pathlib import Path
from time import perf_counter, process_time

import pandas as pd
from measure import measure
from synthetic import WORK, synthetic_file

import offenseval
from offenseval import cache
from offenseval.data.posts import iter_posts, read_posts
from offenseval.report.terminal import show
from offenseval_features.parsing.parse_cache import parse_ahead
from offenseval_features.storage import cache_folder

USUAL = 13_000  # posts, as in OLID
PYTHON_CALL = 1_000_000  # posts that the Python call is timed on, as a list in memory


def use_own_cache():
    own = WORK / "cache"
    own.mkdir(parents=True, exist_ok=True)
    for section in (*cache.DOWNLOADED, "composer"):
        if not (own / section).exists():
            (own / section).symlink_to(cache_folder(section))
    os.environ["OFFENSEVAL_CACHE"] = str(own)


def command(name, posts, *arguments, afresh=True, **options):
    """Measure one command, and return its row."""
    if afresh:
        cache.run(["blocks", "fits", "compare"], clear=True)
    with (WORK / f"{arguments[0]}-{posts}.txt").open("w") as printed:
        usage = measure("-m", "offenseval", *arguments, stdout=printed, **options)
    disk = cache.run(["blocks", "fits"])["bytes"].sum()
    return {"run": name, "posts": posts, **asdict(usage), "cache_mb": round(disk / 1e6)}


def parsed_file(data, size):
    path = synthetic_file(data, size)
    parse_ahead(read_posts(path)["text"])
    return path


def study(data, share):
    """The sweep finds the blocks that the ablation has left, as it would for a user."""
    size = int(1_000_000 * share)
    options = ["--task", "A", "--data", data, "--train", parsed_file(data, size), "--groups", "all"]
    yield command("ablate, the paper's groups", size, "ablate", *options)
    yield command("threshold, both strategies", size, "threshold", *options, afresh=False)


def train(data, share):
    size = int(9_000_000 * share)
    options = ["--task", "A", "--output", WORK / "trained.model"]
    yield command("train", size, "train", synthetic_file(data, size), *options)


def predict(data, share):
    size = int(10_000_000 * share)
    for suffix in (".csv", ".parquet"):
        source, output = synthetic_file(data, size, suffix), WORK / f"scored{suffix}"
        yield command(f"predict, {suffix}", size, "predict", "--input", source, "--output", output)
        output.unlink()
    texts = []
    for posts in iter_posts(source, labels="ignored"):
        texts += posts["text"].tolist()
        if len(texts) >= PYTHON_CALL:
            break
    offenseval.classify(texts[:50_000])  # loads the models and the kernels
    wall, cpu = perf_counter(), process_time()
    offenseval.classify(texts)
    wall, cpu = perf_counter() - wall, process_time() - cpu
    yield {"run": "offenseval.classify", "posts": len(texts), "wall_s": wall, "cpu_s": cpu}


def growth(data, share):
    for size in (int(USUAL * share), int(10 * USUAL * share)):
        labelled, test = synthetic_file(data, size, labelled=True), next(data.rglob("test_a_tw*"))
        setting = ["--task", "A", "--data", data, "--train", parsed_file(data, size)]
        model, second = WORK / "growth.model", WORK / "growth.tsv"
        runs = {
            "train": [labelled, "--output", model],
            "inspect": [model],
            "predict": ["--input", labelled, "--task", "A", "--output", second],
            "evaluate": [labelled],
            "agreement": [labelled, second],
            "compose": ["--input", labelled],
            "compare": [labelled, "--methods", "svm:words", "--split", 0.8],
            "ablate": setting,
            "threshold": [*setting, "--strategy", "average"],
            "errors": [*setting, "--group", "dependency"],
            "submit": [*setting, "--test", test, "--output", WORK / "a.zip"],
        }
        for name, arguments in runs.items():
            yield command(name, size, name, *arguments, stderr=subprocess.DEVNULL)
        # Its screen needs a terminal, and all that grows is the drawing of posts.
        drawing = f"from offenseval.annotate import run; run({str(labelled)!r}, sample=100)"
        yield {"run": "annotate", "posts": size, **asdict(measure("-c", drawing))}


PARTS = {part.__name__: part for part in (study, train, predict, growth)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--share", type=float, default=1.0, help="of the full sizes, to rehearse")
    given = parser.parse_args()
    use_own_cache()
    for part in given.only:
        rows = []
        for row in PARTS[part](given.data, given.share):
            rows.append(row)
            pd.DataFrame(rows).to_csv(WORK / f"{part}-{given.share:g}.csv", index=False)
        show(pd.DataFrame(rows).sort_values("run", kind="stable"), title=part)
