import json
import zipfile

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

import offenseval
from offenseval import evaluate, predict
from offenseval.data.sources import SAMPLE_FOLDER

DEVELOPMENT = SAMPLE_FOLDER / "development.tsv"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.csv").write_text("id,label,site\n04,off,a\n03,OFF,b\n02,NOT,a\n01,NOT,b\n")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.csv", "01,NOT\n02,NOT\n03,NOT\n04,OFF\n")
    return tmp_path


def invoke(*arguments):
    return CliRunner().invoke(evaluate.main, list(map(str, arguments)))


def rows(*arguments):
    result = invoke(*arguments, "--format=json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_each_head_is_scored_on_the_posts_that_its_column_rates(files):
    posts = [f"{word} {number}" for number in range(4) for word in ("alpha", "bravo")]
    labels = pd.DataFrame({"rude": [1, 0] * 4, "calm": ["no", "yes"] * 4})
    offenseval.OffenseClassifier(["words"], "en").fit(posts, labels).save("m")
    (files / "test.csv").write_text("text,calm,rude\nalpha,no,1\nbravo,no,0\nalpha x,,1\n")
    expected = [("rude", 3, 1.0), ("calm", 2, 0.5)]

    def found(*arguments):
        return [(row["head"], row["count"], row["accuracy"]) for row in rows(*arguments)]

    assert found("test.csv", "--model=m", "--output=report") == expected
    assert pd.read_csv("report/mistakes.csv")["predicted"].tolist() == ["calm = yes"]
    assert rows("test.csv", "--model=m", "--label-column=calm")[0]["accuracy"] == 0.5
    predict.run(input="test.csv", model="m").to_csv("made.csv", index=False)
    both = ["--label-column=rude", "--label-column=calm"]
    assert found("made.csv", "--gold=test.csv", *both) == expected
    assert "no head" in invoke("test.csv", "--model=m", "--label-column=text").stderr


def test_a_submission_is_joined_by_id_and_sliced():
    whole, a, b = rows("a.zip", "--gold", "gold.csv", "--by", "Site")
    assert (whole["slice"], whole["count"], whole["OFF_as_NOT"]) == ("all", 4, 1)
    assert whole["macro_f1"] == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert (whole["precision_OFF"], whole["recall_OFF"]) == (1, 0.5)
    assert whole["low"] < whole["macro_f1"] < whole["high"]
    assert [(row["slice"], row["accuracy"]) for row in (a, b)] == [("a", 1), ("b", 0.5)]


def test_the_table_shows_the_classes_and_the_confusion_matrix():
    lines = [line.split() for line in invoke("a.zip", "--gold", "gold.csv").stdout.splitlines()]
    assert ["OFF", "1.000", "0.500", "0.667", "2"] in lines
    assert ["OFF", "1", "1"] in lines


@pytest.mark.parametrize("task", "ABC")
def test_a_models_score_is_scikit_learns(task):
    posts = pd.read_csv(DEVELOPMENT, sep="\t").dropna(subset=f"subtask_{task.lower()}")
    model = offenseval.load(task=task)
    gold = posts[f"subtask_{task.lower()}"]
    expected = pytest.approx(f1_score(gold, model.predict(posts["text"]), average="macro"))
    assert rows(DEVELOPMENT, "--task", task)[0]["macro_f1"] == expected

    model.save("own.model")
    assert rows(DEVELOPMENT, "--model", "own.model")[0]["macro_f1"] == expected

    posts[["id", "text"]][::-1].to_parquet("posts.parquet")
    pd.concat([posts["id"], gold], axis=1).to_csv("bare.csv", index=False, header=False)
    assert rows("posts.parquet", "--gold", "bare.csv")[0]["macro_f1"] == expected

    options = ["--input", str(DEVELOPMENT), "--task", task, "--keep=text", "--output=out.csv"]
    CliRunner().invoke(predict.main, options)
    assert rows("out.csv", "--gold", DEVELOPMENT, "--task", task)[0]["macro_f1"] == expected


def test_a_lower_threshold_finds_more():
    low, high = (rows(DEVELOPMENT, "--threshold", value)[0] for value in (0.05, 0.95))
    assert low["recall_OFF"] > high["recall_OFF"]


def test_the_report_has_the_plots_and_every_mistake(files):
    whole = rows(DEVELOPMENT, "--by", "subtask_b", "--output", "report")[0]
    names = {path.name for path in (files / "report").iterdir()}
    plots = {f"{name}.pdf" for name in ("confusion", "precision_recall", "calibration", "slices")}
    assert {"report.html", "scores.tex", "record.json", *plots} <= names
    assert len(pd.read_csv("report/mistakes.csv")) == whole["OFF_as_NOT"] + whole["NOT_as_OFF"]


def test_a_submission_gets_a_report_without_posts():
    rows("a.zip", "--gold", "gold.csv", "--output", "report")
    assert list(pd.read_csv("report/mistakes.csv", dtype=str)["id"]) == ["03"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("01,NOT\n", [], "give --gold"),
        ("01,NOT\n", ["--gold=gold.csv"], "gold.csv, line 2: the id '04' is not in in.csv"),
        ("01,TIN\n", ["--gold=gold.csv"], "in.csv, line 1: the label 'TIN' belongs to task B"),
        ("01,NOT\n", ["--gold=gold.csv", "--threshold=0.2"], "cannot change"),
        ("text,label\na,OFF\nb,OFF\nc,TIN\n", [], "line 4: the label 'TIN' is not among"),
        ("text,label,probability\na,OFF,1\n", [], "holds predictions"),
        ("text,average\na,0.5\n", [], "no gold labels"),
        ("text,label\na,OFF\n", ["--by=site"], "no column 'site'"),
    ],
)
def test_a_mistake_exits_2_and_writes_no_report(files, content, options, message):
    (files / "in.csv").write_text(content)
    result = invoke("in.csv", *options, "--output=report")
    assert (result.exit_code, result.stdout, (files / "report").exists()) == (2, "", False)
    assert message in result.stderr


