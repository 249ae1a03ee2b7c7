import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score

import offenseval
from offenseval import InputError, OffenseClassifier
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.svm.design import Design, fit_groups
from offenseval.training.calibration import Calibration
from offenseval.training.fitting import Fitter, Hyperparameters
from offenseval.training.folding import fold
from offenseval.training.recipe import make_groups, positive_class
from offenseval_features.groups.word_group import WordGroup

TEXT = ["words", "chars"]
QUICK = {"groups": TEXT, "language": "en", "C": 1.0, "balanced": False, "folds": 2}
ODD_POSTS = ["", "zzyzx qwertyish idiots", "y0u m o r o n", "nice day " * 40 + "stupid idiot fool"]


def sample(split, task="A"):
    posts = read_posts(SAMPLE_FOLDER / f"{split}.tsv", task=task)
    return posts["text"].tolist(), posts["label"].to_numpy()


def varied(posts, times):
    """Repeat posts with a number after each, since a model stores nothing of mere repeats."""
    return [f"{post} {number}" for number in range(times) for post in posts]


@pytest.fixture(scope="module")
def tuned():
    return OffenseClassifier(TEXT).fit(*sample("training"))


@pytest.mark.parametrize(("task", "positive"), [("A", 1), ("A", 0), ("C", None)])
def test_the_folded_table_gives_the_unfolded_models_scores(task, positive, tiny_vectors):
    texts, labels = sample("training", task)
    classes, codes = np.unique(labels, return_inverse=True)
    targets = [0, 1, 2] if positive is None else [positive]
    groups = make_groups([*TEXT, "glove", "lexical"], "en", tiny_vectors)
    fit_groups(groups, texts)
    fitter = Fitter(groups, Design.build(groups, texts), codes, targets)
    fit = fitter.fit(Hyperparameters(1.0, False), np.ones(len(codes)), 1e-4)
    new, zeros = sample("development", task)[0] + ODD_POSTS, np.zeros(len(targets))

    def folded_scores(calibration):
        model = fold(groups, fit, calibration, classes, None)
        return model.decision_function(new).reshape(len(new), -1) * (-1 if positive == 0 else 1)

    linear = Calibration(zeros + 1, zeros, zeros, zeros, 1e6, zeros, positive)
    unfolded = sum(group.transform(new) @ fit.coef[name] for name, group in groups.items())
    np.testing.assert_allclose(folded_scores(linear), unfolded + fit.intercept, atol=1e-4)

    # Cross-validation weighs the strongest words and passage as the scoring kernel does.
    peaks = Calibration(zeros + 2, zeros + 0.3, zeros + 0.2, zeros + 1, 0.1, zeros, positive)
    held_out = Fitter(groups, Design.build(groups, new), codes, targets)
    evidence = held_out.evidence(fit, np.arange(len(new)))
    assert (evidence.passage > peaks.handicap).any()
    np.testing.assert_allclose(folded_scores(peaks), peaks.logits(evidence), atol=1e-3)


class Endings(WordGroup):
    """A user's own group, whose features belong to words."""

    def _fit_words(self, tokens):
        pass

    def word_features(self, words):
        rows = [[word.endswith(end) for end in self._columns()] for word in words]
        return np.arange(len(words)), np.array(rows, np.float32).reshape(-1, 2)

    def _columns(self):
        return ["ot", "ay"]


def test_a_users_own_word_group_folds(tmp_path):
    posts, labels = varied(["idiot", "clot", "day", "play"], 3), [1, 1, 0, 0] * 3
    OffenseClassifier([f"{__name__}:Endings"], "en").fit(posts, labels).save(tmp_path / "m")
    model = offenseval.load(tmp_path / "m")
    assert model.scorers == (model.table,)
    assert model.predict(["1d10t", "day"]).tolist() == [1, 0]


def test_the_reported_score_and_the_probabilities_hold_on_new_posts(tuned):
    texts, labels = sample("development")
    assert tuned.score(texts, labels) > 0.82
    assert abs(tuned.score(texts, labels) - tuned.model_.card["scores"]["macro_f1"]) < 0.06
    shares = tuned.predict_proba(texts)
    assert abs(shares[:, 1].mean() - np.mean(labels == "OFF")) < 0.05
    assert log_loss(labels, shares) < 0.4


def test_random_labels_get_no_credit_even_when_posts_repeat():
    texts = sample("training")[0]
    labels = np.random.default_rng(0).integers(2, size=len(texts))
    model = OffenseClassifier(TEXT, "en").fit(
        texts + [t.upper() for t in texts], np.tile(labels, 2)
    )
    assert model.model_.card["scores"]["macro_f1"] < 0.56


def test_it_clones_pickles_and_works_in_scikit_learns_searches(tuned):
    texts, labels = sample("training")
    copy = pickle.loads(pickle.dumps(tuned))
    np.testing.assert_array_equal(copy.predict_proba(texts), tuned.predict_proba(texts))
    assert not hasattr(clone(tuned), "model_")
    quick = OffenseClassifier(**QUICK)
    assert cross_val_score(quick, texts, labels, cv=2, scoring="roc_auc").min() > 0.8
    search = GridSearchCV(quick, {"C": [1e-6, 1.0]}, cv=2, scoring="neg_log_loss")
    assert search.fit(pd.Series(texts), labels).best_params_ == {"C": 1.0}


