"""A real scheduler and two workers, as processes on loopback, each with a cache of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from itertools import count

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from offenseval import OffenseClassifier, ablate, predict
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.svm import building
from offenseval_features import exceptions
from offenseval_features.exceptions import InputError
from offenseval_features.parsing import parse_cache
from offenseval_features.parsing.pretrained import PARSER, pipeline_folder
from offenseval_features.storage import checksum_file
from offenseval_features.vectors.store import load_vectors
from offenseval_features.workers import distribute, using

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
TRAINING, DEVELOPMENT = SAMPLE_FOLDER / "training.tsv", SAMPLE_FOLDER / "development.tsv"


class Processes:
    def __init__(self, folder):
        self.folder, self.pipeline, self.numbers = folder, pipeline_folder(), count()
        self.workers, self.local_cache = [], self.new_cache("local")
        file = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file)
        self.client = distributed.Client(scheduler_file=str(file), set_as_default=False, timeout=99)
        self.address = json.loads(file.read_text())["address"]

    def new_cache(self, name):
        cache = self.folder / f"{name}-{next(self.numbers)}"
        copy = shutil.copytree(self.pipeline, cache / "pipelines" / PARSER.label)
        if checksum_file(self.pipeline).exists():  # or else the pipeline is installed
            shutil.copy(checksum_file(self.pipeline), checksum_file(copy))
        return cache

    def start(self, role, *arguments):
        cache = self.new_cache(role)
        command = [sys.executable, "-m", "dask", role, *LOOPBACK, *arguments]
        with (cache / "log").open("w") as log:
            environment = os.environ | {"OFFENSEVAL_CACHE": str(cache)}
            return subprocess.Popen(command, cwd=cache, env=environment, stdout=log, stderr=log)

    def alive(self):
        return [worker for worker in self.workers if worker.poll() is None]

    def fill(self):
        while len(self.alive()) < 2:
            self.workers.append(self.start("worker", self.address, "--nthreads", "1", "--no-nanny"))
        self.client.wait_for_workers(2, timeout=300)

    def watch(self, *targets, fatal=None):
        """Count the workers' calls of each target. The second call of `fatal` kills its worker."""
        record = self.folder / f"calls-{next(self.numbers)}"
        record.mkdir()

        def patch():
            import os
            import pkgutil

            def wrap(target):
                owner, _, name = target.rpartition(".")
                original = getattr(pkgutil.resolve_name(owner), name)

                def counted(*arguments, **options):
                    call = 0
                    while True:
                        try:
                            (record / f"{target} {(call := call + 1)}").mkdir()
                            break
                        except FileExistsError:
                            continue
                    if target == fatal and call == 2:
                        os.kill(os.getpid(), 9)
                    return original(*arguments, **options)

                setattr(pkgutil.resolve_name(owner), name, counted)

            for target in targets:
                wrap(target)

        self.client.run(patch)
        return lambda: [len(list(record.glob(f"{target} *"))) for target in targets]

    def stop(self):
        self.client.close()
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    processes = Processes(tmp_path_factory.mktemp("cluster"))
    yield processes
    processes.stop()


@pytest.fixture
def cluster(processes):
    processes.fill()
    return processes


@pytest.fixture
def vectors(tmp_path):
    words = sorted({word for text in read_posts(TRAINING)["text"] for word in text.lower().split()})
    rows = np.random.default_rng(0).normal(size=(len(words), 4)).round(3)
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, rows, strict=True)]
    (tmp_path / "vectors.txt").write_text("\n".join(lines), "utf-8")
    return tmp_path / "vectors.txt"


