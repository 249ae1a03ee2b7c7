"""Designs that are kept on disk. The limits are lowered, so that a few thousand posts are many."""

import errno
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC

from offenseval import OffenseClassifier, load
from offenseval.svm import building, gram, solver
from offenseval.svm import design as designs
from offenseval.svm.design import Design, fit_groups
from offenseval.svm.extraction import Extractor
from offenseval.svm.solver import Solver
from offenseval.training import tuning
from offenseval_features.groups import make_group
from offenseval_features.workers import using

SIZE, CHUNK = 2_400, 300


@pytest.fixture(scope="module")
def posts():
    sample = pd.read_csv(files("offenseval.data") / "sample/training.tsv", sep="\t", quoting=3)
    first, second = np.random.default_rng(0).integers(len(sample), size=(2, SIZE))
    texts, offensive = sample["text"].to_numpy(), (sample["subtask_a"] == "OFF").to_numpy()
    # Later posts are longer, and so are the files of their chunks.
    tails = [" ".join(f"w{row}x{k}" for k in range(row // CHUNK * 2)) for row in range(SIZE)]
    joined = pd.Series(texts[first] + " " + texts[second] + " " + tails, dtype="str")
    return joined, offensive[first] & offensive[second]


@pytest.fixture(scope="module")
def groups(posts):
    groups = {name: make_group(name) for name in ("lexical", "emoji", "words", "chars")}
    fit_groups(groups, posts[0][:CHUNK])
    return groups


@pytest.fixture(scope="module")
def whole(groups, posts):
    return Design.build(groups, posts[0])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, whole):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path))
    monkeypatch.setattr(building, "CHUNK_POSTS", CHUNK)
    monkeypatch.setattr(building, "STORED_POSTS", CHUNK)
    monkeypatch.setattr(designs, "RUN_POSTS", 2 * CHUNK)
    for name, value in {"EXACT_ROWS": 0, "FEWEST_ROWS": 400, "ROWS_A_COLUMN": 1}.items():
        monkeypatch.setattr(gram, name, value)
    return tmp_path


@pytest.fixture
def computed(monkeypatch):
    """The sizes of the chunks that have been computed."""
    sizes, extract = [], Extractor.__call__

    def counting(self, part):
        sizes.append(len(part[0]))
        return extract(self, part)

    monkeypatch.setattr(Extractor, "__call__", counting)
    return sizes


def assert_same(design, whole):
    assert abs(design.matrix() - whole.matrix()).max() < 1e-6


