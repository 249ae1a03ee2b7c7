import json

import pandas as pd
import pytest
from click.testing import CliRunner

import offenseval
from offenseval import errors


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Posts in which the emoji alone tells the label."""
    monkeypatch.chdir(tmp_path)
    rows = [f"ok {n} 🌷,NOT\n" for n in range(100, 130)] + [
        f"ok {n} 🖕,OFF\n" for n in range(130, 150)
    ]
    (tmp_path / "train.csv").write_text("text,label\n" + "".join(rows))
    (tmp_path / "dev.csv").write_text(
        "id,text,label\nsame,ok 200 🌷,NOT\nworse,ok 201 🖕,NOT\nbetter,ok 202 🖕,OFF\n"
    )
    return tmp_path


def invoke(*arguments):
    return CliRunner().invoke(errors.main, arguments)


def test_a_groups_corrections_and_breakages_name_the_features_that_moved_them():
    result = invoke(
        "--group=emoji", "--base=lexical", "--train=train.csv", "--dev=dev.csv", "--format=json"
    )
    rows = json.loads(result.stdout)
    assert [list(row.values())[:5] for row in rows] == [
        ["corrected", "better", "OFF", "NOT", "OFF"],
        ["broken", "worse", "NOT", "NOT", "OFF"],
    ]
    assert "finger +" in rows[0]["features"] and "no tulip +" in rows[0]["features"]


def test_cross_validation_explains_every_post_that_changes():
    table = errors.run(group="emoji", base=["lexical"], train="train.csv", folds=2)
    assert table["change"].tolist() == ["corrected"] * 20


def test_a_group_that_changes_nothing_gives_an_empty_list():
    result = invoke("--group=lexical", "--base=emoji", "--train=train.csv", "--dev=dev.csv")
    assert result.exit_code == 0 and "corrects 0 posts and breaks 0" in result.stdout


def test_a_models_mistakes_come_surest_first(folder):
    texts = [f"{word} post {n}" for word in ("lovely", "rotten") for n in range(20)]
    offenseval.OffenseClassifier(groups=["words"]).fit(texts, ["fine"] * 20 + ["rude"] * 20).save(
        "m"
    )
    (folder / "dev.csv").write_text(
        "text,label\nrotten rotten lovely,fine\nlovely,FINE\nrotten,fine\nrotten post,rude\n"
    )
    table = errors.run(model="m", dev="dev.csv")
    assert table["text"].tolist() == ["rotten", "rotten rotten lovely"]
    assert table["words"].str.startswith("rotten +").all()
    assert "counting 'NOT' as fine, 'OFF' as rude" in invoke("--model=m", "--dev=train.csv").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "--group NAME"), (["--group=pos", "--base=pos"], "already has pos")],
)
def test_a_mistake_gets_one_message(arguments, message):
    result = invoke(*arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_a_users_transformer_needs_no_column_names(folder, monkeypatch):
    (folder / "own_group.py").write_text(
        "from sklearn.base import BaseEstimator\n"
        "class Finger(BaseEstimator):\n"
        "    def fit(self, texts): return self\n"
        "    def transform(self, texts): return [[float('🖕' in text)] for text in texts]\n"
    )
    monkeypatch.syspath_prepend(folder)
    table = errors.run(group="own_group:Finger", base=["lexical"], train="train.csv", dev="dev.csv")
    assert table["features"].str.startswith("column 0 +").tolist() == [True, True]


def test_the_report_holds_every_change_whatever_the_terminal_shows(folder):
    invoke("--group=emoji", "--base=lexical", "--train=train.csv", "--top=1", "--output=out")
    assert pd.read_csv("out/changes.csv")["change"].tolist() == ["corrected"] * 20
    assert "corrects 20 posts" in (folder / "out" / "report.html").read_text()


def test_the_report_of_a_model_holds_its_mistakes(folder):
    (folder / "dev.csv").write_text("id,text,label\na,you fucking idiot,NOT\nb,good morning,NOT\n")
    invoke("--model=english", "--dev=dev.csv", "--output=out")
    assert pd.read_csv("out/errors.csv")["id"].tolist() == ["a"]
    assert (folder / "out" / "errors.tex").exists()
