"""Markup, codes, names, handles and typos, read with the shipped model's lexicon."""

import uuid
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offenseval
from offenseval_features.text.scan import END, START
from offenseval_features.text.words import split_words

FRAGMENTS = [
    *"<>[]/&#;:|*~_`=\"' \n§\x03\x1b!-^@.", "<b>", "</b>", "[i]", "[/i]", "<a href=", "&amp;",
    "&#105;", "&c", "||", "**", ":smile:", "id", "iot", "You", "A55", "ﬃ", "\u200b", "http://x.y",
    "Dick", "Van", "xX", "4", "stpd",
]  # fmt: skip
MARKED_UP = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)


@pytest.fixture(scope="module")
def tokeniser():
    return offenseval.load().table.tokeniser


def read(tokeniser, text):
    return " ".join(tokeniser.read([text]).lists()[0])


def typed(tokeniser, text):
    spans = tokeniser.read_batch([text]).tokens[:, [START, END]].tolist()
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize(
    "text",
    [
        "id<span></span>iot",
        "<b>id</b>iot",
        '<font color="red">id</font><font style="color: blue">iot</font>',
        "id<!---->iot",
        "&#105;d&#x69;ot",
        "&amp;#105;di&oacute;t",
        "[b]id[/b]i[color=red]ot[/color]",
        "id**io**t",
        "**id**iot",
        "id~~io~~t",
        "id`io`t",
        "id||io||t",
        "||idiot||",
        ">!id!<iot",
        "§cid§liot",
        "&4id&liot",
        "&#ff0000idiot",
        "id^1iot",
        "\x0304,12id\x02iot\x0f",
        "\x1b[1;31mid\x1b[0miot",
    ],
)
def test_markup_does_not_split_a_word(tokeniser, text):
    assert read(tokeniser, f"an {text} here") == "an idiot here"


@pytest.mark.parametrize(
    "text",
    [
        '<a href="https://example.com">idiot</a>',
        "[url=https://example.com/a]idiot[/url]",
        "[see](https://example.com/a_(b))idiot",
        '<img alt="idiot">',
        'a<b title="idiot">c',
        'a<b class="you idiot">c',
        "<idiot>",
        "<b idiot>",
        "[quote=idiot]",
        "<!-- idiot -->",
        ":you_idiot:",
        "&idiot;",
        "[i]diot",
    ],
)
def test_markup_is_no_place_to_hide_a_word(tokeniser, text):
    assert "idiot" in read(tokeniser, text).split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("**it is** fine", "it is fine"),
        ("f**k this s**t", "fuck this shit"),
        ("<td>pen</td><td>is</td>", "pen is"),
        ("rock&roll, R&D, &mass", "rock roll r d mass"),
        ("[i mean it] if a<b", "i mean it if a b"),
        (":middle_finger: at 10:100:20", "🖕 at 10 100 20"),
        ("don&#39;t", "don 't"),
    ],
)
def test_text_that_looks_like_markup_keeps_its_words(tokeniser, text, words):
    assert read(tokeniser, text) == words


@pytest.mark.parametrize(
    "text", ["Samsung A55", "galaxy a55", "the A55 is closed", "part no. 5H17", "SM-A55", "a55e7d1"]
)
def test_a_code_is_not_respelt(tokeniser, text):
    assert read(tokeniser, text).split() == split_words([text])[0]


@pytest.mark.parametrize("text", ["kiss my a55", "you are an A55", "DUMB A55"])
def test_digits_where_a_word_belongs_are_a_disguise(tokeniser, text):
    assert read(tokeniser, text).endswith(" ass")


def test_random_uuids_and_hashes_are_not_flagged():
    rng = Random(0)
    codes = [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(2_000)]
    codes += [code.upper() for code in codes] + [f"commit {code[:7]}" for code in codes]
    assert set(offenseval.load().predict(codes)) == {"NOT"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Shitweasel", "shit weasel"),
        ("Shitgibbon", "shitgibbon"),
        ("Kissmyass", "kiss my ass"),
        ("Shital and Ashitaka", "@name and @name"),
        ("Dick Van Dyke", "@name van @name"),
        ("Philip K. Dick", "philip k @name"),
        ("Such A Dick Move", "such a dick move"),
        ("Ask Andy. Dick", "ask andy dick"),
        ("BigDickEnergy420", "big dick energy"),
        ("xXidiotXx", "idiot"),
        ("@fuck_you_all", "@user fuck you all"),
        ("@CuntDestroyer", "@user cunt destroyer"),
        ("@youstupidloser99", "@user you stupid loser"),
    ],
)
def test_capitals_hide_no_insult_and_make_none_of_a_name(tokeniser, text, words):
    assert read(tokeniser, text) == words


@pytest.mark.parametrize(
    "handle", ["@sunny_days", "@Dick_Cheney", "@dickson", "@harshit99", "@bassguitar", "@ishita"]
)
def test_an_ordinary_handle_is_a_placeholder(tokeniser, handle):
    assert read(tokeniser, handle) == "@user"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ssttuuppiidd mmoorrnniinngg", "stupid morning"),
        ("stpd mrnng", "stupid morning"),
        ("pathtic mornng", "pathetic morning"),
        ("pathetuc mornibg", "pathetic morning"),
        ("a foe may botch the birch", "a foe may botch the birch"),
        ("give prn in Niger", "give prn in niger"),
    ],
)
def test_typos_are_corrected_and_rare_words_are_left(tokeniser, text, words):
    assert read(tokeniser, text) == words


def test_a_span_covers_its_word_as_typed(tokeniser):
    text = "<p>&#105;d<b>io</b>&#116;</p> **so** @fuck_you :smile: ﬁneDayyyyyyFriend"
    assert typed(tokeniser, text) == [
        "&#105;d<b>io</b>&#116;", "so", "@", "fuck", "you", ":smile:", "ﬁne", "Dayyyyyy", "Friend",
    ]  # fmt: skip


@given(st.lists(MARKED_UP, max_size=3))
def test_any_markup_is_read_alike_both_ways_with_spans_in_order(tokeniser, both_ways, posts):
    def spelt():
        batch = tokeniser.read_batch(posts)
        return tokeniser.words_of(batch), batch.tokens[:, [START, END]].tolist()

    interpreted, (words, spans) = both_ways(spelt)
    assert interpreted == (words, spans)
    assert words == [word for post in posts for word in tokeniser.read([post]).lists()[0]]
    assert all(start < end for start, end in spans)
    assert np.all(np.diff([0, *(start for start, _ in spans), len("".join(posts))]) >= 0)
