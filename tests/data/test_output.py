import csv
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from offenseval.data.formats.text import encode
from offenseval.data.output import as_chunks, write_table
from offenseval.data.tables import read_table
from offenseval_features.exceptions import InputError

FORMULAS = ["=1+1", "+1", "-1", "@USER hi", " =A1", "\t=A1"]
POSTS = [
    *FORMULAS,
    "'@USER",
    "''=",
    "'tis",
    "",
    'a"b',
    "a\r\nb",
    "\x1b[2J",
    "_x0041_",
    "#N/A",
    " a",
]
ENDINGS = ["csv", "tsv", "json", "jsonl", "parquet", "xlsx", "csv.gz"]


def frame(posts):
    return pd.DataFrame({"id": [f"0{at}" for at in range(len(posts))], "text": posts})


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("names", [["id", "text"], ["text"]])
def test_our_own_files_come_back_exactly(tmp_path, ending, names):
    posts = [post for post in POSTS if post or names != ["text"] or ending != "xlsx"]
    write_table(frame(posts)[names], tmp_path / f"a.{ending}")
    assert read_table(tmp_path / f"a.{ending}").to_dict("list") == frame(posts)[names].to_dict(
        "list"
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.text(st.sampled_from("a \"',;\t\r\n=@-\ufeff\x1f\\") | st.characters(codec="utf-8"))
    ),
    st.sampled_from(["csv", "tsv", "jsonl"]),
)
def test_any_posts_come_back_exactly(tmp_path, posts, ending):
    write_table(frame(["plain", *posts]), tmp_path / f"a.{ending}")
    assert list(read_table(tmp_path / f"a.{ending}")["text"]) == ["plain", *posts]


@given(st.lists(st.text() | st.sampled_from(POSTS)), st.sampled_from(["csv", "tsv", "json"]))
def test_lists_and_arrays_are_written_alike(posts, form):
    table = frame(["a", *posts])
    assert list(encode([table.to_dict("list")], form)) == list(encode(as_chunks(table), form))


def test_a_formula_in_a_late_chunk_comes_back(tmp_path):
    write_table([frame(["plain"]), frame(["plain"]), frame(["=A1"])], tmp_path / "a.csv")
    assert read_table(tmp_path / "a.csv")["text"].iloc[-1] == "=A1"


def test_csv_guards_formulas_but_leaves_numbers(tmp_path):
    write_table(frame(FORMULAS).assign(votes="-3", score=-0.5), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [f"'{post}" for post in FORMULAS]
    assert {(row["votes"], row["score"]) for row in rows} == {("-3", "-0.5")}


def test_csv_with_nothing_to_guard_is_plain(tmp_path):
    write_table(frame(["it's", "a, b"]), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == 'id,text\n00,it\'s\n01,"a, b"\n'


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("names", [["id", "text"], ["text"]])
def test_other_peoples_apostrophes_stay(tmp_path, quoting, names):
    frame(["'@USER said'", "'=)"])[names].to_csv(tmp_path / "a.csv", index=False, quoting=quoting)
    assert list(read_table(tmp_path / "a.csv")["text"]) == ["'@USER said'", "'=)"]


def test_xlsx_stores_formulas_as_text(tmp_path):
    write_table(frame(FORMULAS), tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["B"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(post, "s") for post in FORMULAS]


def test_json_and_parquet_are_exact_for_other_readers(tmp_path):
    table = frame(POSTS).assign(score=float("nan"))
    write_table(table, tmp_path / "a.json")
    write_table(table, tmp_path / "a.parquet")
    records = json.loads((tmp_path / "a.json").read_bytes())
    assert [(row["text"], row["score"]) for row in records] == [(post, None) for post in POSTS]
    assert list(pd.read_parquet(tmp_path / "a.parquet")["text"]) == POSTS


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failure_midway_leaves_the_old_file_and_nothing_else(tmp_path, ending):
    def chunks():
        yield from [frame(["a"])] * 3
        raise InputError("line 9")

    (path := tmp_path / f"a.{ending}").write_text("old")
    with pytest.raises(InputError, match="line 9"):
        write_table(chunks(), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_an_input_is_never_overwritten_even_through_a_link(tmp_path):
    (tmp_path / "in.csv").write_text("text\na\n")
    (tmp_path / "out.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(InputError, match="also an input"):
        write_table(frame(["a"]), tmp_path / "out.csv", [tmp_path / "in.csv"])


def test_a_post_too_long_for_xlsx_is_refused_and_not_cut(tmp_path):
    with pytest.raises(InputError, match="row 2: a cell has 40,000"):
        write_table(frame(["a" * 40_000]), tmp_path / "a.xlsx")


def test_long_integers_keep_their_digits_in_xlsx(tmp_path):
    write_table(pd.DataFrame({"id": [1159533701283352577, 7], "text": "a"}), tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [cell.value for cell in sheet["A"]] == ["id", "1159533701283352577", 7]


def test_a_compression_that_is_not_written_is_refused(tmp_path):
    with pytest.raises(InputError, match="only gzip"):
        write_table(pd.DataFrame({"text": ["a"]}), tmp_path / "a.csv.bz2")


def test_a_replaced_file_keeps_its_rights(tmp_path):
    (path := tmp_path / "a.csv").touch(0o600)
    write_table(pd.DataFrame({"text": ["a"]}), path)
    assert path.stat().st_mode & 0o777 == 0o600
