import csv

import pandas as pd
import pytest

from offenseval.data.gold import read_labels, with_gold
from offenseval.data.posts import read_posts
from offenseval.data.tables import read_table

# The counts that each data set's authors give.
POSTS = {
    "olid/olid-training-v1.0.tsv": 13_240,
    "solid/task_a_distant.tsv": 13_000,
    "solid/task_b_distant.tsv": 56_692,
    "solid/task_a_at_0.5.tsv": 27_808,
    "solid/task_c_argmax.tsv": 9_887,
    "unt-dev/ThresholdGold.tsv": 376,
    "unt-dev/ThresholdGold_TaskB.tsv": 350,
    "offenseval2020/ar/offenseval-ar-training-v1.tsv": 7_000,
    "offenseval2020/ar/offenseval-ar-dev-v1.tsv": 1_000,
    "offenseval2020/da/offenseval-da-training-v1.tsv": 2_961,
    "offenseval2020/el/offenseval-greek-training-v1.tsv": 8_743,
    "offenseval2020/tr/offenseval-tr-training-v1.tsv": 31_756,
    "other/waseem_hovy_2016.csv": 16_202,
    "other/davidson_2017.csv": 24_783,
    "other/hatexplain.csv": 18_962,
    "other/jigsaw_wikipedia_sample.csv": 2_000,
    "other/wikipedia_talk_5k.csv": 5_000,
    "unlabelled/tweeteval_tweets.csv.gz": 127_002,
    "unlabelled/civil_comments.csv.gz": 16_100,
    "unlabelled/wikipedia_talk.csv.gz": 10_000,
}
TESTS = [
    ("olid", "testset-levela.tsv", "labels-levela.csv", "A", 860),
    ("olid", "testset-levelb.tsv", "labels-levelb.csv", "B", 240),
    ("olid", "testset-levelc.tsv", "labels-levelc.csv", "C", 213),
    ("offenseval2020/en", "test_a_tweets.tsv", "englishA-goldlabels.csv", "A", 3_887),
    ("offenseval2020/en", "test_b_tweets.tsv", "englishB-goldlabels.csv", "B", 1_422),
    ("offenseval2020/en", "test_c_tweets.tsv", "englishC-goldlabels.csv", "C", 850),
    ("offenseval2020/ar", "test.tsv", "arabic-goldlabels.csv", "A", 2_000),
    ("offenseval2020/da", "test.tsv", "danish-goldlabels.csv", "A", 329),
    ("offenseval2020/el", "test.tsv", "greek-goldlabels.csv", "A", 1_544),
    ("offenseval2020/tr", "test.tsv", "turkish-goldlabels.tsv", "A", 3_528),
]
RAW = ("/ar/", "/da/", "/tr/", "/en/")


@pytest.mark.parametrize(("name", "count"), POSTS.items())
def test_every_row_is_read(real_data, name, count):
    assert len(read_posts(real_data / name)) == count


@pytest.mark.parametrize(("folder", "posts", "gold", "task", "count"), TESTS)
def test_every_test_post_meets_its_gold_label(real_data, folder, posts, gold, task, count):
    labels = read_labels(real_data / folder / gold, task=task)
    assert len(with_gold(read_posts(real_data / folder / posts), labels)) == count


@pytest.mark.parametrize(("task", "count"), [("A", 13_240), ("B", 4_400), ("C", 3_876)])
def test_null_in_olid_means_that_the_task_does_not_apply(real_data, task, count):
    assert len(read_posts(real_data / "olid/olid-training-v1.0.tsv", task=task)) == count


@pytest.mark.parametrize("name", list(POSTS) + [f"{folder}/{posts}" for folder, posts, *_ in TESTS])
def test_texts_are_those_of_pandas_told_the_right_quoting(real_data, tmp_path, name):
    expected = pd.read_csv(
        real_data / name,
        sep="\t" if name.endswith(".tsv") else ",",
        quoting=csv.QUOTE_NONE if any(part in name for part in RAW) else csv.QUOTE_MINIMAL,
        dtype=str,
        na_filter=False,
    )
    renamed = tmp_path / ("posts" + name[name.rindex(".") - 4 * name.endswith(".gz") :])
    renamed.symlink_to(real_data / name)
    rows, expected_rows = read_table(renamed).to_numpy().tolist(), expected.to_numpy().tolist()
    if "da-training" in name:  # its last row is separated by spaces
        assert rows.pop() == expected_rows.pop()[0].split()
    assert rows == expected_rows
