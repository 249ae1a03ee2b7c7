"""Files as other programs export them, and those that hold no posts."""

import io
import json
import tarfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from offenseval.data.formats import parquet
from offenseval.data.posts import read_posts
from offenseval_features.exceptions import InputError

POST = "you are a clot"
STUDIO = [{"id": 7, "data": {"text": POST}, "annotations": [{"result": [{"choices": ["OFF"]}]}]}]
NESTED = {
    "tweets.js": "window.YTD.tweets.part0 = "
    + json.dumps([{"tweet": {"id": "7", "full_text": POST, "entities": {"urls": []}}}], indent=2),
    "matrix.json": {"room": "a", "messages": [{"id": 7, "content": {"body": POST, "type": "m"}}]},
    "telegram.json": {
        "id": 1,
        "messages": [{"id": 7, "text": ["you are ", {"type": "bold", "text": "a clot"}]}],
    },
    "studio.json": STUDIO,
    "studio.parquet": pd.DataFrame(STUDIO).to_parquet(),
    "reddit.json": {"kind": "Listing", "data": {"children": [{"data": {"id": 7, "body": POST}}]}},
    "youtube.json": {
        "pageInfo": {"totalResults": 1},
        "items": [{"id": 7, "snippet": {"topLevelComment": {"snippet": {"textOriginal": POST}}}}],
    },
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **options):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_posts(tmp_path / name, **options).to_dict("list")

    return read


@pytest.mark.parametrize("name", NESTED)
def test_a_nested_export_gives_its_posts_and_ids(read, name):
    assert read(NESTED[name], name) == {"id": ["7"], "text": [POST]}


@pytest.mark.parametrize("name", ["studio.json", "studio.parquet"])
def test_dotted_names_reach_into_objects_and_lists(read, name):
    label = "annotations.0.result.0.choices.0"
    found = read(NESTED[name], name, text_column="data.text", label_column=label, keep=["data"])
    assert found == {
        "id": ["7"],
        "text": [POST],
        "label": ["OFF"],
        "data": [f'{{"text": "{POST}"}}'],
    }


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        ([{"text": "a"}, {"text": {"en": "b"}}], "a.json", {}, "row 2: column 'text' holds a JSON"),
        (
            '{"text": "a"}\n{"text": ["b", "c"]}',
            "a.jsonl",
            {},
            "line 2: column 'text' holds a JSON",
        ),
        (STUDIO, "a.json", {"text_column": "data"}, "--text-column data."),
        (pd.DataFrame({"text": [[1]]}).to_parquet(), "a.parquet", {}, "holds a JSON"),
        ("id,content\n1,{'body': 'a'}\n", "a.csv", {}, "'content' holds JSON"),
        ([{"post": {"body": "a"}, "comment": {"content": "b"}}], "a.json", {}, "may each hold"),
        ("id,title,comments,selftext\n1,a,12,b\n2,c,1.2K,\n", "a.csv", {}, "'comments' holds num"),
        ("post,said\nhttps://example.org/1,a\n", "a.csv", {}, "'post' holds links"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_column_that_holds_no_posts_is_refused(read, content, name, options, message):
    with pytest.raises(InputError, match=message):
        read(content, name, **options)


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("post,body\n12,a\n13,b\n", ["a", "b"]),
        ("message,comment\na,\nb,unsure\nc,\n", ["a", "b", "c"]),
        ("id,text\n1,42\n", ["42"]),
        ('id,comment\n1,[]\n2,"[deleted]"\n', ["[]", "[deleted]"]),
    ],
)
def test_the_posts_come_from_the_column_that_holds_some(read, content, texts):
    assert read(content)["text"] == texts


def test_the_ids_come_from_the_column_that_does_not_repeat(read):
    assert read("post_id,comment_id,text\np,c1,a\np,c2,b\n")["id"] == ["c1", "c2"]
    assert read("post_id,message_id,text\np1,m,a\np2,m,b\n")["id"] == ["p1", "p2"]


def test_a_float_id_keeps_its_digits_or_is_refused(read):
    def table(*ids):
        return pd.DataFrame({"id": ids, "text": "a"}).to_parquet()

    assert read(table(123456789012.0, None), "a.parquet")["id"] == ["123456789012", ""]
    assert read([{"id": 123456789012.0, "text": "a"}], "a.json")["id"] == ["123456789012"]
    with pytest.raises(InputError, match="lost digits"):
        read(table(1159533701283352577.0), "a.parquet", labels="ignored")


def test_parquet_gives_each_row_once_across_batches(read, monkeypatch):
    monkeypatch.setattr(parquet, "BLOCK_BYTES", 1)
    posts = [f"post {number}" for number in range(100)]
    table = pa.table({"data": [{"text": post} for post in posts], "unused": range(100)})
    pq.write_table(table, out := io.BytesIO(), row_group_size=7)
    assert read(out.getvalue(), "a.parquet")["text"] == posts


def tarred():
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return out.getvalue()


OTHER_FORMATS = {
    "a.pdf": ("%PDF-1.4\n1 0 obj\n", "is a PDF"),
    "pdf.txt": ("%PDF-1.4\n1 0 obj\n", "is a PDF"),
    "a.tar.gz": (tarred(), "is a tar archive"),
    "a.xls": ("<html>\n<table><tr><td>text</td></tr></table>", "is HTML"),
    "wide.xls": ("\n<TABLE border=1>\n<tr>".encode("utf-16"), "is HTML"),
    "page": ("<!DOCTYPE html>\n<p>a", "is HTML"),
    "a.js": ("var posts = [\n'a'];\n", "holds no table"),
    "a.rtf": ("{\\rtf1\\ansi a}", "rich text"),
}


@pytest.mark.parametrize("name", OTHER_FORMATS)
def test_other_formats_are_not_scored_line_by_line(read, name):
    with pytest.raises(InputError, match=OTHER_FORMATS[name][1]):
        read(OTHER_FORMATS[name][0], name)


@pytest.mark.parametrize("name", ["a.txt", "a.en", "a"])
def test_plain_lines_may_have_any_ending_that_names_no_format(read, name):
    assert read("<3 you\n{hi}\n", name)["text"] == ["<3 you", "{hi}"]