POSTS = [("you fucking idiot", "OFF"), ("have a nice day", "NOT"), ("thank you", "NOT")] * 2


def save(name, header, lines):
    pd.DataFrame(lines, columns=header.split()).to_csv(name, index=False)


@pytest.mark.parametrize("column", ["text", "said"])
@pytest.mark.parametrize("unlabelled", [[], [("no label yet", "")]])
def test_files_without_ids_are_joined_by_text_in_any_order(column, unlabelled):
    save("labels.csv", f"{column} label", unlabelled + POSTS)
    save("posts.csv", column, [text for text, _ in sorted(POSTS + unlabelled)])
    CliRunner().invoke(
        predict.main,
        ["--input=posts.csv", f"--text-column={column}", f"--keep={column}", "--output=out.csv"],
    )
    for name in ("posts.csv", "out.csv"):
        whole = rows(name, "--gold=labels.csv", f"--text-column={column}")[0]
        assert (whole["count"], whole["macro_f1"]) == (6, 1)


def test_labels_alone_are_joined_by_row():
    save("posts.csv", "text", [text for text, _ in POSTS])
    save("labels.csv", "label", [label for _, label in POSTS])
    assert rows("posts.csv", "--gold=labels.csv")[0]["macro_f1"] == 1


@pytest.mark.parametrize(
    ("posts", "gold", "message"),
    [
        ("text\nhello\nbye\n", "text,label\nHello!,NOT\nidiot,OFF\n", "line 3, but their texts"),
        ("id,text\n1,hello\n2,idiot\n", "id,text,label\n1,idiot,OFF\n2,hello,NOT\n", "2 such"),
        ("id,text\n2,hello\n1,idiot\n", "label\nNOT\nOFF\n", "no column of ids"),
        ("label\nNOT\nOFF\n", "id,label\n2,NOT\n1,OFF\n", "no column of ids"),
    ],
)
def test_rows_that_may_be_other_posts_are_not_joined(files, posts, gold, message):
    (files / "in.csv").write_text(posts)
    (files / "labels.csv").write_text(gold)
    result = invoke("in.csv", "--gold=labels.csv")
    assert result.exit_code == 2 and message in result.stderr
