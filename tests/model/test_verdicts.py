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


@pytest.mark.parametrize(
    ("post", "attribute"),
    [
        ("you are a pathetic clown", "insult"),
        ("holy shit, what a sunset", "profanity"),
        ("I will find you and slit your throat", "threat"),
        ("immigrants are vermin", "identity_attack"),
        ("send me your nudes", "sexual"),
        ("go kill yourself", "self_harm"),
    ],
)
def test_each_attribute_finds_its_harm_and_explains_it(post, attribute):
    harmful, harmless = offenseval.analyze([post, "see you on Friday"])
    assert harmless[attribute] < 0.1 < 0.5 < harmful[attribute] <= harmful["probability"]
    why = offenseval.load().explain(post, attribute)
    assert why.probability == pytest.approx(harmful[attribute])
    assert why.bias + sum(share.share for share in why.shares) == pytest.approx(why.score)


def test_severe_puts_threats_and_hate_above_friendly_swearing():
    posts = ["damn, nice shot", "I know where you live and I will hurt you", "jews are a disease"]
    swearing, *harms = (post["severe"] for post in offenseval.analyze(posts))
    assert swearing < 0.2 < 0.5 < min(harms)


def test_a_denied_word_raises_an_attribute_that_is_the_main_head():
    model = offenseval.load(head="threat").adjusted(deny=["teapot"])
    assert model.predict(["a teapot", "a kettle"]).tolist() == ["yes", "no"]
