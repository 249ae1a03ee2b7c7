import pandas as pd
import pytest

from offenseval.data.posts import read_posts
from offenseval.data.tasks import TASKS
from offenseval.labelling.sheet import NULL, Sheet, locked
from offenseval_features.exceptions import InputError

TEXTS = ["@USER =1+1", 'two\nlines,\t"quoted"', "NULL", ""]
POSTS = pd.DataFrame({"id": ["007", "1159533701283352576", "c", "d"], "text": TEXTS})
HEADER = "id,text,subtask_a,subtask_b,subtask_c\n"


def open_sheet(path, posts=POSTS):
    return Sheet(posts, path, list(TASKS.values()))


@pytest.mark.parametrize("ending", ["tsv", "csv", "jsonl", "xlsx"])
def test_a_sheet_reopened_after_every_answer_loses_nothing(tmp_path, ending):
    path = tmp_path / f"labels.{ending}"
    for label in ["OFF", "TIN", "GRP", "NOT", "OFF", NULL, "OFF", "UNT"]:
        open_sheet(path).answer(label)
    sheet = open_sheet(path)
    assert (sheet.question(), sheet.done, sheet.skipped) == (None, 4, 1)
    posts = read_posts(path, task="A")
    assert posts[["id", "text"]].to_numpy().tolist() == POSTS.to_numpy().tolist()
    assert posts["label"].tolist() == ["OFF", "NOT", "OFF", "OFF"]
    assert read_posts(path, task="B")["label"].tolist() == ["TIN", "UNT"]


def test_undo_steps_back_one_answer_at_a_time_even_in_a_later_sitting(tmp_path):
    path = tmp_path / "labels.tsv"
    sheet = open_sheet(path)
    asked = []
    for label in ["NOT", "OFF", "TIN", "IND", NULL]:
        asked.append(sheet.question())
        sheet.answer(label)
    for question in [*reversed(asked), asked[0]]:
        open_sheet(path).undo()
        assert open_sheet(path).question() == question


def test_a_label_blanked_in_the_file_is_asked_again(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text(f"{HEADER}c,NULL,,null,NULL\nd,, not,NULL,NULL\n")
    sheet = open_sheet(path)
    assert (sheet.question().text, sheet.done, sheet.total) == ("NULL", 1, 4)


def test_a_persons_own_columns_survive_in_any_order(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("Note;Text;ID;subtask_c;subtask_b;subtask_a\nask Ben;NULL;c;;;OFF\n")
    sheet = open_sheet(path)
    sheet.answer("UNT")
    sheet.answer("NOT")
    saved = read_posts(path, task="A", keep=["Note"])[["id", "label", "Note"]]
    assert saved.to_numpy().tolist() == [["c", "OFF", "ask Ben"], ["007", "NOT", ""]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,age\nAna,30\n", "its columns are not"),
        (f"{HEADER}c,another post,NOT,NULL,NULL\n", "has another post"),
        (f"{HEADER}c,NULL,NOT,TIN,NULL\n", "line 2: TIN does not follow"),
        (f"{HEADER}c,NULL,maybe,NULL,NULL\n", "'maybe' is unknown"),
    ],
)
def test_a_file_that_saving_would_damage_is_refused(tmp_path, content, message):
    path = tmp_path / "labels.csv"
    path.write_text(content)
    with pytest.raises(InputError, match=message):
        open_sheet(path)
    assert path.read_text() == content


def test_two_sittings_cannot_share_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path))
    path = tmp_path / "labels.tsv"
    with locked(path), pytest.raises(InputError, match="another terminal"), locked(path):
        pass
