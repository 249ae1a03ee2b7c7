import numpy as np
import pandas as pd
import pytest

from offenseval.data.formats import stream
from offenseval.data.gold import read_labels, with_gold
from offenseval.data.posts import draw, read_posts
from offenseval_features.exceptions import InputError


@pytest.fixture
def read(tmp_path):
    def read(content, name="posts.csv", reader=read_posts, **options):
        (tmp_path / name).write_text(content, "utf-8")
        return reader(tmp_path / name, **options)

    return read


def test_usual_names_are_found_in_any_case(read):
    posts = read("Class ;Comment Text;Tweet_ID\nham;hi; 007\n")
    assert posts.to_dict("list") == {"id": ["007"], "text": ["hi"], "label": ["ham"]}


def test_unusual_names_can_be_given_below_a_title(read):
    posts = read("May\nsaid,verdict,by\nhi,ok,Ann\n", text_column="SAID", label_column="verdict")
    assert posts.to_dict("list") == {"id": ["1"], "text": ["hi"], "label": ["ok"]}
    assert posts.attrs["numbered"]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["off", " OFF", "Not.", "ＮＯＴ"], ["OFF", "OFF", "NOT", "NOT"]),
        (["spam", "Spam ", "Spam", "none"], ["Spam", "Spam", "Spam", "none"]),
        (["1.0", "1", "0", "null"], ["1", "1", "0", "null"]),
    ],
)
def test_each_class_gets_one_spelling(read, cells, labels):
    assert list(read("text,label\n" + "".join(f"a,{c}\n" for c in cells))["label"]) == labels


def test_unlabelled_rows_are_left_out_with_a_note(read, caplog):
    caplog.set_level("INFO")
    posts = read("text,subtask_a,subtask_b\na,OFF,TIN\nb,NOT,NULL\nc,OFF,\n", task="b")
    assert list(posts["label"]) == ["TIN"]
    assert "left out 2 of 3 rows" in caplog.text


def test_confidences_may_have_decimal_commas_or_per_cents(read):
    posts = read("text;AVG_CONF;CONF_STD\na;0,25;1e-1\nb; 40 %;.5\n", task="A")
    assert posts[["average", "std"]].to_numpy().tolist() == [[0.25, 0.1], [0.4, 0.5]]


def test_solid_c_has_six_confidences(read):
    header = "id\ttext\taverage_ind\taverage_grp\taverage_oth\tstd_ind\tstd_grp\tstd_oth\n"
    post = read(header + "1\ta\t.1\t.2\t.3\t.4\t.5\t.6\n", "c.tsv", task="C").iloc[0]
    assert (post["average_IND"], post["average_OTH"], post["std_GRP"]) == (0.1, 0.3, 0.5)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,label\na,OFF\nb,TIN\n", {"task": "A"}, "line 3: the label 'TIN' belongs to task B"),
        ("text,average\na,0.2\nb,1.2\n", {}, "line 3: average is '1.2'"),
        ("text,average\na,nan\n", {}, "line 2: average is 'nan'"),
        ("text,average,std\na,,\n", {}, "line 2: average is empty"),
        ("id,average,std\n1,0.2,0.1\n", {}, "no text, as SOLID's public release"),
        ("said,verdict\nhi,ok\n", {}, "no column of posts. Its columns are 'said', 'verdict'"),
        ("text,a,b\nhi,1,0\n", {"labels": "required"}, "--label-column"),
        ("text,average\nhi,1\n", {"labels": "required", "task": "C"}, "for task C"),
        ("text,label\n", {"labels": "required"}, "a header and no rows"),
        ("text,label\n,a\n,b\n", {"labels": "required"}, "column 'text' is empty"),
        ("text,text\na,b\n", {}, "2 columns are called 'text'"),
        ("text\nhi\n", {"keep": ["user"]}, "no column 'user'"),
        ("id,text\n1.15953E+18,a\n", {"labels": "ignored"}, "line 2: the id .* has lost digits"),
        ("text\na\n" + "b" * 1_000_001, {}, "line 3: the post has 1,000,001"),
        ("text,label\n" + "".join(f"a,c{n}\n" for n in range(101)), {}, "limit on classes"),
        ("text,label\n" + "".join(f"a,{n}\n" for n in range(101)), {}, "100 different numbers"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_posts_get_the_file_the_line_and_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=f"posts.csv.*{message}"):
        read(content, **options)


def test_a_sample_follows_the_seed_and_not_the_chunks(read, monkeypatch):
    content = "text\n" + "".join(f"post {at}\n" for at in range(300))
    whole = read(content, sample=20, seed=1)
    monkeypatch.setattr(stream, "BLOCK_BYTES", 100)
    assert read(content, sample=20, seed=1).equals(whole)
    assert not read(content, sample=20, seed=2).equals(whole)
    assert len(whole) == 20
    assert whole.index.is_monotonic_increasing
    assert len(read(content, sample=1000)) == 300


def test_a_sample_is_drawn_evenly():
    chunks = (pd.DataFrame({"part": np.full(5_000, part)}) for part in range(10))
    counts = draw(chunks, 5_000)["part"].value_counts()
    assert counts.between(420, 580).all()  # 500 each, within four standard deviations


def test_gold_labels_join_by_id_in_any_order(read):
    gold = read("A1,not\r\nA0,OFF\r\n", "gold.tsv", read_labels, task="A")
    assert list(with_gold(read("id,text\nA0,a\nA1,b\n"), gold)["label"]) == ["OFF", "NOT"]


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ("A0,OFF\n", "posts.csv, line 3: the id 'A1' is not in"),
        ("A0,OFF\nA1,NOT\nA2,NOT\n", "gold.csv, line 3: the id 'A2' is not in"),
        ("A0,OFF\nA0,NOT\n", "gold.csv, line 2: the id 'A0' is there twice"),
    ],
)
def test_ids_that_do_not_pair_off_are_refused(read, gold, message):
    with pytest.raises(InputError, match=message):
        with_gold(read("id,text\nA0,a\nA1,b\n"), read(gold, "gold.csv", read_labels))