def printed(command, *arguments):
    result = CliRunner().invoke(command.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


PARSE = "offenseval_features.parsing.parser.parse_posts"
EXTRACT = "offenseval.svm.extraction.Extractor.__call__"
FIT = "offenseval.svm.solver.Solver.fit"
SCORE = "offenseval.model.bulk.Predictor.__call__"


@pytest.mark.parametrize(
    "fatal", [None, PARSE, EXTRACT, FIT], ids=["none", "parse", "chunk", "fit"]
)
def test_a_study_equals_the_local_one_even_if_a_worker_is_killed(
    cluster, vectors, monkeypatch, fatal
):
    monkeypatch.setattr(building, "CHUNK_POSTS", 100)
    monkeypatch.setattr(building, "STORED_POSTS", 300)
    monkeypatch.setattr(parse_cache, "PART_CHARACTERS", 8_000)
    study = ["--train", TRAINING, "--dev", DEVELOPMENT, "--glove", vectors, "--format", "json"]
    study += ["--groups", "glove,pos,words", "--jobs", "1"]
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(cluster.local_cache))
    local = printed(ablate, *study)

    monkeypatch.setenv("OFFENSEVAL_CACHE", str(cluster.new_cache("client")))
    calls = cluster.watch(PARSE, EXTRACT, FIT, fatal=fatal)
    assert printed(ablate, *study, "--scheduler", cluster.address) == local
    parts, chunks, fits = calls()
    assert (parts >= 4, chunks >= 6 + 2, fits >= 4) == (True, True, True)
    assert len(cluster.alive()) == (1 if fatal else 2)
    # No worker parsed a post twice, or needed the vectors.
    assert not [*cluster.folder.glob("worker-*/parses"), *cluster.folder.glob("worker-*/vectors")]


def test_bulk_scores_equal_the_local_ones_even_if_a_worker_is_killed(cluster, tmp_path):
    posts = read_posts(TRAINING)
    model, source = tmp_path / "own.model", tmp_path / "posts.parquet"
    classifier = OffenseClassifier(["words"], C=1, balanced=False, folds=2)
    classifier.fit(posts["text"], posts["label"]).save(model)
    rows = np.random.default_rng(0).integers(len(posts), size=200_000)
    pd.DataFrame({"text": posts["text"].iloc[rows]}).to_parquet(source, index=False)
    scoring = ["--input", source, "--model", model, "--format", "csv"]
    calls = cluster.watch(SCORE, fatal=SCORE)
    remote = printed(predict, *scoring, "--scheduler", cluster.address)
    assert calls()[0] >= 4 and len(cluster.alive()) == 1
    assert remote.count("\n") == len(rows) + 1
    assert (remote == printed(predict, *scoring)) is True


def test_a_users_vectors_travel_to_workers_that_cannot_read_the_file(
    cluster, vectors, tmp_path, monkeypatch
):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))
    store = load_vectors(vectors)
    vectors.unlink()
    with using(scheduler=cluster.address):
        found = list(distribute(lambda word: (store.folder, store.rows([word])), ["you", "the"]))
    assert [rows[0] for _, rows in found] == store.rows(["you", "the"]).tolist()
    assert all(folder.parents[1].name.startswith("worker") for folder, _ in found)


def test_an_error_in_a_worker_comes_back_as_itself(cluster):
    def refuse(part):
        raise InputError(f"part {part} is no good")

    with using(scheduler=cluster.address), pytest.raises(InputError, match="no good"):
        list(distribute(refuse, range(9)))


def test_workers_with_other_code_are_refused(cluster, monkeypatch):
    monkeypatch.setattr("offenseval_features.workers.cluster.code_digest", lambda: "another")
    with using(scheduler=cluster.address), pytest.raises(InputError, match="another version"):
        list(distribute(abs, [1]))


def test_a_scheduler_that_dies_is_an_error_and_no_endless_wait(cluster):
    import dask

    quick = dask.config.set({"distributed.comm.timeouts.connect": "1s"})
    with quick, using(scheduler=cluster.address), pytest.raises(InputError, match="cluster"):
        for _ in distribute(time.sleep, [0.2] * 50):
            cluster.scheduler.kill()


def test_an_address_where_no_scheduler_answers_is_refused(monkeypatch):
    monkeypatch.setattr("offenseval_features.workers.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unheard.getsockname()[1]}", "", "nonsense://"):
            result = CliRunner().invoke(predict.main, ["hello", "--scheduler", address])
            assert (result.exit_code, "No Dask scheduler" in result.stderr) == (2, True)


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(exceptions, "find_spec", lambda module: None)
    result = CliRunner().invoke(predict.main, ["hello", "--scheduler", "unused"])
    assert (result.exit_code, "'.[dask]'" in result.stderr) == (2, True)
