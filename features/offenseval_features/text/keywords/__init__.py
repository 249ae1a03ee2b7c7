"""The fixed words that the tokeniser looks for, whatever its lexicon, in one hash table.

A word of markup is listed with the sign that opens it, as in `<b`, `&amp` and `:smile`. Any other
word's value is the sum of its roles. `experiments/keyword_files.py` writes `shortcodes.txt` from
the `emoji` package and `names.txt` from GloVe's vocabulary. The other lists are model-written.
"""

from functools import cache
from html.entities import html5
from pathlib import Path

import numpy as np

from offenseval_features.text.compiling import Buffer, inline
from offenseval_features.text.keys import Integers, Strings, build_index, find

FOLDER = Path(__file__).parent

INLINE_TAG, BLOCK_TAG = 1, 2  # an inline tag can stand inside a word
STYLING, SHOWN = 1, 2  # the words inside a tag: the value of a SHOWN attribute is meant for readers
_MARKUP = (
    ("<", INLINE_TAG, """a abbr b bdi bdo big cite code del dfn em font i ins kbd mark q s samp
        small span spoiler strike strong sub sup time tt u var wbr"""),
    ("<", BLOCK_TAG, """article aside audio blockquote body br button caption center dd details
        div dl dt figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img
        input label li link main meta nav ol option p pre script section source style summary table
        tbody td textarea tfoot th thead title tr ul video"""),
    ("[", INLINE_TAG, "b color colour email font highlight i ispoiler s size spoiler strike sub"),
    ("[", INLINE_TAG, "sup u url"),
    ("[", BLOCK_TAG, """align center code hr img indent left li list ol quote right table td th tr
        ul video youtube"""),
    ("=", STYLING, """align background bgcolor border class color colspan dir face height href id
        lang name rel role rowspan size src style target type width bold center left right blank
        nofollow noopener noreferrer black blue brown gray green grey orange pink purple red white
        yellow"""),
    ("=", SHOWN, "alt title"),
)  # fmt: skip

PROPER_NAME = 1
RUDE_NAME = 2  # a real first name or surname that is also a rude word
NAME_ENDING = 4
BEFORE_CODE = 8  # "flight" announces a code, as in "flight A55"
BEFORE_WORD = 16  # "your" announces a word, as in "your A55"
ABUSIVE = 32  # a handle with such a word is read. The model still decides what it means
_ROLES = {
    PROPER_NAME: "de del der dr la le miss mr mrs ms prof sir st uncle van von",
    RUDE_NAME: """balls butt butts cock cocks coon cox cumming cummings dick dickie dicks dicky dong
        dyke dykes fagg fanny gay gaylord hoare hooker horner kuntz prat pratt raper savage seaman
        wang weiner wiener willie willy""",
    NAME_ENDING: """berg born burg burn bury by dale den ers ett field ford ham ing ins land ley lin
        low man mann more sen ski son stein ston ter ton ville well wick win wood worth""",
    BEFORE_CODE: """apartment build bus code commit cortex error exit flat flight galaxy gate hash
        id item junction model no nr number order part phone plate platform ref reference revision
        road room route seat serial sku ticket unit version""",
    BEFORE_WORD: """an big bull damn dumb eat fat fucking her his holy kick kiss lazy my of stupid
        u ur you your""",
}
RUDE_NAME_KEYS = Strings.of(_ROLES[RUDE_NAME].split()).keys()  # quicker than the table


@inline
def roles_of(keywords: Buffer, key: int) -> int:
    """Return the sum of a word's roles."""
    return max(find(keywords, key), 0)


@cache
def keyword_index() -> Integers:
    """Return the table from a keyword's key to its value."""
    values = dict.fromkeys(_read("names").split(), PROPER_NAME)
    for role, words in (_ROLES | {ABUSIVE: _read("abusive")}).items():
        for word in words.split():
            values[word] = values.get(word, 0) | role
    for sign, kind, words in _MARKUP:
        values |= {sign + word: kind for word in words.split()}
    values |= {f"&{name}": ord(text) for name, text in html5.items() if len(text) == 1}
    for symbol, *names in map(str.split, _read("shortcodes").splitlines()):
        for name in names:
            values[f":{name}"] = ord(symbol)
    return build_index(Strings.of(list(values)).keys(), np.fromiter(values.values(), np.int64))


def _read(name: str) -> str:
    return (FOLDER / f"{name}.txt").read_text(encoding="utf-8")
