"""Every cache has one key, which covers its code, and one check."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

from offenseval import compare
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval_features import storage
from offenseval_features.composer.known import KnownWords
from offenseval_features.storage import cached, entry_key, modules_of
from offenseval_features.vectors.store import load_vectors
from offenseval_features.word2vec import train_word2vec


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def composer(vectors):
    pytest.importorskip("torch")
    return KnownWords(vectors, "cnn").load().embed(["1diot"])[0]


def compared(_):
    found = compare.run(SAMPLE_FOLDER / "development.tsv", ["svm:words"], split=0.5, task="A")
    return found.probabilities("svm:words")


MAKERS = {
    "composer": ("composer/*.npz", composer),
    "compare": ("compare/*.npz", compared),
    "vectors": ("vectors/*/matrix.npy", lambda file: load_vectors(file).matrix.copy()),
    "word2vec": ("vectors/*.bin", lambda _: train_word2vec(["a b c"] * 9, 8).read_bytes()),
}


@pytest.mark.parametrize(("pattern", "make"), MAKERS.values(), ids=MAKERS)
def test_an_entry_is_made_again_after_damage_and_after_a_change_of_code(
    root, tiny_vectors, monkeypatch, caplog, pattern, make
):
    caplog.set_level("INFO")
    monkeypatch.setattr("offenseval_features.composer.known.MIN_STEPS", 2)
    expected = make(tiny_vectors)
    [path] = root.glob(pattern)
    written = path.stat().st_mtime_ns
    np.testing.assert_array_equal(make(tiny_vectors), expected)
    assert path.stat().st_mtime_ns == written

    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\xff\xff\xff\x7f")
    damaged = path.read_bytes()
    make(tiny_vectors)
    assert "fails its checksum" in caplog.text and path.read_bytes() != damaged

    monkeypatch.setattr(storage, "_source", lambda code: b"other code")
    np.testing.assert_array_equal(make(tiny_vectors), expected)
    assert len(list(root.glob(pattern))) == 2


@pytest.mark.parametrize("lost", ["entry/a", "entry.check"])
def test_a_folder_that_has_lost_a_file_is_made_again(root, lost):
    built = []

    def build(folder):
        built.append(folder.mkdir())
        for name in "ab":
            (folder / name).write_text(name)

    cached("vectors", "entry", build)
    (root / "vectors" / lost).unlink()
    assert (cached("vectors", "entry", build) / "a").read_text() == "a" and len(built) == 2


def test_the_key_covers_a_users_own_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "keyed_group.py").write_text("class Group: size = 1")
    code = modules_of([importlib.import_module("keyed_group").Group()])
    before = entry_key("posts", code=code)
    assert entry_key("posts", code=code) == before != entry_key("other posts", code=code)
    Path(sys.modules.pop("keyed_group").__file__).write_text("class Group: size = 2")
    storage._source.cache_clear()  # as in a new process
    assert entry_key("posts", code=code) != before


def test_code_with_no_source_file_never_gets_an_old_entry():
    code = modules_of([type("Group", (), {"__module__": "a_notebook"})()])
    assert entry_key(code=code) != entry_key(code=code)
