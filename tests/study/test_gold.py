"""`--dev` with `--gold`: an official test file serves as it comes."""

import pandas as pd
import pytest

from offenseval import ablate, errors, threshold
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval_features.exceptions import InputError

JOINED = SAMPLE_FOLDER / "development.tsv"
STUDIES = [
    lambda **files: ablate.run(groups=["words", "emoji"], **files),
    lambda **files: threshold.run("A", groups=["words"], span=(0.4, 0.42), **files),
    lambda **files: errors.run(group="chars", base=["words"], **files),
]


@pytest.fixture(autouse=True)
def posts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posts = read_posts(JOINED, task="A")
    posts[["id", "text"]].to_csv("test.tsv", sep="\t", index=False)
    posts[["id", "label"]][::-1].to_csv("gold.csv", header=False, index=False)
    return posts


@pytest.mark.parametrize("study", STUDIES)
def test_labels_in_another_file_and_order_give_the_same_result(study):
    pd.testing.assert_frame_equal(study(dev="test.tsv", gold="gold.csv"), study(dev=JOINED))


def test_the_label_column_may_be_that_of_the_training_file_alone(posts):
    training = read_posts(SAMPLE_FOLDER / "training.tsv", task="A")
    training[["text"]].assign(verdict=training["label"]).to_csv("own.csv", index=False)
    rows = STUDIES[0](train="own.csv", label_column="verdict", dev="test.tsv", gold="gold.csv")
    assert f"test.tsv ({len(posts)})" in rows.attrs["notes"][0]


def test_a_post_with_no_label_and_labels_with_no_posts_are_refused(posts):
    posts[["id", "label"]][1:].to_csv("short.csv", header=False, index=False)
    with pytest.raises(InputError, match=r"is not in short\.csv"):
        ablate.run(dev="test.tsv", gold="short.csv")
    with pytest.raises(InputError, match="Give --dev too"):
        ablate.run(gold="gold.csv")
