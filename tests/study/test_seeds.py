"""`--seeds N`: the spread is that of N separate runs."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from offenseval import ablate, compare, threshold
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval_features.exceptions import InputError

GROUPS = ["words", "lexical"]


def compared(**options):
    return compare.run("posts.csv", ["svm:words"], split=0.5, **options).tables()["scores"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))
    read_posts(SAMPLE_FOLDER / "development.tsv", task="A")[["text", "label"]].to_csv("posts.csv")


@pytest.mark.parametrize(
    "study",
    [
        lambda **options: ablate.run(groups=GROUPS, sample=200, **options),
        lambda **options: ablate.run(groups=GROUPS, folds=2, **options),
        lambda **options: threshold.run("A", groups=GROUPS, sample=200, threshold=0.4, **options),
        compared,
    ],
)
def test_the_spread_is_that_of_separate_runs_and_the_rest_is_the_first_seeds(study):
    alone = [study(seed=seed) for seed in (5, 6, 7)]
    scores, table = np.array([own["macro_f1"] for own in alone]), study(seed=5, seeds=3)
    pd.testing.assert_frame_equal(table[alone[0].columns], alone[0])
    assert scores.std(axis=0).max() > 0 and set(table["seeds"]) == {3}
    expected = [scores.mean(0), scores.std(0, ddof=1), scores.min(0), scores.max(0)]
    np.testing.assert_allclose(table.filter(like="macro_f1_").T, expected, atol=1e-12)


@pytest.mark.parametrize("command", [ablate, threshold])
def test_the_table_shows_the_spread(command):
    arguments = ["--task=A", "--groups=words,lexical", "--sample=200", "--seeds=2"]
    shown = CliRunner().invoke(command.main, arguments).stdout
    assert "mean ± std" in shown and "seeds 0 to 1" in shown and "nan" not in shown


@pytest.mark.parametrize("study", [ablate.run, threshold.run])
def test_seeds_that_would_change_nothing_are_refused(study):
    with pytest.raises(InputError, match="Add --sample"):
        study(seeds=2)
