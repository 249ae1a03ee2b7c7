import json
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offenseval
from offenseval import InputError
from offenseval_features.text.posts import MAX_POST_LENGTH

RUDE, KIND = "you are a stupid idiot", "thanks for the lovely dinner"
POSTS = st.lists(
    st.sampled_from(["you", "idiot", "f u c k", "nice", "zzyzx", "@jo", "😀", "a55"])
    | st.text(max_size=6),
    max_size=30,
).map(" ".join)


@pytest.fixture(scope="module")
def model():
    return offenseval.load()


def chunked(posts):
    return pa.chunked_array([pa.array([post], pa.string(), from_pandas=True) for post in posts])


@pytest.mark.parametrize(
    "container", [list, tuple, iter, pd.Series, lambda v: np.array(v, object), chunked]
)
def test_any_column_of_posts_is_taken_and_missing_ones_are_blank(model, container):
    found = model.predict_proba(container([RUDE, None, float("nan"), pd.NA]))
    np.testing.assert_array_equal(found, model.predict_proba([RUDE, "", "", ""]))


def test_no_posts_give_no_rows(model):
    assert model.predict([]).shape == (0,)
    assert model.predict_proba(iter([])).shape == (0, 2)
    assert offenseval.classify([]) == []


def test_a_bare_string_and_an_overlong_post_are_refused(model):
    with pytest.raises(InputError, match="list"):
        model.predict(RUDE)
    with pytest.raises(InputError, match="limit"):
        model.predict(["a" * (MAX_POST_LENGTH + 1)])


@given(POSTS, st.sampled_from("ABC"))
def test_the_shares_and_the_bias_add_up_to_the_score(post, task):
    model = offenseval.load(task=task)
    found = model.explain(post)
    assert found.bias + sum(share.share for share in found.shares) == pytest.approx(found.score)
    assert found.score == pytest.approx(model.decision_function([post]).max())
    assert found.label == model.predict([post])[0]


@given(POSTS)
def test_python_and_machine_code_give_one_explanation(model, both_ways, post):
    interpreted, compiled = (
        [found.score, *(share.share for share in found.shares)]
        for found in both_ways(lambda: model.explain(post))
    )
    assert interpreted == pytest.approx(compiled, abs=1e-9)


def test_the_largest_share_points_at_the_disguised_insult(model):
    text = "😀 Thanks, you ID10T!"
    share = max(model.explain(text).shares, key=lambda share: share.share)
    assert (share.word, text[share.start : share.end]) == ("idiot", "ID10T")


def test_an_explanation_has_a_form_for_json(model):
    found = json.loads(json.dumps(model.explain("you 1d10t").to_dict()))
    assert (found["label"], found["shares"][1]["word"]) == ("OFF", "idiot")


def test_a_threshold_moves_the_label_and_not_the_probability(model):
    share = model.predict_proba([KIND])[0, 1]
    lower, higher = (model.adjusted(threshold=share * factor) for factor in (0.9, 1.1))
    assert (lower.predict([KIND]), higher.predict([KIND])) == (["OFF"], ["NOT"])
    assert lower.predict_proba([KIND])[0, 1] == pytest.approx(share)
    with pytest.raises(InputError, match="two classes"):
        offenseval.load(task="C").adjusted(threshold=0.5)


def test_denied_words_and_phrases_are_found_through_disguises(model):
    strict = model.adjusted(deny=["Zorblat", "green banana"])
    posts = ["a z0rbl4t", "z o r b l a t", "#mygreenbanana", "a gr33n b*nana", "green", "banana"]
    assert model.predict(posts).tolist() == ["NOT"] * 6
    assert strict.predict(posts).tolist() == ["OFF"] * 4 + ["NOT"] * 2
    found = strict.explain(posts[3])
    assert found.bias + sum(share.share for share in found.shares) == pytest.approx(found.score)


def test_an_allowed_word_counts_for_nothing_and_hides_no_other(model):
    posts = ["our b1tch had puppies", "bitch, you stupid idiot"]
    assert model.predict(posts).tolist() == ["OFF", "OFF"]
    assert model.adjusted(allow=["bitch"]).predict(posts).tolist() == ["NOT", "OFF"]
    both = model.adjusted(allow=["banana bread"], deny=["banana"])
    assert both.predict(["banana bread", "banana"]).tolist() == ["NOT", "OFF"]


def test_word_lists_add_up_and_are_saved_with_the_model(model, tmp_path):
    first = model.adjusted(allow=["bitch"], deny=["zorblat"])
    first.adjusted(0.6, allow=["moron"], deny=["quuxle"]).save(tmp_path / "m")
    loaded = offenseval.load(tmp_path / "m")
    posts = ["our b1tch had puppies", "a moron", "a z0rblat", "a quuxl3"]
    assert loaded.predict(posts).tolist() == ["NOT", "NOT", "OFF", "OFF"]
    assert loaded.threshold == pytest.approx(0.6)
    assert loaded.explain(posts[0]).shares[1].word == "bitch"


@pytest.mark.parametrize("entry", ["zorb*", "*zorb", "zorb.*", "zorb%", r"\bzorb", "zorb[sy]"])
def test_a_pattern_in_a_list_is_refused(model, entry):
    with pytest.raises(InputError, match="pattern"):
        model.adjusted(deny=["f*ck", "100% fake", entry])


def _score(posts):
    return offenseval.load().decision_function(posts)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_forks_and_large_batches_give_the_same_scores():
    batches = [[f"{RUDE} {n}x{k}", f"{KIND} " * k] * 2_000 for n in range(2) for k in (1, 9, 30)]
    expected = [np.tile(_score(batch[:2]), 2_000) for batch in batches]
    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_allclose(list(threads.map(_score, batches)), expected)
    with multiprocessing.get_context("fork").Pool(2) as processes:
        np.testing.assert_allclose(processes.map_async(_score, batches).get(60), expected)
