import json
import os
import time

import pytest
from click.testing import CliRunner

from offenseval import cache
from offenseval_features.storage import cached, trim


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = tmp_path / "cache"
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(root))
    sizes = {"blocks/a": 300, "blocks/b": 200, "parses/p": 70, "vectors/set/matrix": 5, "mine/x": 1}
    for name, size in sizes.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(bytes(size))
    return root


def sizes(*arguments):
    result = CliRunner().invoke(cache.main, [*arguments, "--format", "json"])
    assert result.exit_code == 0, result.output
    return {row["section"]: row["bytes"] for row in json.loads(result.stdout) if row["files"]}


def test_it_shows_each_sections_size_and_the_folder(root):
    assert sizes() == {"blocks": 500, "parses": 70, "vectors": 5}
    assert str(root) in CliRunner().invoke(cache.main).stdout


def test_clearing_keeps_downloads_unless_they_are_named(root):
    assert sizes("--clear", "parses") == {}
    assert sizes() == {"blocks": 500, "vectors": 5}
    assert sizes("--clear") == {"vectors": 5}
    assert sizes("--clear", "all") == {}
    assert list((root / "vectors").iterdir()) == []


def test_clearing_leaves_what_is_not_the_caches_own(root, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "file").touch()
    (root / "vectors" / "link").symlink_to(tmp_path / "elsewhere")
    sizes("--clear", "all")
    assert (root / "mine" / "x").exists()
    assert (tmp_path / "elsewhere" / "file").exists()


def test_a_cache_that_does_not_exist_is_empty(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "none"))
    assert sizes("--clear") == {}


def test_past_the_limit_the_entries_used_longest_ago_go(root, monkeypatch):
    for name, age in {"blocks/a": 500, "blocks/b": 100, "parses/p": 900}.items():
        os.utime(root / name, (time.time() - age,) * 2)
    monkeypatch.setenv("OFFENSEVAL_CACHE_GB", "4e-7")
    trim(since=time.time() - 600)
    assert sizes()["blocks"] == 500  # both belong to the run in hand
    trim(since=time.time())
    assert sizes() == {"blocks": 200, "parses": 70, "vectors": 5}


def test_a_limit_that_is_no_number_is_refused(root, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE_GB", "10 GB")
    result = CliRunner().invoke(cache.main)
    assert (result.exit_code, "OFFENSEVAL_CACHE_GB" in result.stderr) == (2, True)


def test_what_a_killed_run_left_is_swept_once_it_is_old(root):
    old, recent = root / "vectors" / ".partial-old", root / "vectors" / ".partial-recent"
    old.mkdir()
    recent.mkdir()
    os.utime(old, (0, 0))
    cached("vectors", "new", lambda path: path.touch())
    assert (old.exists(), recent.exists()) == (False, True)
