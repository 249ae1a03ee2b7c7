import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.worksheet.formula import ArrayFormula

from offenseval.data.formats import stream
from offenseval.data.tables import iter_table, read_table
from offenseval_features.exceptions import InputError

HEADER = ["id", "text", "label"]
ROWS = [
    ["007", "Héllo, “you”; ça va", "NOT"],
    ["1159533701283352576", "@USER you clot", "OFF"],
    ["3", "NA", "NOT"],
    ["4", 'say "null"\nthen go', "OFF"],
    ["5", "", "NOT"],
    ["6", "'@USER' is a handle", "NOT"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def delimited(rows=(HEADER, *ROWS), **options):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **options}).writerows(rows)
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="posts.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def rows(table):
    return table.to_numpy().tolist()


SAME = {
    "clean.csv": delimited(),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.csv": delimited().encode("utf-16"),
    "utf16-no-mark.csv": delimited().encode("utf-16-be"),
    "excel-unicode.txt": delimited(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "windows.csv": delimited().encode("cp1252"),
    "crlf.csv": delimited(lineterminator="\r\n"),
    "mac.csv": delimited().replace("\n", "\r"),
    "semicolons.csv": delimited(delimiter=";"),
    "hint.csv": "sep=;\n" + delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "commas.tsv": delimited(),
    "quoted.tsv": delimited(delimiter="\t"),
    "all-quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "all-quoted.tsv": delimited(delimiter="\t", quoting=csv.QUOTE_ALL),
    "title.csv": "Comments\n\n" + delimited(),
    "padded-title.csv": "Export of May,,\nmade by:,Ann,\n,,\n" + delimited(),
    "empty-rows.csv": delimited([HEADER, [], *ROWS[:2], ["", " ", ""], ["  "], *ROWS[2:], []]),
    "empty-columns.csv": delimited([["", *row, ""] for row in [HEADER, *ROWS]]),
    "trailing-commas.csv": delimited([HEADER, *([*row, ""] for row in ROWS)]),
    "two-joined.csv": delimited([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "spaced-header.csv": delimited([["id ", " text", "label "], *ROWS]),
    "no-last-line-end.CSV": delimited()[:-1],
    "zipped.csv.gz": gzip.compress(delimited().encode()),
    "zipped-unsaid.csv": gzip.compress(delimited().encode()),
    "zipped.csv.bz2": bz2.compress(delimited().encode()),
    "zipped.jsonl.xz": lzma.compress("\n".join(map(json.dumps, RECORDS)).encode()),
    "zipped.json.zst": pa.compress(json.dumps(RECORDS).encode(), "zstd", asbytes=True),
    "no-ending": delimited(),
    "records.json": json.dumps(RECORDS),
    "indented.json": json.dumps({"count": 6, "data": RECORDS}, indent=2).encode("utf-16"),
    "columns.json": pd.DataFrame(RECORDS).to_json(),
    "split.json": pd.DataFrame(RECORDS).to_json(orient="split"),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "list.jsonl": json.dumps(RECORDS),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "table.parquet.gz": gzip.compress(pd.DataFrame(RECORDS).to_parquet()),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, name):
    table = read(SAME[name], name)
    assert (list(table), rows(table)) == (HEADER, ROWS)


def test_the_index_is_the_line_on_which_a_row_begins(read):
    assert list(read("Title\n" + delimited()).index) == [3, 4, 5, 6, 8, 9]


def test_rows_that_are_passed_over_are_noted(read, caplog):
    caplog.set_level("INFO")
    read("Title\nid,text\n1,a\n\n2,b\n")
    assert "1 row(s) above the header" in caplog.text
    assert "line 4: passed over 1 empty row" in caplog.text


@pytest.mark.parametrize(
    "posts",
    [
        ['"it opens here', "a plain one", 'and closes here"'],
        ['"never closed', "a plain one"],
        ['"No" he said', 'a 5" disk'],
        ['"a whole quotation"', "a plain one"],
        ['"kept ""doubled"" quotes"', '"No" he said', 'a 5" disk'],
    ],
)
def test_quotes_in_raw_tsv_are_text_and_merge_no_rows(read, posts):
    content = "id\ttweet\n" + "".join(f"{at}\t{post}\n" for at, post in enumerate(posts))
    assert list(read(content, "a.tsv")["tweet"]) == posts


def test_a_short_row_between_stray_quotes_is_reported_and_not_merged(read):
    with pytest.raises(InputError, match="line 3: the row has 2 field"):
        read('id\ttext\tlabel\n1\t"a\tNOT\n2\tb\n3\tc"\tOFF\n', "a.tsv")


def test_a_raw_block_after_quoted_ones_merges_no_rows(read, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 32)
    quoted = '1\t"say ""hi"" now"\n' * 5
    table = read(f'id\ttext\n{quoted}2\t"opens\n3\ta 5" disk\n4\tends"\n', "a.tsv")
    assert list(table["text"]) == ['say "hi" now'] * 5 + ['"opens', 'a 5" disk', 'ends"']


def test_typed_csv_keeps_quotes_that_are_not_csvs(read):
    table = read('id, text\n1, "Hello, you"\n2, plain\n')
    assert list(table["text"]) == ["Hello, you", "plain"]
    assert list(read('id,text\n1,"No" he said\n')["text"]) == ['"No" he said']


def test_a_single_column_keeps_commas_and_blank_posts(read):
    table = read('text\nNice, comment\n""\n\n"two\nlines"\n')
    assert list(table["text"]) == ["Nice, comment", "", "two\nlines"]


def test_plain_lines_are_all_posts(read):
    posts = ["text", "Nice, comment", "", '"quoted', "a\x85b\u2028c\td"]
    assert list(read("\r\n".join(posts), "a.txt")["text"]) == posts


def test_control_characters_in_a_first_post_change_no_encoding_or_line_end(read):
    assert list(read("\0\a a\rb\rc\rd\nnext\n", "a.txt")["text"]) == ["\0\a a\rb\rc\rd", "next"]


def test_a_column_that_is_asked_for_makes_a_text_file_a_table(read):
    assert rows(read("said\nhi\n", "a.txt", names=["Said"])) == [["hi"]]


def test_quotes_that_join_whole_rows_are_noted(read, caplog):
    caplog.set_level("INFO")
    assert len(read('id,text,label\n1,"a,NOT\n2,b",OFF\n')) == 1
    assert "line 2: quotes join several lines" in caplog.text


def test_a_last_line_without_its_end_is_judged_with_the_others(read):
    assert list(read('id\ttext\n1\t"Yes"\n2\t"No" he said', "a.tsv")["text"]) == [
        '"Yes"',
        '"No" he said',
    ]


def test_windows_1252_is_found_after_a_long_ascii_start(read, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 64)
    assert read(("text\n" + "plain\n" * 50 + "café\n").encode("cp1252")).iloc[-1, 0] == "café"


def test_json_keeps_long_ids_and_fills_gaps(read):
    content = '{"id": 1159533701283352577, "text": null}\n{"text": "cut \\ud83d", "tags": [1]}'
    expected = [["1159533701283352577", "", ""], ["", "cut \ufffd", "[1]"]]
    assert rows(read(content, "a.jsonl")) == expected
    assert rows(read('["a", null]', "a.json")) == [["a"], [""]]


def test_parquet_keeps_long_ids_beside_missing_ones(read):
    frame = pd.DataFrame({"id": pd.array([1159533701283352577, None]), "text": [None, "a"]})
    assert rows(read(frame.to_parquet(), "a.parquet")) == [["1159533701283352577", ""], ["", "a"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, content in sheets.items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append(row)
            if row and row[-1] == "padded":
                sheet.cell(sheet.max_row, 2).number_format = "000"
    book.save(out := io.BytesIO())
    return out.getvalue()


def test_a_workbook_gives_its_table_as_it_is_shown(read):
    data = [["May"], [], [None, "ID", "Text"], [None, 7, "padded"], [], [None, 8.0, "=) hi"]]
    table = read(workbook(notes=[["Read me"]], data=data), "a.xlsx")
    assert rows(table) == [["007", "padded"], ["8", "=) hi"]]
    assert list(table.index) == [4, 6]


def test_a_formula_gives_its_result_or_else_its_text(read):
    book = workbook(
        data=[["text", "id"], [ArrayFormula("A2", "=you clot"), 1], ["=B9", 2], ["=B8", 3]]
    )
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for name in old.namelist():
            part = re.sub(rb"><f>B9</f>.*?</c>", b' t="str"><f>B9</f><v>hi</v></c>', old.read(name))
            new.writestr(name, re.sub(rb"><f>B8</f>.*?</c>", b' t="str"><f>B8</f><v/></c>', part))
    assert list(read(out.getvalue(), "a.xlsx")["text"]) == ["=you clot", "hi", ""]


def test_a_zip_of_one_headless_file_is_read(read):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "A0,OFF\nA1,y\n")
    table = read(out.getvalue(), "a.zip", headless=("id", "label"))
    assert table.to_dict("list") == {"id": ["A0", "A1"], "label": ["OFF", "y"]}


BAD = {
    "comma.csv": ("id,text\n1,a\n2,b, c\n", "line 3: the row has 3 field"),
    "broken.tsv": ("id\ttext\n1\ta\nb\n2\tc\n", "line 3: the row has 1 field"),
    "open.csv": ('id,text\n1,a\n2,"cut off', "line 3: a quote is opened"),
    "doubt.tsv": ('text\n"a\nb"\n', "rows are in doubt"),
    "mixed.csv": ("text\ncafé\n".encode() + b"caf\xe9\n", "line 3: the byte 0xe9"),
    "empty.csv": ("", "is empty"),
    "blank.json": ("\n", "is empty"),
    "cut.csv.gz": (gzip.compress(delimited().encode())[:-20], "cut short"),
    "cut.csv.bz2": (bz2.compress(delimited().encode())[:-20], "cut short"),
    "cut.csv.xz": (lzma.compress(delimited().encode())[:-20], "cut short"),
    "cut.csv.zst": (pa.compress(delimited().encode(), "zstd", asbytes=True)[:-20], "cut short"),
    "cut.parquet": (pd.DataFrame(RECORDS).to_parquet()[:-20], "as Parquet"),
    "cut.xlsx": (workbook(data=[HEADER])[:-20], "damaged"),
    "text.xlsx": ("id,text\n", "is not xlsx"),
    "old.xls": (b"\xd0\xcf\x11\xe0\xa1", "Save it as xlsx"),
    "two.xlsx": (workbook(a=[HEADER], b=[HEADER]), "'a' and 'b' both"),
    "binary.csv": (b"\x89PNG\r\n" + bytes(range(256)), "is not text"),
    "bad.jsonl": ('{"text": "a"}\n{"text": \n', "line 2: this is not JSON"),
    "number.json": ('[{"text": "a"}, 5]', "row 2: expected an object"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "endless.csv": (gzip.compress(b"text\n" + b"a" * 17_000_000, 1), "line 2: the row passes"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_its_name_and_the_cause(read, name):
    content, cause = BAD[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(content, name)


def test_a_large_file_comes_in_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 1000)
    (tmp_path / "a.csv").write_text(delimited([HEADER, *ROWS * 100]), "utf-8")
    sizes = [len(chunk) for chunk in iter_table(tmp_path / "a.csv")]
    assert sum(sizes) == 600
    assert max(sizes) < 60


awkward = st.text(st.sampled_from("ab é\"',;\t\n=@\x85\x1f\0"), max_size=8)


@in_one_folder
@given(st.lists(awkward, min_size=1, max_size=12), st.sampled_from(",;"), st.integers(24, 200))
def test_what_a_csv_writer_wrote_comes_back_across_any_blocks(read, posts, separator, size):
    table = [[str(at), post, "NOT"] for at, post in enumerate(posts)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "BLOCK_BYTES", size)
        assert rows(read(delimited([HEADER, *table], delimiter=separator))) == table


@in_one_folder
@given(st.lists(st.text(st.sampled_from('ab ",'), max_size=6), min_size=1, max_size=8))
def test_no_raw_tsv_loses_a_row(read, posts):
    content = "id\ttext\n" + "".join(f"{at}\t{post}\n" for at, post in enumerate(posts))
    assert list(read(content, "a.tsv")["id"]) == [str(at) for at in range(len(posts))]


@in_one_folder
@given(st.binary(max_size=30) | awkward, st.sampled_from(["csv", "tsv", "json", "jsonl", "txt"]))
def test_any_bytes_are_read_or_refused_with_a_message(read, content, ending):
    try:
        table = read(content, f"a.{ending}")
    except InputError as error:
        assert f"a.{ending}" in str(error)
    else:
        assert all(isinstance(cell, str) for row in rows(table) for cell in row)
