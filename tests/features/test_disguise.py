import unicodedata
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenseval_features.disguise import KINDS, TYPO_KINDS, disguise_text
from offenseval_features.exceptions import InputError

POST = "@USER those absolute idiots didn't listen &amp; left https://example.org/page URL"


@pytest.mark.parametrize("kind", [*KINDS, "mixed"])
def test_each_kind_changes_words_and_leaves_handles_and_links(kind):
    disguised = disguise_text(POST, kind, Random(1), share=1)
    assert "those absolute idiots" not in disguised
    assert disguised.startswith("@USER ")
    assert " didn't " in disguised
    assert " &amp; " in disguised
    assert disguised.endswith(" https://example.org/page URL")
    assert disguised == disguise_text(POST, kind, Random(1), share=1)


@given(st.text(), st.sampled_from([*KINDS, "mixed"]))
def test_any_text_keeps_at_least_its_number_of_marks(text, kind):
    plain = unicodedata.normalize("NFC", text)
    assert disguise_text(text, kind, Random(0), share=0) == plain
    assert len(disguise_text(text, kind, Random(0), share=1)) >= len("".join(plain.split()))


@pytest.mark.parametrize("kind", ["mathematical", "full-width"])
@pytest.mark.parametrize("seed", range(10))
def test_styled_letters_are_the_same_letters_to_unicode(kind, seed):
    alphabet = "abcdefghijklmnopqrstuvwxyz"
    styled = KINDS[kind](alphabet, Random(seed))
    assert not set(styled) & set(alphabet)
    assert unicodedata.normalize("NFKC", styled) == alphabet


def test_words_run_together_only_across_spaces():
    assert disguise_text("stupid fool, leave now", "hashtag", Random(0), 1) == (
        "#stupidfool, #leavenow"
    )


def test_an_unknown_kind_lists_the_known_ones():
    with pytest.raises(InputError, match="Choose from: digits"):
        disguise_text("text", "upside-down", Random(0))


def test_each_typo_does_what_its_name_says():
    typed = {
        name: {kind("lamp", Random(n)) for n in range(60)} for name, kind in TYPO_KINDS.items()
    }
    assert typed == {
        "doubled": {"llaammpp"},
        "no-vowels": {"lmp"},
        "dropped": {"lmp", "lap", "lam"},
        "keyboard-slip": {"lsmp", "lanp", "lamo"},
    }
