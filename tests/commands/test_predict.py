import csv
import io
import json
import os
import pty
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

import offenseval
from offenseval import predict
from offenseval.data.formats import stream
from offenseval.data.tables import read_table

COMMAND = [sys.executable, "-m", "offenseval.predict"]
KIND, RUDE = "have a nice day", "you are a fucking idiot"
GERMAN = "du bist ein dummes Arschloch"
POSTS = [KIND, "", f"@USER {RUDE}", "two\nlines", "NA", "=1+1"]


def invoke(*arguments, stdin=None):
    return CliRunner().invoke(predict.main, list(map(str, arguments)), stdin)


def rows(*arguments, stdin=None):
    result = invoke("--format=json", *arguments, stdin=stdin)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def posts(tmp_path):
    table = pd.DataFrame(
        {"id": [f"0{at}" for at in range(6)], "text": POSTS, "label": "?", "by": "-a"}
    )
    table.to_csv(tmp_path / "posts.csv", index=False)
    return tmp_path / "posts.csv"


def test_arguments_get_the_rows_that_classify_gives():
    verdicts = enumerate(offenseval.classify([KIND, RUDE]), 1)
    expected = [{"id": str(at), **verdict._asdict(), "language": "en"} for at, verdict in verdicts]
    assert rows(KIND, RUDE) == expected
    assert [row["label"] for row in rows(KIND, RUDE)] == ["NOT", "OFF"]


@pytest.mark.parametrize("task", "ABC")
def test_a_task_scores_every_row(task):
    found = rows("--task", task, KIND, RUDE)
    assert [row["label"] for row in found] == list(offenseval.load(task=task).predict([KIND, RUDE]))
    assert list(found[0]) == ["id", "label", "probability"] + ["language"] * (task == "A")


def test_a_stored_model_has_no_cascade(tmp_path):
    offenseval.load(task="B").save(tmp_path / "b.model")
    assert rows("--model", tmp_path / "b.model", RUDE) == rows("--task", "B", RUDE)


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "json", "jsonl", "parquet", "xlsx"])
def test_a_file_gets_one_row_a_post_with_its_id_and_kept_columns(posts, ending):
    output = posts.with_name(f"out.{ending}")
    result = invoke(
        "--input", posts, "--keep=text,label", "--keep=by", "--explain", "--output", output
    )
    assert (result.exit_code, result.stdout) == (0, "")
    table = read_table(output)
    assert list(table["id"]) == [f"0{at}" for at in range(6)]
    assert list(table["text"]) == POSTS
    assert list(table["label"]) == list(offenseval.load().predict(POSTS))
    assert set(table["input_label"] + table["by"]) == {"?-a"}
    assert "idiot" in [share["word"] for share in json.loads(table["shares"].iloc[2])]


@pytest.mark.parametrize("jobs", [1, 2])
def test_many_chunks_keep_their_order(tmp_path, monkeypatch, jobs):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 200)
    texts = [RUDE if at % 7 == 6 else f"{KIND} {at}" for at in range(150)]
    (tmp_path / "a.txt").write_text("\n".join(texts))
    invoke("--input", tmp_path / "a.txt", "--jobs", jobs, "--output", tmp_path / "a.parquet")
    found = pd.read_parquet(tmp_path / "a.parquet")
    assert list(found["id"]) == [str(at) for at in range(1, 151)]
    assert list(found["probability"]) == pytest.approx([v[1] for v in offenseval.classify(texts)])


def test_a_late_bad_row_leaves_no_output(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 100)
    (tmp_path / "a.csv").write_text("id,text\n" + f"1,{KIND}\n" * 100 + "2,a,b\n")
    result = invoke("--input", tmp_path / "a.csv", "--output", tmp_path / "b.csv")
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [tmp_path / "a.csv"])
    assert "line 102" in result.stderr


def test_blank_lines_of_standard_input_are_posts():
    result = invoke("--format=csv", "--keep=text", stdin=f"{KIND}\r\n\r\n@USER {RUDE}")
    found = [(row["id"], row["text"]) for row in csv.DictReader(io.StringIO(result.stdout))]
    assert found == [("1", KIND), ("2", ""), ("3", f"'@USER {RUDE}")]
    assert rows(stdin="") == []


def test_a_pipe_is_answered_as_lines_arrive_and_may_close():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "--format=jsonl"], bufsize=0, **pipes) as process:
        for post, label in ((KIND, "NOT"), (RUDE, "OFF")):
            process.stdin.write(f"{post}\n".encode())
            assert json.loads(process.stdout.readline())["label"] == label
        process.stdout.close()
        process.stdin.write(b"one more\n")
        assert (process.wait(30), process.stderr.read()) == (0, b"")