@pytest.mark.parametrize(
    "groups", [["lexical"], ["words", "emoji"], ["chars", "pos", "dependency", "entities"]]
)
def test_every_recipe_predicts_the_same_after_loading(groups, tmp_path):
    texts, labels = (column[:150] for column in sample("training"))
    model = OffenseClassifier(**QUICK | {"groups": groups}).fit(texts, labels)
    model.save(tmp_path / "m")
    loaded = offenseval.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    explained = loaded.explain(texts[0])
    assert explained.score == pytest.approx(loaded.decision_function(texts[:1])[0])
    assert explained.score == pytest.approx(explained.bias + sum(s.share for s in explained.shares))


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("abusive", "normal"), (1, 2, 5)])
def test_labels_come_back_as_they_were_given(labels, tmp_path):
    words = ["alpha", "bravo", "delta"][: len(labels)]
    OffenseClassifier(TEXT, "en").fit(varied(words, 6), labels * 6).save(tmp_path / "m")
    predicted = offenseval.load(tmp_path / "m").predict(words).tolist()
    assert [(label, type(label)) for label in predicted] == [(v, type(v)) for v in labels]


def test_there_is_no_score_if_one_of_two_classes_has_a_single_post():
    model = OffenseClassifier(TEXT, "en").fit(
        [*varied(["good day"], 50), "you idiot"], ["NOT"] * 50 + ["OFF"]
    )
    assert "macro_f1" not in model.model_.card["scores"]


def test_every_row_and_class_is_scored_although_some_classes_have_one_post():
    posts = [*varied(["you idiot", "good day"], 20), "an idiot", "a day"]
    model = OffenseClassifier(**QUICK).fit(posts, ["OFF", "NOT"] * 20 + ["OF", "NO"]).model_
    assert model.card["scores"]["held_out"] == 42
    assert [row["label"] for row in model.card["scores"]["classes"]] == ["NO", "NOT", "OF", "OFF"]


def test_only_the_proportions_of_the_weights_count():
    texts, labels = sample("training")
    weights = np.random.default_rng(0).uniform(1, 2, len(texts))
    large, small = (
        OffenseClassifier(**QUICK).fit(texts, labels, each).predict_proba(texts)
        for each in (weights, weights / weights.sum())
    )
    np.testing.assert_allclose(large, small, atol=1e-3)


def test_a_failed_refit_leaves_the_estimator_as_it_was():
    model = OffenseClassifier(**QUICK).fit(X=varied(["alpha", "bravo"], 4), y=["a", "b"] * 4)
    with pytest.raises(InputError, match="nothing to learn"):
        model.fit(["delta", "echo"] * 4, ["x", "y"] * 4)
    assert model.classes_.tolist() == model.predict(["alpha", "bravo"]).tolist() == ["a", "b"]


def test_several_columns_give_a_head_each_and_a_blank_is_not_rated():
    posts = varied(["alpha red", "bravo red", "alpha blue", "bravo blue"], 6)
    table = pd.DataFrame({"first": [1, 0, 1, 0] * 6, "colour": ["r", "r", "b", "b"] * 6})
    table.loc[[0, 4, 8, 12], "first"] = None
    table.loc[[1, 2], "colour"] = ""
    model = OffenseClassifier(**QUICK).fit(posts, table)
    assert model.predict(["alpha red", "bravo blue"]).tolist() == [[1, "r"], [0, "b"]]
    assert [head.card["scores"]["posts"] for head in model.model_.heads] == [20, 22]
    assert [shares.shape for shares in model.predict_proba(posts)] == [(24, 2)] * 2
    assert model.score(posts, table) == 1
    assert model.explain("red", "colour").label == "r"


def test_confidences_are_cut_at_the_threshold():
    model = OffenseClassifier(**QUICK, threshold=0.4).fit(
        varied(["alpha", "bravo"], 4), [0.4, 0.39] * 4
    )
    assert model.predict(["alpha", "bravo"]).tolist() == [1, 0]
    scores = cross_val_score(model, varied(["alpha", "bravo"], 8), [0.4, 0.39] * 8, cv=2)
    assert scores.tolist() == [1, 1]


def test_another_script_is_kept_and_needs_no_english_vectors():
    rude, kind = (
        ["ты полный дурак", "какой же дурак"],
        ["ты мой друг сегодня", "какой хороший друг"],
    )
    model = OffenseClassifier().fit(varied(rude + kind, 3), ["OFF", "OFF", "NOT", "NOT"] * 3)
    assert model.model_.card["recipe"]["groups"] == TEXT
    assert model.predict(["ДУРАК", "друг"]).tolist() == ["OFF", "NOT"]


@pytest.mark.parametrize(
    ("labels", "counts", "positive"),
    [(["abusive", "normal"], [9, 1], 0), (["TIN", "UNT"], [1, 9], 1), (["cat", "dog"], [1, 9], 0)],
)
def test_the_positive_label_is_known_by_its_name_or_else_is_the_rarer(labels, counts, positive):
    assert positive_class(labels, counts, None) == positive
    assert positive_class(labels, counts, labels[1 - positive].upper()) == 1 - positive


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("one post", ["a"], "one string"),
        (["a", "b"], ["x"], "one label for each"),
        (["a", "b"], ["x", "x"], "2 to 100 classes"),
        (["a", "b"], ["x", None], "no label"),
        (["a", "b"], [0.2, 0.7], "threshold"),
    ],
)
def test_a_mistake_is_named(texts, labels, message):
    with pytest.raises(InputError, match=message):
        OffenseClassifier(**QUICK).fit(texts, labels)


def test_a_transformer_that_cannot_be_stored_is_refused_before_training():
    plain = OffenseClassifier(["sklearn.feature_extraction.text:CountVectorizer"], "en")
    with pytest.raises(InputError, match="FeatureGroup"):
        plain.fit(["alpha", "bravo"], [0, 1])
