"""The labelled files in annotations/ and the bundled sample keep their promises."""

from pathlib import Path

import pandas as pd
import pytest

from offenseval.data.gold import read_labels, with_texts
from offenseval.data.overlap import held_out
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.data.tables import read_table

FOLDER = Path(__file__).parents[2] / "annotations"


@pytest.mark.parametrize("task", "ab")
@pytest.mark.parametrize(("name", "size"), [("development", 500), ("blind", 100)])
def test_sets_of_real_posts_hold_ids_and_labels_alone(name, size, task):
    path = FOLDER / f"{name}_{task}.tsv"
    assert list(read_table(path)) == ["id", f"subtask_{task}"]
    ids = read_labels(path, task=task)["id"]
    assert ids.is_unique and ids.str.isdigit().all() and len(ids) >= size


@pytest.mark.parametrize("task", "ab")
def test_development_sets_join_to_solid_and_avoid_the_papers(real_data, task):
    labels = read_labels(FOLDER / f"development_{task}.tsv", task=task)
    posts = with_texts(labels, real_data / "solid" / f"task_{task}_distant.tsv")
    papers = [read_posts(path, labels="ignored") for path in real_data.glob("unt-dev/*.tsv")]
    assert len(posts) == len(labels) and len(papers) == 2
    assert not held_out(posts, papers).any()


def test_the_cases_are_not_in_the_sample():
    cases = read_posts(FOLDER / "cases.tsv", labels="ignored")
    sample = pd.concat(read_posts(path, labels="ignored") for path in SAMPLE_FOLDER.glob("*.tsv"))
    assert cases["text"][held_out(cases, [sample])].tolist() == []
