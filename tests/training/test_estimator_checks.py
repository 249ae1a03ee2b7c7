"""scikit-learn's own checks. They pass numbers, so an adapter spells each row as a post."""

import numpy as np
import pytest
from sklearn.utils import estimator_checks

from offenseval import OffenseClassifier

QUICK = {"groups": ["words"], "language": "en", "C": 1.0, "balanced": False, "folds": 2}
WITHOUT_DATA = """
check_estimator_cloneable check_estimator_repr check_estimator_tags_renamed check_valid_tag_types
check_mixin_order check_no_attributes_set_in_init check_parameters_default_constructible
check_do_not_raise_errors_in_init_or_set_params check_get_params_invariance check_set_params
check_estimators_unfitted
"""
WITH_DATA = """
check_fit_score_takes_y check_estimators_overwrite_params check_dont_overwrite_parameters
check_estimators_fit_returns_self check_dict_unchanged check_estimators_pickle
check_pipeline_consistency check_fit_idempotent check_fit_check_is_fitted
check_methods_sample_order_invariance check_methods_subset_invariance
check_classifiers_classes check_classifiers_one_label check_classifiers_regression_target
check_supervised_y_2d check_requires_y_none check_decision_proba_consistency
check_sample_weights_list check_sample_weights_pandas_series check_sample_weights_shape
check_sample_weights_not_overwritten
check_classifiers_multilabel_representation_invariance
check_classifiers_multilabel_output_format_predict
check_classifiers_multilabel_output_format_predict_proba
check_classifiers_multilabel_output_format_decision_function
"""


def as_posts(rows):
    """Give each number a coarse word, and end with a finer one so that posts seldom repeat."""
    if not len(rows) or isinstance(np.asarray(rows).flat[0], str):
        return rows
    rows = np.asarray(rows, float).reshape(len(rows), -1)[:, :4]

    def word(column, value):
        return "abcde"[column] + "".join(chr(97 + ord(c) % 26) + "x" for c in str(int(value)))

    return [" ".join([*map(word, range(4), row), word(4, row.sum() * 999)]) for row in rows]


class OnNumbers(OffenseClassifier):
    def fit(self, X, y, sample_weight=None):
        return super().fit(as_posts(X), y, sample_weight)

    def predict(self, X):
        return super().predict(as_posts(X))

    def predict_proba(self, X):
        return super().predict_proba(as_posts(X))

    def decision_function(self, X):
        return super().decision_function(as_posts(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


@pytest.mark.parametrize("check", (WITHOUT_DATA + WITH_DATA).split())
def test_scikit_learns_check(check):
    estimator = (OffenseClassifier if check in WITHOUT_DATA else OnNumbers)(**QUICK)
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)
