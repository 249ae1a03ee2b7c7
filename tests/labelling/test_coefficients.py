import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from offenseval.labelling.coefficients import measure


def figures(rows):
    frame = pd.DataFrame(rows).rename(columns=str)
    return measure(frame).drop_duplicates("measure").set_index("measure")


def test_fleiss_kappa_matches_the_worked_example_of_ten_subjects_and_fourteen_raters():
    # The example of Wikipedia's article on the measure.
    counts = [
        [0, 0, 0, 0, 14],
        [0, 2, 6, 4, 2],
        [0, 0, 3, 5, 6],
        [0, 3, 9, 2, 0],
        [2, 2, 8, 1, 1],
        [7, 7, 0, 0, 0],
        [3, 2, 6, 3, 0],
        [2, 5, 3, 2, 2],
        [6, 5, 2, 1, 0],
        [0, 2, 2, 3, 7],
    ]
    found = figures([np.repeat(list("abcde"), row) for row in counts])["value"]
    assert found["Fleiss's kappa"] == pytest.approx(0.210, abs=5e-4)
    assert found["observed agreement"] == pytest.approx(0.378, abs=5e-4)


def test_alpha_matches_krippendorffs_worked_example_with_missing_labels():
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rows = [[None if v == "." else v for v in unit] for unit in zip(*observers, strict=True)]
    found = figures(rows)
    assert found["value"]["Krippendorff's alpha"] == pytest.approx(0.743, abs=5e-4)
    assert found["posts"]["Krippendorff's alpha"] == 11
    assert found["posts"]["Fleiss's kappa"] == 8


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abd")), max_size=20))
def test_cohens_kappa_is_scikit_learns(pairs):
    pairs = [("a", "b"), *pairs]
    expected = cohen_kappa_score(*zip(*pairs, strict=True))
    assert figures(pairs)["value"]["Cohen's kappa"] == pytest.approx(expected)


def test_the_interval_is_as_wide_as_the_large_sample_formula_says():
    pairs = [("a", "a"), ("b", "b")] * 400 + [("a", "b"), ("b", "a")] * 100
    kappa = figures(pairs).loc["Cohen's kappa"]
    error = np.sqrt(0.8 * 0.2 / 1000) / (1 - 0.5)
    assert kappa["low"] == pytest.approx(0.6 - 1.96 * error, abs=0.006)
    assert kappa["high"] == pytest.approx(0.6 + 1.96 * error, abs=0.006)


@pytest.mark.filterwarnings("error")
def test_with_one_label_only_kappa_is_undefined_rather_than_perfect():
    found = figures([("a", "a")] * 5)["value"]
    assert found["observed agreement"] == 1
    assert found.drop("observed agreement").isna().all()
