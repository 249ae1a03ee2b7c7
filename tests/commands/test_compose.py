import json

import pytest
from click.testing import CliRunner

from offenseval import compose
from offenseval_features import exceptions


@pytest.fixture
def invoke(tiny_vectors):
    return lambda *words: CliRunner().invoke(compose.main, [*words, "--vectors", tiny_vectors])


def test_a_disguised_word_is_nearest_to_its_plain_word(invoke):
    rows = json.loads(invoke("W0m3n", "idiot", "--top", "2", "--format", "json").stdout)
    assert [(row["word"], row["composed"], row["rank"]) for row in rows] == [
        ("W0m3n", True, 1),
        ("W0m3n", True, 2),
        ("idiot", False, 1),
        ("idiot", False, 2),
    ]
    assert rows[0]["neighbour"] == "women" and rows[0]["cosine"] > rows[1]["cosine"]
    assert "idiot" not in {row["neighbour"] for row in rows[2:]}


def test_words_run_together_lie_near_both(tiny_vectors):
    table = compose.run(["stupidteacher"], vectors=tiny_vectors, top=2)
    assert set(table["neighbour"]) == {"stupid", "teacher"}


def test_the_table_marks_composed_words_and_those_it_cannot_read(invoke):
    lines = invoke("l0ser", "😀", "--top", "1").stdout.splitlines()
    assert lines[2].split() == ["l0ser", "†", "loser"]
    assert "no letter" in lines[3]


def test_a_files_unknown_words_are_counted_by_label_without_torch(invoke, tmp_path, monkeypatch):
    monkeypatch.setattr(exceptions, "find_spec", lambda module: None)
    path = tmp_path / "posts.csv"
    path.write_text("text,label\n@jo you 1diot 1diot f**l 42,bad\nyou nice zorp 😀,good\n", "utf-8")
    rows = json.loads(invoke("--input", str(path), "--format", "json").stdout)
    assert [(r["label"], r["posts"], r["words"], r["lacking"], r["commonest"]) for r in rows] == [
        ("(all)", 2, 5, 3, "1diot f**l zorp"),
        ("bad", 1, 3, 2, "1diot f**l"),
        ("good", 1, 3, 1, "zorp"),
    ]
    assert rows[1]["share_of_uses"] == pytest.approx(3 / 4)


def test_a_file_with_no_labels_gets_one_row(tiny_vectors, tmp_path):
    (path := tmp_path / "posts.txt").write_text("you zorp\nnice\n")
    table = compose.run(input=path, vectors=tiny_vectors)
    assert table[["posts", "words", "lacking"]].to_numpy().tolist() == [[2, 3, 1]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "either words or"), (["a", "--input", "x"], "either words or"), (["?!"], "no word")],
)
def test_a_mistake_exits_2_and_names_its_cause(invoke, arguments, message):
    result = invoke(*arguments)
    assert result.exit_code == 2 and message in result.stderr
