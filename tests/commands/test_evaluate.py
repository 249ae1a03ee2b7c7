import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score, precision_recall_curve, precision_score, recall_score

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
    whole = rows(DEVELOPMENT, "--by", "subtask_b", "--recall=0.8", "--output", "report")[0]
    names = {path.name for path in (files / "report").iterdir()}
    plots = {f"{name}.pdf" for name in ("confusion", "precision_recall", "calibration", "slices")}
    assert {"report.html", "scores.tex", "record.json", "thresholds.png", *plots} <= names
    assert f"--threshold {whole['threshold']}," in (files / "report/report.html").read_text()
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
        (
            "01,NOT\n02,OFF\n03,OF\n04,OFF\n",
            ["--gold=gold.csv"],
            "line 3: the label 'OF' is unknown",
        ),
        ("text,label,subtask_a\na,1,OF\n", ["--task=A"], "the label 'OF' is unknown"),
        ("01,NOT\n02,OFF\n03,OFF\n04,OFF\n", ["--gold=gold.csv", "--recall=0.5"], "add --model"),
        ("01,NOT\n", ["--gold=gold.csv", "--threshold=0.2"], "cannot change"),
        ("text,label\na,OFF\nb,OFF\nc,TIN\n", [], "line 4: the label 'TIN' is not among"),
        ("text,label\na,1\nb,0\nc,n/a\nd,0\ne,1\n", [], "line 4: the label 'n/a' is not"),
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


def development():
    return pd.read_csv(DEVELOPMENT, sep="\t", dtype=str)


@pytest.mark.parametrize(
    ("harmless", "offensive", "options"),
    [
        ("0", "1", []),
        ("0.0", "1.0", ["--task=A"]),
        ("FALSE", "True", ["--model=english"]),
        ("ok", "toxic", []),
        ("OTHER", "OFFENSE", []),
        ("NOT", "HOF", []),
        ("1", "2", ["--positive=2"]),
        ("1", "0", ["--positive=0"]),
    ],
)
def test_other_pairs_of_labels_score_as_not_and_off_do(harmless, offensive, options):
    posts = [*POSTS, ("a good morning", "OFF")]
    save("ours.csv", "text label", posts)
    spelling = {"NOT": harmless, "OFF": offensive}
    save("theirs.csv", "text label", [(text, spelling[label]) for text, label in posts])
    predict.run(input="ours.csv").to_csv("made.csv", index=False)
    expected = rows("ours.csv")
    assert expected[0]["OFF_as_OFF"] == 2
    assert rows("theirs.csv", *options) == expected
    file = "theirs.csv" if "--model=english" in options else "made.csv"
    assert rows(file, "--gold=theirs.csv", *options) == expected


