import hashlib
import json

import pytest
from click.testing import CliRunner

import offenseval
from offenseval import adjust, inspect, predict, train
from offenseval.data.sources import SAMPLE_FOLDER

SAMPLE = SAMPLE_FOLDER / "training.tsv"


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        names = [f"{name}.csv" for name in files]
        options = ["--groups=words,chars", "--format=json"]
        options += [] if any("--output" in str(given) for given in arguments) else ["--output=m"]
        return CliRunner().invoke(train.main, [*names, *options, *map(str, arguments)])

    return call


def table(header, *labels):
    return header + "".join(
        f"\n{word} {n},{label}"
        for n in range(5)
        for word, label in zip(["alpha", "bravo"], labels, strict=True)
    )


def test_train_reports_its_score_and_records_its_data(invoke):
    result = invoke(SAMPLE)
    whole, *classes = json.loads(result.stdout)
    assert whole["low"] < whole["macro_f1"] < whole["high"]
    assert whole["count"] == sum(row["count"] for row in classes) == 583
    [file] = offenseval.load("m").card["data"]
    assert file["sha256"] == hashlib.sha256(SAMPLE.read_bytes()).hexdigest()
    assert file["file"] == "training.tsv"


def test_two_files_may_spell_columns_and_labels_differently(invoke):
    result = invoke(
        one=table("Comment,Label", "Rude", "Fine"), two=table("text,class", " rude", "FINE")
    )
    assert json.loads(result.stdout)[0]["count"] == 20
    assert offenseval.load("m").predict(["alpha", "bravo"]).tolist() == ["Rude", "Fine"]


def test_confidences_are_cut_and_join_labelled_posts(invoke):
    files = {"one": table("text,average", 0.45, 0.44), "two": table("text,label", "OFF", "NOT")}
    assert invoke("--threshold=0.45", **files).exit_code == 0
    assert offenseval.load("m").predict(["alpha", "bravo"]).tolist() == ["OFF", "NOT"]


@pytest.mark.parametrize(
    ("options", "files", "message"),
    [
        ([], {"one": table("text,label", "x", "x")}, "2 to 100 classes"),
        ([], {"one": table("text,average", 0.9, 0.1)}, "--threshold"),
        (
            [],
            {"one": table("text,label", 1, 0), "two": table("text,label", "OFF", "NOT")},
            "same labels",
        ),
        (["--threshold=0.5"], {"one": table("text,label", "a", "b")}, "No file has confidences"),
        (["--language=klingon"], {"one": table("text,label", "a", "b")}, "two-letter"),
        ([], {"one": table("text,rating", 0.2, 1)}, "ratings and not classes"),
        (["--output=other.csv"], {"one": table("text,label", "a", "b")}, "name for a table"),
        (["--exclude=one.csv"], {"one": table("text,label", "a", "b")}, "Every training post"),
        (["--output=one.csv"], {"one": table("text,label", "a", "b")}, "also an input"),
    ],
)
def test_a_mistake_gets_one_message_and_no_model(invoke, tmp_path, options, files, message):
    result = invoke(*options, **files)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "m").exists()


def test_excluded_posts_and_their_repeats_are_left_out_and_counted(invoke, tmp_path):
    rows = table("text,label", "a", "b") + "\nZorb quux,a\n@jo zorb quux!,a\nzorb too,a\n???,b"
    numbered = "\n".join(f"{n + 70 if n else 'id'},{row}" for n, row in enumerate(rows.split("\n")))
    (tmp_path / "x.tsv").write_text("id\ttweet\n71\tzorb QUUX\n72\tunseen\n")
    (tmp_path / "y.txt").write_text("???\n")
    result = invoke("--exclude=x.tsv", "--exclude=y.txt", one=numbered)
    assert "Left out 3 of 14 training posts" in result.stderr
    assert json.loads(result.stdout)[0]["count"] == 11
    model = offenseval.load("m")
    assert "quux" not in model.tokeniser.lexicon.words
    assert model.card["recipe"]["exclude"] == "x.tsv, y.txt"
    assert json.loads(invoke("one.csv", "--exclude=x.tsv", "--sample=11").stdout)[0]["count"] == 11


