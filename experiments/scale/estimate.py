"""Estimate what 9M posts cost on 1, 16 and 128 cores, from rates on a cluster on loopback.

Each stage's CPU time is split into the worker's, which more cores divide, and that of the client
and the scheduler, which they do not. The network is taken to cost nothing.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from large_runs import parsed_file, use_own_cache
from synthetic import WORK, synthetic_file

from offenseval import cache, predict
from offenseval.data.posts import read_posts
from offenseval.report.terminal import show
from offenseval.study.groups import PAPER_GROUPS
from offenseval.svm.design import Design, fit_groups
from offenseval_features.groups import make_group
from offenseval_features.parsing.parse_cache import parse_ahead
from offenseval_features.workers import using

POSTS = 9_000_000
CORES = (1, 16, 128)
WARM_UP = 2_000
# While one worker parses, the client's time is that of waiting. Its own work on each post is
# therefore timed apart, with a worker that answers at once with a parse of the usual size.
HANDING_OUT, PARSE = "handing out parses", bytes(80)


def stages(data):
    """Yield each stage's name, its number of posts, and a function that does it on so many."""
    texts = read_posts(parsed_file(data, 1_000_000))["text"]

    def parsing(size):
        with (
            TemporaryDirectory(dir=WORK) as new,
            patch.dict("os.environ", OFFENSEVAL_CACHE=new),
        ):
            parse_ahead(texts[:size])

    yield "parsing", 12_000, parsing

    def handing_out(size):
        with patch(
            "offenseval_features.parsing.parse_cache.parse_posts",
            lambda own, language: [PARSE] * len(own),
        ):
            parsing(size)

    yield HANDING_OUT, 250_000, handing_out

    groups = {name: make_group(name) for name in PAPER_GROUPS}
    fit_groups(groups, texts[:20_000])
    cache.run(["blocks"], clear=True)
    yield "the paper's features", 1_000_000, lambda size: Design.build(groups, texts[:size])

    def scoring(size):
        source = synthetic_file(data, max(size, 100_000), ".csv")
        options = ["--input", source, "--output", WORK / "scored.csv"]
        predict.main(list(map(str, options)), standalone_mode=False)

    yield "predict", 1_000_000, scoring


def main(data):
    costs = {}  # seconds a post, here and in the worker
    cluster = LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client:

        def clocks():
            return np.array([process_time(), *client.run(process_time).values()])

        for name, size, work in stages(data):
            with using(jobs=1, scheduler=cluster.scheduler_address):
                work(WARM_UP)
                before = clocks()
                work(size)
                costs[name] = (clocks() - before) / size
    costs["parsing"][0] = costs.pop(HANDING_OUT)[0]
    rows = [
        {"stage": name, "a worker, posts/s": round(1 / there), "client, posts/s": round(1 / here)}
        | {f"{cores} cores, min": (here + there / cores) * POSTS / 60 for cores in CORES}
        for name, (here, there) in costs.items()
    ]
    show(pd.DataFrame(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    use_own_cache()
    main(parser.parse_args().data)
