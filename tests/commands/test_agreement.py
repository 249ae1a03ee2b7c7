import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from offenseval import agreement
from offenseval.data.sources import Sources
from offenseval.data.tables import read_table

HEADER = "id,text,subtask_a,subtask_b,subtask_c\n"
FILES = {
    "ana.csv": "1,one,OFF,TIN,IND\n2,two,NOT,NULL,NULL\n3,three,OFF,UNT,NULL\n4,four,OFF,TIN,GRP\n",
    "ben.csv": "4,four,NOT,NULL,NULL\n3,three,off,TIN,OTH\n2,two,OFF,UNT,NULL\n1,one,OFF,TIN,IND\n",
    "eva.csv": "1,one,OFF,TIN,GRP\n2,two,NOT,NULL,NULL\n5,five,NOT,NULL,NULL\n",
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in FILES.items():
        Path(name).write_text(HEADER + rows)


def invoke(*arguments):
    return CliRunner().invoke(agreement.main, arguments, catch_exceptions=False)


def test_the_majority_follows_the_scheme_and_leaves_ties_blank():
    result = invoke(*FILES, "--output", "dev.tsv")
    assert "2 are tied" in result.stderr
    assert read_table("dev.tsv").drop(columns="votes").to_numpy().tolist() == [
        ["1", "one", "OFF", "TIN", "IND"],
        ["2", "two", "NOT", "NULL", "NULL"],
        ["3", "three", "OFF", "", ""],
        ["4", "four", "", "", ""],
        ["5", "five", "NOT", "NULL", "NULL"],
    ]


def test_dev_accepts_the_majority_set_without_its_ties():
    invoke(*FILES, "--output", "dev.tsv")
    sources = Sources(dev="dev.tsv")
    posts = sources.development("A", sources.training("A")).posts
    assert posts["text"].tolist() == ["one", "two", "three", "five"]
    assert posts["label"].tolist() == ["OFF", "NOT", "OFF", "NOT"]


def test_disagreements_name_each_vote_and_put_ties_first():
    rows = json.loads(invoke(*FILES, "--disagreements", "--format", "json").stdout)
    assert [(row["task"], row["id"], row["majority"], row["votes"]) for row in rows] == [
        ("A", "4", "", "ana: OFF, ben: NOT"),
        ("B", "3", "", "ana: UNT, ben: TIN"),
        ("A", "2", "NOT", "ana: NOT, ben: OFF, eva: NOT"),
        ("C", "1", "IND", "ana: IND, ben: IND, eva: GRP"),
    ]


def test_posts_are_joined_by_id_whatever_their_order():
    rows = json.loads(invoke("ana.csv", "ben.csv", "--task", "A", "--format", "json").stdout)
    kappa = next(row for row in rows if row["measure"] == "Cohen's kappa")
    assert kappa["value"] == pytest.approx((1 / 2 - 10 / 16) / (1 - 10 / 16))


def test_one_sheet_may_hold_a_column_for_each_annotator_with_any_labels():
    Path("sheet.csv").write_text("comment;Ana;Ben\nx;Spam;spam\ny;Ham;ham\nz;Ham;spam\nw;;ham\n")
    result = agreement.run(["sheet.csv"], label_columns=["ana", "ben"])
    assert result.majority["label"].tolist() == ["Spam", "Ham", "", "Ham"]
    assert result.coefficients["value"].iloc[-1] == pytest.approx(0.4)


def test_gold_files_need_no_header_and_no_text():
    Path("a.csv").write_text("7,OFF\n8,NOT\n")
    Path("b.csv").write_text("8,NOT\n7,OFF\n")
    result = agreement.run(["a.csv", "b.csv"])
    assert result.coefficients["value"].tolist() == [1, 1, 1, 1]
    assert result.majority["subtask_a"].tolist() == ["OFF", "NOT"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER}1,a different post,NOT,NULL,NULL\n", "line 2: an earlier file has another post"),
        (f"{HEADER}1,one,NOT,NULL,NULL\n1,one,OFF,UNT,NULL\n", "is there twice"),
        (f"{HEADER}9,nine,NOT,NULL,NULL\n", "No post has labels from two"),
        (f"{HEADER}1,one,TIN,NULL,NULL\n", "belongs to task B"),
        ("id,label\n1,TIN\n2,UNT\n", "different tasks"),
        ("label\nOFF\nNOT\n", "has no ids"),
    ],
)
def test_files_that_cannot_be_compared_get_a_message_and_no_output(content, message):
    Path("other.csv").write_text(content)
    result = invoke("ana.csv", "other.csv", "--output", "dev.tsv")
    assert result.exit_code == 2 and message in result.stderr
    assert not Path("dev.tsv").exists()


@pytest.mark.parametrize(("files", "message"), [(1, "from 2 to"), (2, "given twice")])
def test_one_annotator_is_not_enough(files, message):
    assert message in invoke(*["ana.csv"] * files).stderr
