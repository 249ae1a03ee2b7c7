import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, f1_score, precision_recall_fscore_support

from offenseval import metrics


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("bcd")), min_size=2))
@pytest.mark.filterwarnings("ignore:A single label")
def test_figures_are_scikit_learns(pairs):
    gold, predicted = map(list, zip(*pairs, strict=True))
    expected = precision_recall_fscore_support(gold, predicted, zero_division=0)
    figures = metrics.per_class(gold, predicted)[["precision", "recall", "f1", "count"]]
    assert np.allclose(figures.T, expected)
    assert metrics.macro_f1(gold, predicted) == pytest.approx(expected[2].mean())
    assert (
        metrics.confusion(gold, predicted).to_numpy() == confusion_matrix(gold, predicted)
    ).all()


def test_intervals_are_those_of_resampling_the_posts():
    rng = np.random.default_rng(0)
    gold = rng.random(300) < 0.3
    base = gold ^ (rng.random(300) < 0.2)
    better = np.where(rng.random(300) < 0.3, gold, base)
    draws = rng.integers(300, size=(400, 300))
    scores = np.array(
        [[f1_score(gold[d], side[d], average="macro") for side in (better, base)] for d in draws]
    )
    for estimate, expected in (
        (metrics.interval(gold, better), scores[:, 0]),
        (metrics.paired_difference(gold, better, base), scores[:, 0] - scores[:, 1]),
    ):
        bounds = np.quantile(expected, [0.025, 0.975])
        assert [estimate.low, estimate.high] == pytest.approx(bounds, abs=0.01)


def test_a_system_never_differs_from_itself():
    guess = list("abbab")
    assert metrics.paired_difference(list("aabbb"), guess, guess) == metrics.Estimate(0, 0, 0)


def test_a_resample_that_lacks_a_rare_class_does_not_score_as_if_there_were_none():
    found = metrics.interval(["OFF"] * 3 + ["NOT"] * 500, ["NOT"] * 503)
    assert found.high == pytest.approx(0.5, abs=0.001)
