import pandas as pd
import pytest

from offenseval.data.discretise import PAPER_FILTERS, Filter, discretise, labels_at
from offenseval_features.exceptions import InputError

POSTS = pd.DataFrame({"average": [0.32, 0.39, 0.4, 0.68, 0.9], "std": [0.1, 0.1, 0.1, 0.1, 0.18]})


def test_an_average_at_the_threshold_is_positive():
    assert list(labels_at(POSTS, "A")) == ["NOT", "NOT", "OFF", "OFF", "OFF"]
    assert list(labels_at(POSTS, "B", 0.1 * 6 + 0.08)) == ["TIN", "TIN", "TIN", "UNT", "UNT"]


def test_the_papers_filter_keeps_its_bounds_and_drops_its_std():
    kept = discretise(POSTS, "A", filter=PAPER_FILTERS["A"])
    assert kept["label"].to_dict() == {0: "NOT", 3: "OFF"}


def test_task_c_takes_the_likeliest_class_and_filters_on_it():
    posts = pd.DataFrame(
        [[0.7, 0.1, 0.2, 0.1, 0.9, 0.9], [0.1, 0.8, 0.1, 0.9, 0.1, 0.9], [0.3, 0.3, 0.4, 0, 0, 0]],
        columns=[f"{kind}_{name}" for kind in ("average", "std") for name in ("IND", "GRP", "OTH")],
    )
    assert list(discretise(posts, "C")["label"]) == ["IND", "GRP", "OTH"]
    assert list(discretise(posts, "C", filter=Filter(0, 0.5, 0.2))["label"]) == ["IND", "GRP"]


def test_gold_labels_stand_unless_a_threshold_is_given():
    posts = POSTS.assign(label=["OFF", "NOT", "NOT", "NOT", "NOT"])
    assert discretise(posts, "A")["label"][0] == "OFF"
    assert discretise(posts, "A", 0.5)["label"][0] == "NOT"


@pytest.mark.parametrize(
    ("posts", "options", "message"),
    [
        (POSTS, {"threshold": 0.95}, "the threshold 0.95 leaves one class, NOT"),
        (POSTS, {"filter": Filter(0.1, 0.95, 0.2)}, "leaves no post"),
        (POSTS[["average"]], {"filter": PAPER_FILTERS["A"]}, "no column std"),
        (pd.DataFrame({"label": ["OFF", "NOT"]}), {"threshold": 0.5}, "no confidences"),
    ],
)
def test_settings_that_cannot_train_a_model_are_refused(posts, options, message):
    with pytest.raises(InputError, match=message):
        discretise(posts, "A", **options)
