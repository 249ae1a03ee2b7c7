import hashlib
import json

import numpy as np
import pandas as pd
import pytest

from offenseval.report import page, plots
from offenseval.report.folder import check_folder, write_report
from offenseval_features.exceptions import InputError

SCORES = pd.DataFrame({"method": ["hs", "ws"], "macro_f1": [0.75, 0.8], "low": 0.7, "high": 0.9})


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_report_has_every_form_and_the_same_bytes_each_time(tmp_path):
    data = tmp_path / "posts.csv"
    data.write_bytes(b"text\nhello\n")
    for name in ("new/one", "two"):
        write_report(
            tmp_path / name,
            "Scores",
            tables={"scores": SCORES},
            figures={"scores": plots.scores(SCORES)},
            settings={"seed": np.int64(3), "train": data},
            inputs=[data, None],
        )
    files = contents(tmp_path / "two")
    assert files == contents(tmp_path / "new" / "one")
    endings = ("csv", "md", "pdf", "png", "tex")
    assert sorted(files) == ["record.json", "report.html", *(f"scores.{end}" for end in endings)]
    record = json.loads(files["record.json"])
    assert record["settings"] == {"seed": 3, "train": str(data)}
    assert record["versions"]["pandas"] == pd.__version__
    assert record["inputs"][0]["sha256"] == hashlib.sha256(b"text\nhello\n").hexdigest()


def test_a_second_run_replaces_its_own_files_and_no_others(tmp_path):
    (tmp_path / "mine.txt").write_text("keep")
    write_report(tmp_path, "First", tables={"scores": SCORES})
    assert "Second" in write_report(tmp_path, "Second").read_text()
    assert (tmp_path / "mine.txt").read_text() == "keep"


@pytest.mark.parametrize("name", [".", "new"])
def test_a_failure_leaves_nothing_behind(tmp_path, monkeypatch, name):
    def fail(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr(page, "to_html", fail)
    with pytest.raises(OSError, match="No space"):
        write_report(tmp_path / name, "Scores", tables={"scores": SCORES})
    assert contents(tmp_path) == {}


def test_an_input_is_never_written_over(tmp_path):
    data = tmp_path / "scores.csv"
    data.write_bytes(b"mine")
    with pytest.raises(InputError, match="also an input"):
        write_report(tmp_path, "Scores", tables={"scores": SCORES}, inputs=[data])
    assert contents(tmp_path) == {"scores.csv": b"mine"}


def test_a_folder_below_a_file_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        check_folder(tmp_path / "file" / "report")


def test_a_long_table_of_posts_is_whole_only_in_csv_and_the_page_says_so(tmp_path):
    posts = pd.DataFrame({"text": [f"post{number}" for number in range(1_001)]})
    page = write_report(tmp_path / "report", "Title", tables={"posts": posts}).read_text()
    assert "post999" in page and "post1000" not in page and "posts.csv has all" in page
    assert len(pd.read_csv(tmp_path / "report/posts.csv")) == 1_001
