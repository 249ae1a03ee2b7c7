import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import f1_score, precision_recall_fscore_support

from offenseval.folds import make_folds
from offenseval.neural.comparison import Comparison
from offenseval.neural.cross_validation import FoldResult
from offenseval_features.exceptions import InputError

GOLD = np.array(["a"] * 100 + ["b"] * 60 + ["c"] * 40)
POSTS = pd.DataFrame({"id": range(200), "text": [f"post {n}" for n in range(200)], "label": GOLD})


def noisy(share, seed):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(200) < share, rng.permutation(GOLD), GOLD)


ANSWERS = {"weak": noisy(0.6, 0), "strong": noisy(0.2, 1)}


def compared(folds):
    results = [
        FoldResult(
            method,
            fold,
            answers[fold.test],
            np.zeros((len(fold.test), 3)),
            np.zeros((0, 4)),
            1.0,
            0.0,
        )
        for fold in folds
        for method, answers in ANSWERS.items()
    ]
    return Comparison(POSTS, results)


def test_figures_are_means_over_folds_of_scikit_learns():
    folds = make_folds(POSTS, 4, None, False, seed=0)
    comparison = compared(folds)
    figures = {
        method: np.array(
            [precision_recall_fscore_support(GOLD[f.test], answers[f.test])[:3] for f in folds]
        )
        for method, answers in ANSWERS.items()
    }
    row = comparison.scores().iloc[1]
    macro = figures["strong"].mean(axis=(0, 2))
    assert row[["precision", "recall", "macro_f1"]].tolist() == pytest.approx(macro)
    assert row["low"] < row["macro_f1"] < row["high"]
    classes = comparison.classes().query("method == 'weak'")[["precision", "recall", "f1"]]
    np.testing.assert_allclose(classes.T, figures["weak"].mean(axis=0))
    expected = ttest_rel(*(figures[method][:, 2].mean(axis=1) for method in ("strong", "weak")))
    [test] = comparison.tests().to_dict("records")
    assert (test["method"], test["base"], test["pairs"]) == ("strong", "weak", 4)
    assert (test["t"], test["p"]) == pytest.approx(tuple(expected))


def test_a_split_is_scored_whole_and_tested_over_ten_parts():
    [fold] = make_folds(POSTS, 10, 0.6, False, seed=0)
    assert np.unique(GOLD[fold.train], return_counts=True)[1].tolist() == [60, 36, 24]
    comparison = compared([fold])
    expected = f1_score(GOLD[fold.test], ANSWERS["weak"][fold.test], average="macro")
    assert comparison.scores()["macro_f1"][0] == pytest.approx(expected)
    assert comparison.tests()["pairs"].tolist() == [10]


def test_corrections_list_the_posts_put_right_and_those_put_wrong():
    table = compared(make_folds(POSTS, 4, None, False, seed=0)).corrections("weak", "strong")
    weak, strong = (answers == GOLD for answers in ANSWERS.values())
    assert table.groupby("change")["id"].agg(list).to_dict() == {
        "corrected": np.flatnonzero(strong & ~weak).tolist(),
        "broken": np.flatnonzero(weak & ~strong).tolist(),
    }


@pytest.mark.parametrize("scatter", [False, True])
def test_each_post_is_tested_once_and_its_repeats_with_it_unless_scattered(scatter):
    repeats = POSTS.assign(text="@jo " + POSTS["text"].str.upper() + "!")
    folds = make_folds(pd.concat([POSTS, repeats], ignore_index=True), 5, None, scatter, seed=0)
    assert sorted(row for fold in folds for row in fold.test) == list(range(400))
    assert any(set(fold.train % 200) & set(fold.test % 200) for fold in folds) == scatter


def test_too_few_posts_of_a_label_are_refused():
    with pytest.raises(InputError, match="'c' has 40 distinct posts, and 50 folds need 50"):
        make_folds(POSTS, 50, None, False, seed=0)
    with pytest.raises(InputError, match="Every post has the label 'a'"):
        make_folds(POSTS.head(50), 2, None, False, seed=0)
