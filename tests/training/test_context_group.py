"""The `context` group, and the caution about the posts that it has learnt from."""

import shutil

import numpy as np
import pytest

import offenseval
from offenseval import ablate, compare, errors, submit, threshold
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.model.context import Context
from offenseval.model.dense import LARGEST
from offenseval.study.groups import DefaultGroups
from offenseval.training.context_group import CAUTION
from offenseval_features.groups import make_group

DEVELOPMENT = SAMPLE_FOLDER / "development.tsv"
POSTS = read_posts(DEVELOPMENT, task="A")[["id", "text", "label"]]
GROUPS = ["lexical", "context"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))
    POSTS.to_csv("own.csv", index=False)


def test_its_columns_are_the_layer_below_the_networks_outputs():
    model, posts = offenseval.load(), ["you are an idiot", "an idiot you are not", "good morning"]
    [network] = (scorer for scorer in model.scorers if isinstance(scorer, Context))
    outputs = network.read(model.fast.passes(("label",)).read(posts), np.arange(3)).outputs
    group = make_group("context", scale=False).fit(posts)
    weights = network.weights["outputs"] / 2.0 ** network.shifts[-1]
    np.testing.assert_allclose(LARGEST * group.transform(posts) @ weights, outputs, atol=2)
    assert group.transform([]).shape == (0, len(group.get_feature_names_out()))


def test_a_model_with_it_warns_in_training_and_keeps_its_own_network(caplog, monkeypatch):
    classifier = offenseval.OffenseClassifier(["context"], "en", C=1, balanced=False, folds=2)
    classifier.fit(POSTS["text"], POSTS["label"]).save("own.model")
    assert CAUTION in caplog.text
    monkeypatch.setattr("offenseval.model.english._shipped", lambda _: pytest.fail("shipped"))
    restored = offenseval.load("own.model").predict_proba(POSTS["text"])
    np.testing.assert_allclose(restored, classifier.predict_proba(POSTS["text"]), atol=1e-5)


@pytest.mark.parametrize(
    "study",
    [
        lambda file: ablate.run(groups=GROUPS, dev=file),
        lambda file: threshold.run("A", groups=GROUPS, threshold=0.4, dev=file),
        lambda file: errors.run(group="context", base=["lexical"], dev=file),
        lambda file: submit.run(
            "A", file, "a.zip", groups=GROUPS, train=SAMPLE_FOLDER / "training.tsv"
        ),
    ],
)
def test_a_study_gives_the_caution_unless_it_scores_a_held_out_set(study, caplog):
    study(DEVELOPMENT)
    assert CAUTION not in caplog.text
    study("own.csv")
    assert CAUTION in caplog.text


def test_the_caution_stays_with_the_rows_that_it_is_about():
    rows = ablate.run(groups=GROUPS, train="own.csv", folds=2)
    assert (rows["note"] == CAUTION).tolist() == [False, True, True, False]
    assert CAUTION in rows.attrs["notes"]


def test_compare_gives_the_caution_for_cached_results_too(caplog):
    for _ in range(2):
        caplog.clear()
        compare.run("own.csv", ["svm:context"], split=0.5)
        assert CAUTION in caplog.text


def test_by_default_it_is_not_scored_on_olids_training_file(monkeypatch):
    monkeypatch.setattr(
        "offenseval.study.options.DefaultGroups",
        lambda: DefaultGroups(("words", "chars"), (), ("lexical",), ("emoji", "context")),
    )
    shutil.copy(SAMPLE_FOLDER / "training.tsv", "olid-training-v1.0.tsv")
    rows = ablate.run("C", data=".").set_index("features")
    assert rows["macro_f1"].isna().tolist() == [False, False, False, True, False, False]
    assert "has learnt from these posts" in rows["note"]["words + chars + context"]