def damage(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\xff\xff\xff\x7f")


def stored(cache, section="blocks"):
    return sorted((cache / section).glob("*.arrow"), key=lambda path: path.stat().st_size)


@pytest.mark.parametrize("names", [["lexical", "emoji"], ["lexical", "words", "chars"]])
def test_a_fit_over_mapped_chunks_is_linear_svcs_fit_in_memory(groups, posts, whole, names):
    design = Design.build(groups, posts[0])
    arrays = [design.chunks[-1].direct["lexical"], design.chunks[-1].counts["words"].indices]
    assert not any(array.flags.writeable for array in arrays)
    assert not gram.Gram(design, ["lexical"]).exact
    weights = np.arange(SIZE) % 3
    fit = Solver(design).fit(posts[1], groups=names, weights=weights)
    matrix = whole.matrix(names).astype(float)
    reference = LinearSVC(dual=False, tol=1e-9, max_iter=10_000).fit(matrix, posts[1], weights)
    np.testing.assert_allclose(fit.decide(design), reference.decision_function(matrix), atol=2e-3)


def test_the_fit_is_the_same_on_any_number_of_cores(groups, posts, cache, monkeypatch):
    scores = []
    for jobs in (1, 3):
        monkeypatch.setenv("OFFENSEVAL_CACHE", str(cache / str(jobs)))
        with using(jobs):
            design = Design.build(groups, posts[0])
            scores.append(Solver(design).fit(posts[1]).decide(design))
    np.testing.assert_array_equal(*scores)


def test_only_missing_and_damaged_chunks_are_computed_again(groups, posts, whole, cache, computed):
    Design.build(groups, posts[0])
    paths = stored(cache)
    paths[1].unlink()
    paths[4].write_bytes(paths[4].read_bytes()[:1000])
    paths[5].write_bytes(b"")
    damage(paths[6])
    computed.clear()
    assert_same(Design.build(groups, posts[0]), whole)
    assert len(computed) == 4


def test_other_posts_or_groups_never_get_stale_chunks(groups, posts):
    Design.build(groups, posts[0])
    edited = posts[0].where(posts[0].index != 700, "quite another post")
    refitted = {name: make_group(name) for name in groups}
    fit_groups(refitted, posts[0][CHUNK : 2 * CHUNK])
    for own, texts in [(groups, edited), (refitted, posts[0])]:
        block = Design.build(own, texts).matrix(["words"])
        assert abs(block - own["words"].transform(texts)).max() < 1e-5


@contextmanager
def room_for(size):
    """Let no file grow past `size` bytes, so that real writes fail as they do on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_leaves_a_valid_cache_to_go_on_from(groups, posts, whole, cache, computed):
    Design.build(groups, posts[0])
    size = stored(cache)[4].stat().st_size
    for path in stored(cache):
        path.unlink()
    with room_for(size), pytest.raises(OSError, match="run this again") as caught:
        Design.build(groups, posts[0])
    assert caught.value.errno == errno.EFBIG
    kept = [path for path in (cache / "blocks").iterdir() if path.suffix != ".check"]
    assert 0 < len(kept) == len(stored(cache)) < SIZE // CHUNK
    computed.clear()
    assert_same(Design.build(groups, posts[0]), whole)
    assert len(computed) == SIZE // CHUNK - len(kept)


def test_a_finished_fit_is_kept_unless_it_is_damaged(groups, posts, cache, monkeypatch):
    design, descents, descend = Design.build(groups, posts[0]), [], solver._Problem._descend
    monkeypatch.setattr(solver._Problem, "_descend", lambda *a: descents.append(descend(*a)))

    def fit(labels):
        return Solver(design).fit(labels).decide(design)

    expected = fit(posts[1])
    np.testing.assert_array_equal(fit(posts[1]), expected)
    assert len(descents) == 1
    damage(stored(cache, "fits")[0])
    np.testing.assert_array_equal(fit(posts[1]), expected)
    assert fit(~posts[1]) == pytest.approx(-expected, abs=2e-3)
    assert len(descents) == 3


TRAIN = """
import os, signal, sys
from offenseval import train
from offenseval.svm import building
from offenseval.svm import store
building.CHUNK_POSTS = building.STORED_POSTS = 300
write, left = store.write_chunk, int(sys.argv[1])
def write_until_killed(*arguments):
    global left
    if (left := left - 1) == -1:
        os.kill(os.getpid(), signal.SIGKILL)
    write(*arguments)
store.write_chunk = write_until_killed
train.main(sys.argv[2:])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
def test_two_runs_at_once_go_on_from_one_that_was_killed(posts, cache):
    pd.DataFrame({"text": posts[0], "label": posts[1]}).to_csv(cache / "posts.csv", index=False)

    def start(chunks, output):
        options = ["--groups", "words", "--folds", "2", "--format", "json", "--output", output]
        command = [sys.executable, "-c", TRAIN, str(chunks), "posts.csv", *options]
        return subprocess.Popen(command, cwd=cache, stdout=-1, stderr=-1, text=True)

    killed = start(3, "killed.model")
    killed.communicate()
    assert (killed.returncode, len(stored(cache))) == (-signal.SIGKILL, 3)
    runs = [start(99, "first.model"), start(99, "second.model")]
    notes = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], notes
    assert all("The cache has" in note for note in notes)
    assert len(stored(cache)) == SIZE // CHUNK

    first, second = (load(cache / f"{name}.model") for name in ("first", "second"))
    assert np.mean(first.predict(posts[0]) == second.predict(posts[0])) > 0.99


def test_a_sample_chooses_the_settings_and_every_post_is_learnt_from(posts, monkeypatch):
    monkeypatch.setattr(tuning, "TUNING_POSTS", 600)
    monkeypatch.setattr(tuning, "AMPLE_POSTS", 600)
    sampled = OffenseClassifier(["words"], folds=3).fit(*posts)
    scores, recipe = sampled.model_.card["scores"], sampled.model_.card["recipe"]
    assert (scores["posts"], scores["tuned_on"]) == (SIZE, 600)
    assert scores["held_out"] == pytest.approx(200, abs=10)

    monkeypatch.setattr(tuning, "TUNING_POSTS", SIZE)
    settings = {"C": recipe["C"], "balanced": recipe["balanced"], "folds": 3}
    plain = OffenseClassifier(["words"], **settings).fit(*posts)
    # The calibrations differ, and they only stretch the words' weights.
    weights = [model.model_.table.word_scores.ravel() for model in (sampled, plain)]
    assert np.corrcoef(*weights)[0, 1] > 0.999


def test_the_tuning_sample_keeps_trusted_rows_and_rare_classes(monkeypatch):
    monkeypatch.setattr(tuning, "TUNING_POSTS", 200)
    monkeypatch.setattr(tuning, "WEAK_POSTS", 200)
    codes, trusted = np.arange(10_000) % 2, np.arange(10_000) % 10 == 0
    codes[[11, 5001]] = 2
    rows = tuning.tuning_sample(codes, np.ones(10_000), None, seed=0)
    assert {11, 5001} <= set(rows) and len(rows) <= 202
    rows = tuning.tuning_sample(codes, np.ones(10_000), trusted, seed=0)
    assert set(np.flatnonzero(trusted)) <= set(rows) and len(rows) <= 1_202
