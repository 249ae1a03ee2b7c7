"""The word lists that tell languages apart. experiments/languages/word_lists.py makes them.

A cost is the negative logarithm of a frequency, in the steps of a lexicon's costs.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from offenseval_features.text.compiling import Buffer, inline, multiply_add
from offenseval_features.text.keys import MIXER, Integers, build_index
from offenseval_features.text.keywords import keyword_index

PATH = Path(__file__).with_name("weights") / "languages.npz"
BUCKET_BITS, CHECK_BITS = 17, 16
CHECK_MASK = 2**CHECK_BITS - 1
LEAD_ZERO = 128  # an index holds no negative value, so this is added to each lead


class Prices(NamedTuple):
    """The settings of `language_costs`, as costs."""

    foreign_word: int  # the most that one word can count against a language
    foreign_name: int  # the same for a word with a capital, or in no list
    english_word: int  # the most that an English word counts against another language
    everyday: int  # an English word that costs less is an everyday one, such as "die"
    everyday_word: int  # the most that it counts against English
    unlisted: int  # added to the spelling of a word that a language's list lacks
    least_unlisted: int  # the least that such a word costs
    typo: int  # added to an English word that the tokeniser read behind plain letters
    disguise: int  # the same behind digits, signs, accents, look-alike letters or spaces
    switch: int  # the cost of a change between English and the post's language
    benefit: int  # added to each word's lead when a post's English parts are chosen
    doubt: int  # if English costs less than this above the best, its model reads the post too


class Vocabularies(NamedTuple):
    """Each list's words and spelling. The first list is English; the last is any other script."""

    starts: Buffer  # bucket -> its first entry
    checks: Buffer  # these three have an entry for each word of each list
    lists: Buffer
    costs: Buffer
    trigram_index: Buffer
    trigrams: Buffer  # trigrams × lists: the cost of the last letter after the first two
    priors: Buffer  # what each list costs before any word is read
    keywords: Buffer  # the tokeniser's, which mark abusive English words
    prices: Prices


@inline
def place_of(key: Any) -> tuple[Any, Any]:
    """Return the bucket of a word's key, and the number that tells it from others there."""
    mixed = multiply_add(key, MIXER, 0) >> 63 - BUCKET_BITS - CHECK_BITS
    return mixed >> CHECK_BITS, mixed & CHECK_MASK


@cache
def english_leads() -> Integers:
    """Return an index from common English words to their lead over the nearest other language."""
    with np.load(PATH) as file:
        return build_index(file["lead_keys"], file["leads"].astype(np.int64) + LEAD_ZERO)


@cache
def vocabularies() -> tuple[list[str], Vocabularies]:
    """Return the code of each list's language, and the lists."""
    with np.load(PATH) as file:
        starts = np.append(0, np.cumsum(file["sizes"], dtype=np.int64)).astype(np.int32)
        words = starts, file["checks"], file["lists"], file["costs"]
        spelling = build_index(file["trigram_keys"]), file["trigrams"]
        prices = Prices(*file["prices"].tolist())
        return file["codes"].tolist(), Vocabularies(
            *words, *spelling, file["priors"], keyword_index(), prices
        )