def test_several_labels_can_be_positive():
    labels = ["hate", "neither", "spam", "rude", "neither", "neither"]
    save("in.csv", "text label", [(post[0], new) for post, new in zip(POSTS, labels, strict=True)])
    assert "--positive" in invoke("in.csv").stderr
    assert evaluate.run("in.csv", positive=["HATE", "rude"]).scores["accuracy"][0] == 1


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("1 2", [], "--positive"),
        ("hate offensive", [], "--positive"),
        ("OFF TIN", [], "is not among"),
        ("0 1", ["--head=type"], "stands for UNT"),
        ("a b", ["--positive=c"], "no label 'c'"),
        ("GRP IND", ["--positive=GRP"], "two classes"),
        ("GRP IND", ["--recall=0.5"], "This one has 3"),
        ("GRP IND", ["--show=thresholds"], "two classes"),
        ("0 0", ["--recall=0.5"], "None of the gold labels"),
        ("0 1", ["--precision=0.9"], "The most is 0.5"),
        ("1 0", ["--precision=0.9", "--threshold=0.5"], "only one of"),
        ("1 0", ["--precision=nan"], "nan"),
        ("1 0", ["--recall=90"], "90"),
        ("1 0", ["in.csv"], "with --gold"),
        ("1 0", ["--show=differences"], "two files"),
    ],
)
def test_unclear_labels_and_impossible_targets_are_refused(labels, options, message):
    save("in.csv", "text label", zip(["you fucking idiot", "hello"], labels.split(), strict=True))
    result = invoke("in.csv", *options)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def flags_of_predict(*options):
    arguments = ["--input", DEVELOPMENT, "--format=json", *options]
    found = json.loads(CliRunner().invoke(predict.main, list(map(str, arguments))).stdout)
    return pd.DataFrame(found)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("--precision=0.9", []),
        ("--recall=0.97", []),
        ("--recall=0.05", ["--deny=words.txt"]),
        ("--recall=0.7", ["--allow=words.txt"]),
    ],
)
def test_predict_reproduces_the_threshold_as_it_is_printed(files, target, options):
    (files / "words.txt").write_text("today\n")
    printed = re.search(r"--threshold (\S+),", invoke(DEVELOPMENT, target, *options).stdout)[1]
    row = rows(DEVELOPMENT, target, *options)[0]
    flagged = flags_of_predict("--threshold", printed, *options)["label"] == "OFF"
    gold = development()["subtask_a"] == "OFF"
    assert row["threshold_low"] <= row["threshold"] == float(printed) <= row["threshold_high"]
    assert row["precision"] == row["precision_OFF"] == precision_score(gold, flagged)
    assert row["recall"] == row["recall_OFF"] == recall_score(gold, flagged)
    assert row["flagged"] == flagged.mean()
    figure, least = target[2:].split("=")
    assert row[f"{figure}_low"] < row[figure] >= float(least)


def test_the_choice_is_the_best_point_of_scikit_learns_curve():
    posts = development()
    chances = offenseval.load().predict_proba(posts["text"])[:, 1]
    precision, recall, _ = precision_recall_curve(posts["subtask_a"] == "OFF", chances)
    assert evaluate.run(DEVELOPMENT, precision=0.85).choice.recall == max(recall[precision >= 0.85])
    assert evaluate.run(DEVELOPMENT, recall=0.6).choice.recall == min(recall[recall >= 0.6])


def test_a_head_has_its_own_table_of_thresholds_and_its_own_choice():
    posts = development().dropna(subset="subtask_b")
    posts.assign(label=posts["subtask_b"].map({"TIN": "aimed", "UNT": "vague"}))[
        ["text", "label"]
    ].to_csv("in.csv", index=False)
    options = ["in.csv", "--head=type", "--positive=vague"]
    gold, model = posts["subtask_b"] == "UNT", offenseval.load(task="B")
    table = rows(*options, "--show=thresholds")
    assert len(table) == 15
    for row in [*table, *rows(*options, "--recall=0.8")]:
        flagged = model.adjusted(row["threshold"]).predict(posts["text"]) == "UNT"
        assert (row["recall"], row["flagged"]) == (recall_score(gold, flagged), flagged.mean())
        assert row["precision"] == (precision_score(gold, flagged) if flagged.any() else None)
    assert "--head type --threshold" in invoke(*options, "--recall=0.8").stdout


def test_an_attributes_threshold_holds_for_the_probabilities_that_predict_gives():
    shipped = offenseval.load()
    mood = replace(shipped.find_head("type"), name="mood", condition=None, attribute=True)
    mood = replace(mood, labels=np.array([0, 1]))
    heads = (mood if h.name == "type" else replace(h, condition=None) for h in shipped.heads)
    replace(shipped, heads=tuple(heads)).save("own.model")
    posts = development()
    gold = posts["subtask_b"] == "UNT"
    posts[["text"]].assign(mood=gold).to_csv("in.csv", index=False)
    choice = evaluate.run("in.csv", model="own.model", label_column="mood", recall=0.7).choice
    flagged = flags_of_predict("--model=own.model", "--attributes")["mood"] > choice.threshold
    assert choice.precision == precision_score(gold, flagged)
    assert choice.recall == recall_score(gold, flagged) >= 0.7


