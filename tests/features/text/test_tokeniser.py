import pickle
import subprocess
import sys
import unicodedata
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenseval_features.disguise import KINDS, PHRASE_KINDS
from offenseval_features.exceptions import InputError
from offenseval_features.text.scan import END, START
from offenseval_features.text.tokeniser import Tokeniser
from offenseval_features.text.words import comparison_keys, split_words

CORPUS = (
    [
        "you are a stupid idiot and a loser",
        "shut up and have a lovely morning",
        "the pen is on the table as i said",
        "who is he and what a shot",
        "shit happens",
    ]
    * 200
    + ["s*it"] * 5
    + ["what a shot"] * 100
)
TRICKY = st.text("ab iu*@#!$1'.:/&;_-(ßﬃİ\u200b\u0301\n😀字Aw\U000e0041\U00020000", max_size=60)
POSTS = st.lists(TRICKY | st.text(max_size=40), max_size=5)


def plain_words(text, language="en"):
    return split_words([text], language)[0]


@pytest.fixture(scope="module")
def tokeniser():
    return Tokeniser.learn(CORPUS)


def read(tokeniser, text):
    return " ".join(tokeniser.read([text]).lists()[0])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("@Some_one, see HTTPS://x.example/a?b=1 now", "@user see url now"),
        ("www.example.org bit.ly/3x example.com!", "url url url"),
        ("done.Next one... 3.50/kg", "done next one 3 50 kg"),
        ("cats &amp; dogs &#8230; R&D", "cats dogs r d"),
        ("Don’t #ShoutAt *me*!", "don 't shoutat me"),
        ("𝖋𝖎𝖓𝖊 ｆｉｎｅ ﬁne fíne f\u200bine ⓕⓘⓝⓔ ꜰɪɴᴇ", "fine " * 6 + "fine"),
        ("ok👍🏽👍", "ok 👍 👍"),
        ("f**k a55 $hit", "f**k a55 $hit"),
        ("привет 你好 नमस्ते", "привет 你 好 नमस्ते"),
    ],
)
def test_words_are_cut_and_normalised(text, words):
    assert " ".join(plain_words(text)) == words


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("tr", "ISPARTA İZMİR", "ısparta izmir"),
        ("el", "ΜΑΛΆΚΑΣ", "μαλακας"),
        ("ar", "أَحْمَد مدرسـة على", "احمد مدرسه علي"),
        ("da", "Blå", unicodedata.normalize("NFD", "blå")),
    ],
)
def test_a_language_reads_its_spellings_alike(language, one, other):
    assert plain_words(one, language) == plain_words(other, language)


def test_a_language_keeps_apart_what_it_spells_apart():
    assert plain_words("sık", "tr") != plain_words("sik", "tr")
    assert plain_words("får", "da") != plain_words("far", "da")
    with pytest.raises(InputError, match="two-letter"):
        plain_words("x", "turkish")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in PHRASE_KINDS])
@pytest.mark.parametrize("word", ["stupid", "morning"])
def test_each_disguise_is_undone_in_rude_and_harmless_words(tokeniser, kind, word):
    rng = Random(0)
    for _ in range(10):
        assert read(tokeniser, f"the {KINDS[kind](word, rng)} table") == f"the {word} table"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#youareaSTUPID1d10t", "you are a stupid idiot"),
        ("he is a l-o-s-e-r", "he is a loser"),
        ("s**t", "shit"),
        ("the pen is on the table", "the pen is on the table"),
        ("1055 at 45s", "1055 at 45s"),
        ("@a @and @c @d idiot @re", "@user @user idiot are"),
    ],
)
def test_the_likelier_reading_wins(tokeniser, text, words):
    assert read(tokeniser, text) == words


def test_spans_point_into_the_original_text(tokeniser):
    text = "😀 shutup, i d i o t!"
    spans = tokeniser.read_batch([text]).tokens[:, [START, END]].tolist()
    assert [text[start:end] for start, end in spans] == ["😀", "shut", "up", "i d i o t"]


@given(POSTS)
def test_a_post_is_read_alike_alone_and_among_others(tokeniser, posts):
    assert tokeniser.read(posts).lists() == [tokeniser.read([post]).lists()[0] for post in posts]


@given(POSTS)
def test_python_and_machine_code_agree(tokeniser, both_ways, posts):
    """Python checks every index, so this also shows that the machine code stays in bounds."""

    def tokens():
        batch = tokeniser.read_batch(posts)
        return batch.tokens[:, :6].tolist(), tokeniser.words_of(batch)

    interpreted, compiled = both_ways(tokens)
    assert interpreted == compiled


@given(TRICKY)
def test_spans_are_in_order_and_inside_the_post(tokeniser, post):
    spans = tokeniser.read_batch([post]).tokens[:, [START, END]]
    assert np.all(np.diff([0, *spans[:, 0], len(post)]) >= 0)
    assert np.all(spans[:, 1] <= len(post))


@given(st.text(st.characters(categories=["L", "Zs"], max_codepoint=0x52F), max_size=30))
def test_composed_and_decomposed_text_is_read_alike(text):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    assert plain_words(forms[0], "und") == plain_words(forms[1], "und")


def test_a_copy_reads_the_same(tokeniser):
    for copy in (Tokeniser.restore(tokeniser.export()), pickle.loads(pickle.dumps(tokeniser))):
        assert read(copy, "ÝOU s**t l0ser") == "you shit loser"


def test_repeats_are_found_whatever_their_case_punctuation_and_handles():
    keys = comparison_keys(["Hi there!", "@jo hi, THERE https://x.example", "there hi", "@USER"])
    assert keys[0] == keys[1] != keys[2]
    assert keys[3] == 0


def test_a_few_posts_need_neither_scikit_learn_nor_numba():
    code = (
        "import sys; from offenseval_features.text.words import split_words; split_words(['a']);"
        "assert not {'sklearn', 'numba', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
