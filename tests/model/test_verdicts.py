import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offenseval
from offenseval import predict


@pytest.mark.parametrize(
    ("post", "starred"),
    [
        ("Thanks, you absolute m0r0n!", "Thanks, you absolute *****!"),
        ("what  an i d i o t 🙂", "what  an * * * * * 🙂"),
        ("the fucking bus is late, shit", "the ******* bus is late, ****"),
        ("We drove from Scunthorpe to Sussex", "We drove from Scunthorpe to Sussex"),
        (None, ""),
    ],
)
def test_masking_stars_the_offending_words_and_leaves_the_rest(post, starred):
    assert offenseval.mask(["you idiot", post])[1] == starred


@given(st.lists(st.lists(st.text(max_size=5) | st.just(" fuck ")).map("".join), max_size=4))
def test_masking_changes_nothing_but_to_a_star(posts):
    for post, starred in zip(posts, offenseval.mask(posts), strict=True):
        assert all(new in (old, "*") for old, new in zip(post, starred, strict=True))
        assert [starred] == offenseval.mask([post])


def test_masking_follows_the_word_lists():
    model = offenseval.load().adjusted(allow=["shit"], deny=["zorblat"])
    assert offenseval.mask(["shit, a fucking z0rblat"], model) == ["shit, a ******* *******"]


def test_masking_refuses_a_model_of_three_classes():
    with pytest.raises(offenseval.InputError, match="two classes"):
        offenseval.mask(["a post"], offenseval.load(task="C"))


def test_analyze_gives_plain_values_that_agree_with_classify_and_the_command():
    posts = ["have a nice day", "you absolute m0r0n", ""]
    found = offenseval.analyze(posts)
    assert json.loads(json.dumps(found)) == found
    assert [tuple(post.values())[:4] for post in found] == offenseval.classify(posts)
    rows = predict.run(posts, attributes=True, mask=True)
    assert rows["masked"].tolist() == offenseval.mask(posts)
    pd.testing.assert_frame_equal(rows.drop(columns=["id", "masked"]), pd.DataFrame(found))