def test_a_few_posts_load_no_heavy_library():
    heavy = {"pandas", "pyarrow", "rich", "numba", "joblib", "sklearn", "spacy", "torch", "gensim"}
    command = [sys.executable, "-X", "importtime", "-m", "offenseval", "predict", "--explain", RUDE]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "numpy" in loaded
    assert not heavy & loaded


def test_shares_add_up_and_point_into_the_post():
    post = "what an 1d10t"
    (row,) = rows("--explain", post)
    assert row["bias"] + sum(word["share"] for word in row["shares"]) == pytest.approx(row["score"])
    assert [post[word["start"] : word["end"]] for word in row["shares"]] == post.split()


def test_a_terminal_gets_coloured_words_and_none_of_a_posts_controls():
    screen, terminal = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run([*COMMAND, "--explain", "you idiot \x1b[2J"], stdout=terminal, env=environment)
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert "\x1b[38;5;208m\x1b[1midiot" in shown
    assert "\\x1b[" in shown
    assert "\x1b[2J" not in shown


def test_a_threshold_moves_the_label_and_not_the_probability():
    (plain,) = rows(KIND)
    (strict,) = rows("--threshold", plain["probability"] / 2, KIND)
    assert (strict["label"], strict["probability"]) == ("OFF", pytest.approx(plain["probability"]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("deny.txt", "# ours\r\nturnip, swede\r\n\r\n".encode("utf-16")),
        ("deny.csv", b"Word,reason\nturnip,rude here\n"),
        ("bare.csv", b"turnip\nswede\n"),
        ("deny.json", b'["turnip"]'),
    ],
)
def test_word_lists_are_read_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "allow.txt").write_text("idiot\n")
    lists = ["--deny", tmp_path / name, "--allow", tmp_path / "allow.txt"]
    found = rows(*lists, "a nice turn1p", "a word of ours", "idiot")
    assert [row["label"] for row in found] == ["OFF", "NOT", "NOT"]


def test_posts_with_no_model_are_marked_and_counted_in_one_note():
    result = invoke("--format=csv", stdin=f"{KIND}\n" * 8 + f"{GERMAN}\nje suis en retard\n")
    assert [line[-3:] for line in result.stdout.splitlines()[-3:]] == [",en", ",de", "und"]
    assert result.stderr.count("1 of 10 posts is in a language with no model") == 1
    assert invoke(KIND, GERMAN).stderr == ""


def test_a_language_or_a_model_reads_every_post():
    assert {row["language"] for row in rows("--language=tr", KIND, GERMAN)} == {"tr"}
    assert "No model ships" in invoke("--language=fr", KIND).stderr
    assert "read as English" in invoke("--model=english", GERMAN).stderr


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_a_file_of_several_languages_gets_what_analyze_gives(tmp_path, ending):
    texts, output = [RUDE, GERMAN, "je suis en retard"], tmp_path / f"scored.{ending}"
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "posts.csv", index=False)
    options = ["--attributes", "--mask", "--explain", "--fast", "--output", output]
    assert invoke("--input", tmp_path / "posts.csv", *options).exit_code == 0
    found, router = read_table(output), offenseval.Router.of(fast=True)
    for name, cells in pd.DataFrame(offenseval.analyze(texts, router)).items():
        assert (found[name] == "").tolist() == cells.isna().tolist()
    assert found["language"].tolist() == ["en", "de", "und"]
    assert found["masked"].tolist() == offenseval.mask(texts, router)
    assert (found["score"].astype(float) > 0).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input", "{}", "--output", "{}"], "also an input"),
        (["--input", "{}", "--output", "{}.doc"], "end the name in one of"),
        (["--input", "{}", "text"], "not both"),
        (["--input", "{}.gone"], "no such file"),
        (["--input", "{}", "--keep", "author"], "no column 'author'"),
        (["--task", "C", "--threshold", "0.5", "text"], "two classes"),
    ],
)
def test_a_mistake_exits_2_and_prints_no_row(posts, arguments, message):
    result = invoke(*(argument.format(posts) for argument in arguments))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_run_takes_missing_posts_and_files(posts):
    assert list(predict.run([None, RUDE])["label"]) == ["NOT", "OFF"]
    assert list(predict.run(input=posts, keep=["text"])["text"]) == POSTS