@pytest.mark.parametrize("rows", ["", "1,\n2, \n"])
def test_a_file_of_excluded_posts_that_holds_none_is_refused(invoke, tmp_path, rows):
    (tmp_path / "x.csv").write_text("id,text\n" + rows)
    result = invoke("--exclude=x.csv", one=table("text,label", "a", "b"))
    assert (result.exit_code, "x.csv has no posts to leave out" in result.stderr) == (2, True)


def test_a_file_that_is_not_a_model_is_not_written_over(invoke, tmp_path):
    (tmp_path / "m").write_text("notes")
    assert "not a model" in invoke(one=table("text,label", "a", "b")).stderr
    assert (tmp_path / "m").read_text() == "notes"


@pytest.mark.parametrize(("high", "low", "cut"), [(0.6, 0.4, 0.5), (1, '"0,2"', 1), (4, 2, 3)])
def test_ratings_are_cut_at_the_threshold(invoke, high, low, cut):
    assert invoke(f"--threshold={cut}", one=table("text,label", high, low)).exit_code == 0
    assert offenseval.load("m").predict(["alpha", "bravo"]).tolist() == ["OFF", "NOT"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["NOT"] * 500 + ["OFF"], "'OFF' has 1 of 501 posts (one.csv, line 502), too few"),
        (["NOT", "OFF"] * 200 + ["OF"] * 5, "line 406), and looks like a misspelling of 'OFF'"),
    ],
)
def test_a_stray_label_is_named_with_its_lines(invoke, labels, message):
    rows = "".join(f"\npost {number},{label}" for number, label in enumerate(labels))
    result = invoke(one=f"text,label{rows}")
    assert result.exit_code == 2
    assert message in result.stderr


def test_several_columns_give_one_model_that_predict_and_inspect_follow(invoke):
    posts = table("text,rude,calm", "1,0", "0,1") + "\nalpha 7,1,\nalpha 8,,"
    result = invoke("--label-column=rude", "--label-column=calm", one=posts)
    counts = {
        row["head"]: row["count"] for row in json.loads(result.stdout) if row["label"] == "all"
    }
    assert counts == {"rude": 11, "calm": 10}
    assert "left out 1 of 12 rows" in result.stderr
    rows = predict.run(["alpha", "bravo"], model="m")
    assert list(rows)[3:] == ["rude", "rude_probability", "calm", "calm_probability"]
    assert (rows["rude"].tolist(), rows["calm"].tolist()) == (["1", "0"], ["0", "1"])
    assert "Strongest for calm = 1" in CliRunner().invoke(inspect.main, ["m"]).stdout


def test_adjust_saves_word_lists_and_a_heads_threshold(invoke, tmp_path):
    invoke("--label-column=rude", "--label-column=calm", one=table("text,rude,calm", "1,0", "0,1"))
    (tmp_path / "deny.txt").write_text("zorblat")
    options = ["--model=m", "--head=calm", "--threshold=0.9", "--deny=deny.txt", "--output=n"]
    assert CliRunner().invoke(adjust.main, options).exit_code == 0
    rows = predict.run(["alpha", "alpha z0rblat"], model="n")
    assert (rows["label"].tolist(), rows["calm"].tolist()) == (["1", "1"], ["0", "1"])
    assert offenseval.load("n", head="calm").threshold == pytest.approx(0.9)


def test_inspect_shows_the_recipe_and_each_classs_strongest_features(invoke):
    invoke(one=table("text,label", "rude", "fine"))
    found = inspect.run("m", top=1)
    words = found.features[found.features["group"] == "words"]
    assert dict(zip(words["label"], words["feature"], strict=True)) == {
        "rude": "alpha",
        "fine": "bravo",
    }
    assert ["positive", "rude"] in found.recipe.to_numpy().tolist()
    assert "Strongest for rude" in CliRunner().invoke(inspect.main, ["m"]).stdout
    rows = json.loads(CliRunner().invoke(inspect.main, ["--task=C", "--format=json"]).stdout)
    assert {row["section"] for row in rows} == {"recipe", "scores", "features"}
