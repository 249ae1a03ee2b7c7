"""Seeded generators of the ways in which people disguise words, for training and for testing."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from random import Random
from string import ascii_lowercase
from typing import TypeAlias

from offenseval_features.exceptions import InputError
from offenseval_features.text.respell import KEYBOARD

Disguise: TypeAlias = Callable[[str, Random], str]

MIN_LENGTH = 4  # a shorter word is unreadable once disguised
DIGITS = {"a": "4", "b": "8", "e": "3", "g": "96", "i": "1", "l": "1", "o": "0", "s": "5", "t": "7"}
SYMBOLS = {"a": "@", "c": "(", "e": "€", "i": "!|", "l": "|", "s": "$", "t": "+"}
ACCENTS = {
    "a": "àáâäå", "c": "çć", "e": "èéêë", "g": "ğ", "i": "ìíîï", "n": "ñń", "o": "òóôöø",
    "r": "ř", "s": "śš", "t": "ť", "u": "ùúûü", "y": "ýÿ", "z": "žż",
}  # fmt: skip
# Cyrillic and Greek letters.
LOOK_ALIKES = {
    "a": "аα", "c": "с", "d": "ԁ", "e": "е", "h": "һ", "i": "іι", "j": "ј", "k": "κ", "o": "оο",
    "p": "рρ", "s": "ѕ", "u": "υ", "v": "ν", "x": "х", "y": "у",
}  # fmt: skip
# Where "a" stands in the mathematical alphabets that have no gaps.
MATHEMATICAL = (0x1D41A, 0x1D482, 0x1D4EA, 0x1D51E, 0x1D552, 0x1D586, 0x1D5BA, 0x1D5EE, 0x1D68A)
FULL_WIDTH = 0xFF41
INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff\u00ad"

# Handles, links and character references are matched first, so that they stay as they are.
_WORD = re.compile(r"[@&#]\w+|https?://\S+|www\.\S+|\bURL\b|(?P<word>[^\W\d_]+(?:['’]\w+)?)")


def substitute(word: str, rng: Random, table: Mapping[str, Sequence[str]]) -> str:
    """Replace one of the letters that `table` lists, and each of the others half of the time."""
    places = [place for place, letter in enumerate(word) if letter.lower() in table]
    letters = list(word)
    certain = rng.choice(places) if places else None
    for place in places:
        if place == certain or rng.random() < 0.5:
            letters[place] = rng.choice(table[word[place].lower()])
    return "".join(letters)


def _inside(word: str, rng: Random) -> int:
    """Return a place after the first letter and, if there is room, before the last."""
    return rng.randrange(1, max(2, len(word) - 1))


def _stars(word: str, rng: Random) -> str:
    start = _inside(word, rng)
    stop = min(start + rng.choice((1, 1, 2)), len(word) - 1)
    return word[:start] + "*" * (stop - start) + word[stop:] if stop > start else word


def _stretched(word: str, rng: Random) -> str:
    vowels = [place for place, letter in enumerate(word) if letter.lower() in "aeiouy"]
    place = rng.choice(vowels if vowels and rng.random() < 0.7 else range(len(word)))
    return word[:place] + word[place] * rng.randint(2, 6) + word[place:]


def _split(word: str, rng: Random) -> str:
    cuts = rng.sample(range(1, len(word)), min(len(word) - 1, 1 + (len(word) > 8)))
    return "".join(" " * (place in cuts) + letter for place, letter in enumerate(word))


def _swapped(word: str, rng: Random) -> str:
    places = [place for place in range(1, len(word) - 1) if word[place] != word[place + 1]]
    if not places:
        return word
    place = rng.choice(places)
    return word[:place] + word[place + 1] + word[place] + word[place + 2 :]


def _added(word: str, rng: Random) -> str:
    place = rng.randint(0, len(word))
    return word[:place] + rng.choice(ascii_lowercase) + word[place:]


def _shifted(word: str, first: int) -> str:
    return "".join(chr(first + ord(c) - ord("a")) if "a" <= c <= "z" else c for c in word.lower())


def _invisible(word: str, rng: Random) -> str:
    mark, certain = rng.choice(INVISIBLE), _inside(word, rng)
    return "".join(
        mark * (place == certain or (place > 0 and rng.random() < 0.3)) + letter
        for place, letter in enumerate(word)
    )


def _run_together(words: str, rng: Random) -> str:
    return "".join(words.split())


def _dropped(word: str, rng: Random) -> str:
    place = rng.randrange(1, len(word))
    return word[:place] + word[place + 1 :]


def _no_vowels(word: str, rng: Random) -> str:
    return word[0] + re.sub("(?i)[aeiou]", "", word[1:])


def _keyboard_slip(word: str, rng: Random) -> str:
    place = rng.randrange(1, len(word))
    for row in KEYBOARD:
        if (key := row.find(word[place].lower())) >= 0:
            beside = row[max(key - 1, 0) : key] + row[key + 1 : key + 2]
            return word[:place] + rng.choice(beside) + word[place + 1 :]
    return word


def _doubled(word: str, rng: Random) -> str:
    return "".join(2 * letter for letter in word)


KINDS: dict[str, Disguise] = {
    "digits": lambda word, rng: substitute(word, rng, DIGITS),
    "symbols": lambda word, rng: substitute(word, rng, SYMBOLS),
    "stars": _stars,
    "stretched": _stretched,
    "spaced": lambda word, rng: " ".join(word),
    "dotted": lambda word, rng: rng.choice("...-_").join(word),
    "split": _split,
    "swapped": _swapped,
    "added": _added,
    "run-together": _run_together,
    "hashtag": lambda words, rng: "#" + _run_together(words, rng),
    "accents": lambda word, rng: substitute(word, rng, ACCENTS),
    "look-alike": lambda word, rng: substitute(word, rng, LOOK_ALIKES),
    "mathematical": lambda word, rng: _shifted(word, rng.choice(MATHEMATICAL)),
    "full-width": lambda word, rng: _shifted(word, FULL_WIDTH),
    "invisible": _invisible,
}
# The tokeniser undoes these too, but most of them lose letters, so "mixed" leaves them out.
TYPO_KINDS: dict[str, Disguise] = {
    "doubled": _doubled,
    "no-vowels": _no_vowels,
    "dropped": _dropped,
    "keyboard-slip": _keyboard_slip,
}
# These take a phrase: a word with up to two of those that follow it.
PHRASE_KINDS = ("run-together", "hashtag")
MIXED = "mixed"


def disguise_text(text: str, kind: str | Disguise, rng: Random, share: float = 0.5) -> str:
    """Disguise each word of at least `MIN_LENGTH` letters with probability `share`.

    `kind` is a name in `KINDS`, "mixed" for a kind drawn anew for each word, or a function like
    those of `TYPO_KINDS`. Handles, links, hashtags and contractions stay as they are.

    >>> disguise_text("@USER what a nice day", "spaced", Random(0), share=1)
    '@USER w h a t a n i c e day'
    """
    if isinstance(kind, str) and kind != MIXED and kind not in KINDS:
        raise InputError(f"There is no disguise {kind!r}. Choose from: {', '.join(KINDS)}, mixed.")
    text = unicodedata.normalize("NFC", text)
    spans = [match.span() for match in _WORD.finditer(text) if (match["word"] or "").isalpha()]
    pieces, done = [], 0
    for index, (start, stop) in enumerate(spans):
        if start < done or stop - start < MIN_LENGTH or rng.random() >= share:
            continue
        chosen = rng.choice(list(KINDS)) if kind == MIXED else kind
        if chosen in PHRASE_KINDS:
            for following, end in spans[index + 1 : index + 1 + rng.randint(1, 2)]:
                if text[stop:following] != " ":
                    break
                stop = end
        disguise = KINDS[chosen] if isinstance(chosen, str) else chosen
        pieces += [text[done:start], disguise(text[start:stop], rng)]
        done = stop
    return "".join(pieces) + text[done:]