@pytest.mark.parametrize(
    ("copies", "recall", "too_few"), [(49, 0.9, True), (50, 0.9, False), (50, 0.99, True)]
)
def test_too_few_labels_are_called_so(copies, recall, too_few):
    save("in.csv", "text label", POSTS * copies)
    result = invoke("in.csv", f"--recall={recall}", "--by=label", "--format=json")
    assert [row["too_few"] for row in json.loads(result.stdout)] == [too_few, None, None]
    assert ("too few" in result.stderr) == too_few


def test_files_are_compared_with_the_first(files):
    (files / "b.csv").write_text("id,label\n01,0\n02,1\n03,1\n04,1\n")
    (files / "c.csv").write_text("id,label\n04,OFF\n03,OFF\n02,NOT\n01,NOT\n")
    arguments = ["a.zip", "b.csv", "c.csv", "a.zip", "--gold=gold.csv"]
    a, b, c, again = rows(*arguments)
    assert [row["file"] for row in (a, b, c)] == ["a.zip", "b.csv", "c.csv"]
    assert (a["difference"], b["corrected"], b["broken"]) == (None, 1, 1)
    assert c["difference"] == pytest.approx(1 - (4 / 5 + 2 / 3) / 2)
    assert 0 == c["difference_low"] < c["difference"] < c["difference_high"]
    # Only a paired test leaves a file no room to differ from itself.
    assert again["difference_low"] == again["difference_high"] == 0
    changes = [(r["file"], r["id"], r["change"]) for r in rows(*arguments, "--show=differences")]
    assert changes == [
        ("b.csv", "03", "corrected"),
        ("b.csv", "02", "broken"),
        ("c.csv", "03", "corrected"),
    ]
    sliced = rows("a.zip", "c.csv", "--gold=gold.csv", "--by=site")[3:]
    assert [(row["slice"], row["corrected"]) for row in sliced] == [("all", 1), ("a", 0), ("b", 1)]
    assert "broken" in invoke(*arguments, "--output=report").stdout
    assert len(pd.read_csv("report/differences.csv")) == 3
    assert len(json.loads((files / "report/record.json").read_text())["inputs"]) == 4


def test_a_model_is_compared_with_predictions_in_another_spelling():
    save("posts.csv", "text", [text for text, _ in POSTS])
    save("labels.csv", "label", ["toxic", "ok", "ok"] * 2)
    save("theirs.csv", "label", ["toxic", "ok", "ok", "ok", "ok", "ok"])
    found = evaluate.run("theirs.csv", "posts.csv", gold="labels.csv").differences
    assert found.values.tolist() == [
        ["corrected", "4", "toxic", "ok", "toxic", "you fucking idiot", "posts.csv"]
    ]


def test_each_post_is_scored_in_its_language_unless_one_is_named(files):
    posts = ["Die Kinder spielen im Garten,NOT", "sen şerefsiz bir aptalsın,OFF", "you idiot,OFF"]
    (files / "mixed.csv").write_text("\n".join(["text,label", *posts, "je suis en retard,NOT"]))
    whole, *slices = rows("mixed.csv", "--by=language")
    assert whole["accuracy"] == 1
    assert sorted(next(iter(row.values())) for row in slices) == ["de", "en", "tr", "und"]
    assert "1 of 4 posts is in a language with no model" in invoke("mixed.csv").stderr
    assert rows("mixed.csv", "--language=el")[0]["accuracy"] < 1
    assert rows("mixed.csv", "--recall=1")[0]["accuracy"] == 1


def test_it_starts_without_the_libraries_for_training():
    code = (
        "import sys; from offenseval import evaluate; "
        "evaluate.main(['a.zip', '--gold', 'gold.csv'], standalone_mode=False); "
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
