import os
import select
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from offenseval import annotate
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.data.tables import read_table

PATIENCE = 120  # seconds
POSTS = (
    "id\ttext\taverage\tstd\n"
    "a\tyou absolute clown\t0.8731\t0.1\n"
    "b\t[bold]nice[/bold] \x1b]0;title\x07 day\t0.1294\t0.1\n"
    "c\tdamn this rain\t0.6458\t0.1\n"
)


class Terminal:
    """The command in a pseudo-terminal."""

    def __init__(self, folder, *arguments):
        self.termios = pytest.importorskip("termios")
        self.screen, self.keyboard = os.openpty()
        self.shown = ""
        self.process = subprocess.Popen(
            [sys.executable, "-m", "offenseval.annotate", "posts.tsv", *arguments],
            stdin=self.keyboard,
            stdout=self.keyboard,
            stderr=self.keyboard,
            cwd=folder,
            env={**os.environ, "TERM": "xterm", "OFFENSEVAL_CACHE": str(folder / "cache")},
            start_new_session=True,
        )

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.shown
            if select.select([self.screen], [], [], 0.01)[0]:
                self.shown += os.read(self.screen, 65536).decode(errors="replace")

    def reads_keys(self):
        return not self.termios.tcgetattr(self.keyboard)[3] & self.termios.ICANON

    def press(self, key, then):
        self.until(self.reads_keys)
        before = len(self.shown)
        os.write(self.screen, key.encode())
        self.until(lambda: then in self.shown[before:])


@pytest.fixture
def start(tmp_path):
    (tmp_path / "posts.tsv").write_text(POSTS)
    terminals = []

    def start(*arguments):
        terminal = Terminal(tmp_path, *arguments)
        terminals.append(terminal)
        terminal.until(lambda: "q quit" in terminal.shown)
        return terminal

    yield start
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.screen)
        os.close(terminal.keyboard)


def saved(folder):
    return read_table(folder / "posts-labels.tsv").drop(columns="text").to_numpy().tolist()


def test_keys_label_through_the_three_tasks_with_undo_and_skip(start, tmp_path):
    terminal = start()
    terminal.press("n", then="Post 2 of 3")
    terminal.press("z", then="Post 1 of 3")
    terminal.press("O", then="Task B")
    terminal.press("t", then="Task C")
    terminal.press("i", then="Post 2 of 3")
    terminal.press("s", then="Post 3 of 3")
    terminal.press("o", then="Task B")
    terminal.press("u", then="All 3 posts are done")
    terminal.press("q", then="3 of 3 posts done, 1 skipped")
    assert terminal.process.wait(PATIENCE) == 0
    assert not terminal.reads_keys()
    assert saved(tmp_path) == [
        ["a", "OFF", "TIN", "IND"],
        ["b", "NULL", "NULL", "NULL"],
        ["c", "OFF", "UNT", "NULL"],
    ]
    assert r"[bold]nice[/bold] \x1b]0;title\x07 day" in terminal.shown


def test_a_kill_in_the_middle_of_a_post_loses_no_answer(start, tmp_path):
    terminal = start()
    terminal.press("n", then="Post 2 of 3")
    terminal.press("o", then="Task B")
    terminal.process.kill()
    terminal.process.wait()
    assert saved(tmp_path) == [["a", "NOT", "NULL", "NULL"], ["b", "OFF", "", ""]]

    terminal = start()
    assert "Post 2 of 3" in terminal.shown and "Task B" in terminal.shown
    terminal.press("u", then="Post 3 of 3")
    terminal.press("\x03", then="2 of 3 posts done")
    assert saved(tmp_path)[1] == ["b", "OFF", "UNT", "NULL"]


def test_one_task_drawn_across_bands_never_shows_a_confidence(start, tmp_path):
    terminal = start("--task", "b", "--draw", "bands", "--sample", "2")
    terminal.press("t", then="Post 2 of 2")
    terminal.press("u", then="All 2 posts are done")
    assert [row[1:] for row in saved(tmp_path)] == [["TIN"], ["UNT"]]
    assert "0." not in terminal.shown + (tmp_path / "posts-labels.tsv").read_text()


@pytest.mark.parametrize(
    ("output", "message"), [("posts.tsv", "also an input"), ("labels.tsv", "from a terminal")]
)
def test_it_refuses_before_asking_anything(tmp_path, monkeypatch, output, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "posts.tsv").write_text(POSTS)
    result = CliRunner().invoke(annotate.main, ["posts.tsv", "--output", output])
    assert result.exit_code == 2 and message in result.stderr


def test_excluded_posts_are_never_drawn(tmp_path):
    (tmp_path / "posts.tsv").write_text(POSTS)
    (tmp_path / "seen.csv").write_text("text\n@USER Damn this RAIN!\n")
    posts = annotate.run(tmp_path / "posts.tsv", sample=3, exclude=[tmp_path / "seen.csv"])
    assert sorted(posts["id"]) == ["a", "b"]


def test_unsure_draws_where_the_shipped_model_is_closest_to_even():
    import offenseval

    path = SAMPLE_FOLDER / "development.tsv"
    table = read_table(path)
    doubt = abs(offenseval.load(task="A").predict_proba(table["text"])[:, 1] - 0.5)
    drawn = table["id"].isin(annotate.run(path, draw="unsure", sample=10)["id"]).to_numpy()
    assert drawn.sum() == 10 and doubt[drawn].max() <= doubt[~drawn].min()
