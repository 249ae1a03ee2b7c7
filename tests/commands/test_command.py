"""What all commands share. Windows is simulated."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from offenseval import evaluate, predict
from offenseval.__main__ import main
from offenseval.cli import command as shared
from offenseval.cli import options

PREDICT = [sys.executable, "-m", "offenseval", "predict"]
GREEK = "είσαι βλάκας"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments, stdin=None):
    return CliRunner().invoke(main, arguments, stdin)


def texts(*arguments, stdin=None):
    result = invoke("predict", "--keep=text", "--format=json", *arguments, stdin=stdin)
    assert result.exit_code == 0, result.output
    return [row["text"] for row in json.loads(result.stdout)]


def test_encoding_reaches_files_lines_and_piped_tables(tmp_path):
    (tmp_path / "a.csv").write_text(f"text\n{GREEK}\n", "cp1253")
    assert texts("--encoding=cp1253", "--input=a.csv") == [GREEK]
    assert texts("--encoding=cp1253", stdin=GREEK.encode("cp1253")) == [GREEK]
    table = f"id,said\n1,{GREEK}".encode("cp1253")
    assert texts("--encoding=cp1253", "--text-column=said", stdin=table) == [GREEK]
    assert predict.run(input="a.csv", keep=["text"], encoding="cp1253")["text"][0] == GREEK
    result = invoke("predict", "--input=a.csv")
    assert result.exit_code == 2 and "--encoding" in result.stderr


def test_files_in_utf8_go_with_one_whose_encoding_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(f"text\n{GREEK}\nhi\n", "cp1253")
    (tmp_path / "gold.csv").write_text(f"text,label\nhi,NOT\n{GREEK},OFF\n", "utf-8")
    assert invoke("evaluate", "a.csv", "--gold=gold.csv", "--encoding=cp1253").exit_code == 0
    posts = evaluate.run("a.csv", gold="gold.csv", encoding="cp1253").predictions.posts
    assert list(posts["text"]) == ["hi", GREEK]


@pytest.mark.parametrize(
    "name", ["train", "evaluate", "ablate", "compare", "annotate", "agreement"]
)
def test_every_command_that_reads_posts_takes_an_encoding(name):
    assert "no encoding 'x'" in invoke(name, "--encoding=x").stderr


@pytest.mark.parametrize(
    "arguments",
    [["predict", "--input", "a.csv", "--input=b.csv"], ["train", "a.csv", "--seed=1", "--seed=2"]],
)
def test_a_second_value_for_an_option_is_refused(arguments):
    result = invoke(*arguments)
    assert result.exit_code == 2 and "more than once" in result.stderr


def test_repeats_that_lose_nothing_are_accepted():
    assert texts("--format=json", "--keep=id", "--", "--task=A", "--task=B") == [
        "--task=A",
        "--task=B",
    ]


def test_a_text_file_is_scored_without_pandas_or_arrow(tmp_path):
    (tmp_path / "a.txt").write_text("you’re nice\n", "cp1252")
    run = [sys.executable, "-X", "importtime", *PREDICT[1:], "--input=a.txt", "--keep=text"]
    result = subprocess.run(run, capture_output=True, text=True, check=True)
    assert "you’re nice" in result.stdout
    assert "pandas" not in result.stderr and "pyarrow" not in result.stderr


def test_on_windows_file_patterns_are_expanded_and_posts_are_not(tmp_path, monkeypatch, capsys):
    @shared.command(example="")
    @click.argument("files", nargs=-1, type=options.FILE)
    def names(files):
        print(*files)

    (tmp_path / "file.csv").touch()
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr(shared, "sys", SimpleNamespace(**{**vars(sys), "platform": "win32"}))
    for program, arguments, shown in (
        (main, ["predict", "f***"], "f***"),
        (names, ["f*"], "file.csv"),
    ):
        monkeypatch.setattr(sys, "argv", ["offenseval", *arguments])
        program.main(standalone_mode=False)
        assert capsys.readouterr().out.split()[-1] == shown


@pytest.mark.parametrize(("platform", "code"), [("win32", 0), ("linux", 2)])
def test_on_windows_einval_is_a_closed_pipe(monkeypatch, platform, code):
    @shared.command(example="")
    def write():
        raise OSError(errno.EINVAL, "Invalid argument")

    with open(os.devnull, "w") as stdout:  # noqa: PTH123
        system = SimpleNamespace(**{**vars(sys), "platform": platform, "stdout": stdout})
        monkeypatch.setattr(shared, "sys", system)
        assert CliRunner().invoke(write).exit_code == code


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("<&-", 2, "Error: Standard input or output is closed.\n"),
        ("hi >&-", 2, "Error: Standard input or output is closed.\n"),
        ("hi --output a.csv <&- >&- 2>&-", 0, ""),
    ],
)
def test_closed_streams_matter_only_if_they_are_used(tmp_path, line, code, message):
    shell = ["sh", "-c", f'"$@" {line}', "sh", *PREDICT]
    result = subprocess.run(shell, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (code, message)
    assert (tmp_path / "a.csv").exists() == (code == 0)


def test_standard_input_is_not_replaced_by_the_output(tmp_path):
    (tmp_path / "a.csv").write_text("said\nhi\n")
    with (tmp_path / "a.csv").open() as stdin:
        run = [*PREDICT, "--text-column=said", "--output=a.csv"]
        assert b"also an input" in subprocess.run(run, stdin=stdin, capture_output=True).stderr


def test_sigterm_leaves_no_partial_output(tmp_path):
    with subprocess.Popen([*PREDICT, "--output=a.csv"], stdin=subprocess.PIPE) as process:
        while not list(tmp_path.glob(".partial-*/a.csv")) and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())
