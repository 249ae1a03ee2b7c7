import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from offenseval.data.discretise import PAPER_FILTERS, Filter, read_filter
from offenseval.study.features import FitPlan
from offenseval.study.options import StudyOptions
from offenseval.study.sweep import best_range, distinct_plans, plan_sweep, steps
from offenseval.study.thresholds import Sweep
from offenseval_features.exceptions import InputError
from offenseval_features.workers import using

GROUPS = ("word2vec", "lexical", "pos", "dependency", "entities")


def test_the_sweep_runs_from_025_to_060_in_exact_hundredths():
    assert [t.threshold for t in plan_sweep("A", "average")] == [n / 100 for n in range(25, 61)]
    with pytest.raises(InputError, match="upwards"):
        steps((0.6, 0.2))


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([1, 2, 1], (1, 1, 1)), ([3, 3, 3, 3, 3], (0, 2, 4)), ([3, 1, 3, 3, 3], (2, 3, 4))],
)
def test_a_tie_is_a_range_and_its_middle_is_taken(scores, expected):
    assert best_range(scores) == expected


def test_thresholds_in_a_filters_gap_share_one_fit_and_one_class_gets_none():
    posts = pd.DataFrame({"average": [0.255, 0.3, 0.5, 0.9], "std": 0.1})
    same = distinct_plans(posts, "A", plan_sweep("A", "filter"))
    assert sorted({plan.threshold for plan in same.values()}) == [0.26, 0.31]
    assert FitPlan(threshold=0.25, filter=PAPER_FILTERS["A"]) not in same


def test_a_filter_is_read_from_its_bounds_or_the_papers():
    assert read_filter("0.1, 0.9,0.2", "A") == Filter(0.1, 0.9, 0.2)
    assert read_filter("paper", "B") == Filter(0.25, 0.4, 0.27)


def swept(task, paper=False):
    options = StudyOptions(paper=paper)
    sweep = Sweep(options, task, ["average", "filter"])
    sweep.run(GROUPS)
    return sweep


@pytest.mark.parametrize(("task", "paper"), [("A", False), ("B", True)])
def test_a_sweep_reaches_linear_svcs_objective_and_predictions(task, paper):
    sweep = swept(task, paper)
    posts, held_out = sweep.training.posts, sweep.validations["development"].posts
    matrix, scored = sweep.features.design.matrix(), sweep.features.blocks(held_out["text"])
    positive, negative = {"A": ("OFF", "NOT"), "B": ("UNT", "TIN")}[task]
    rows = sweep.rows.set_index(["strategy", "threshold"])
    bounds = PAPER_FILTERS[task]
    clear = ~posts["average"].between(bounds.low, bounds.high, "neither")
    for strategy, threshold in [("average", 0.42), ("average", 0.6), ("filter", 0.3)]:
        kept = (clear & (posts["std"] < bounds.max_std) | (strategy == "average")).to_numpy()
        labels = np.where(posts["average"] >= threshold, positive, negative)[kept]
        reference = LinearSVC(dual=False, tol=1e-7).fit(matrix[kept], labels)
        fit = sweep.fits[FitPlan(None, threshold, bounds if strategy == "filter" else None)]

        def objective(weights, intercept, kept=kept, labels=labels):
            signs = np.where(labels == positive, 1, -1)
            slack = np.maximum(0, 1 - signs * (matrix[kept] @ weights + intercept))
            return (weights @ weights + intercept**2) / 2 + slack @ slack

        ours = objective(np.vstack(list(fit.coef.values()))[:, 0], fit.intercept[0])
        assert ours <= objective(reference.coef_[0], reference.intercept_[0]) * (1 + 1e-4)
        predicted = reference.predict(scored.matrix())
        assert (fit.predict(scored) == predicted).mean() >= 0.995
        row = rows.loc[strategy, threshold]
        assert row["macro_f1"] == pytest.approx(
            f1_score(held_out["label"], predicted, average="macro")
        )
        assert row["posts"] == kept.sum()


def test_the_result_does_not_depend_on_the_number_of_cores():
    with using(jobs=1):
        alone = swept("B").rows
    with using(jobs=2):
        pd.testing.assert_frame_equal(swept("B").rows, alone)
