"""A language's normalisation rules, as one table entry for each character.

An entry holds the character's normal form, its reading (the letter that it may stand for in a
disguise), and flags. Models store the table, so a new version of Unicode does not change them.
"""

import re
import unicodedata
from functools import cache

import numpy as np

from offenseval_features.exceptions import InputError
from offenseval_features.text.compiling import Buffer, inline
from offenseval_features.text.keys import Integers

TABLE_SIZE = 0x20000
MAX_EXPANSION = 4  # characters that one may become
CODE = 2**21 - 1
READING_SHIFT = 21

LETTER = 1 << 42
DIGIT = 1 << 43
MASK = 1 << 44  # a sign that can take a letter's place
SYMBOL = 1 << 45  # a token by itself: an emoji or an ideograph
IGNORED = 1 << 46
SEVERAL = 1 << 47  # it becomes several entries: its code and reading say where and how many
UPPER = 1 << 48
ODD = 1 << 49  # it is a digit or a sign, or it differs from its reading
NOT_FIRST = 1 << 50  # at the start of a word it is punctuation
NOT_LAST = 1 << 51
IN_WORD = LETTER | DIGIT | MASK

STAR = ord("*")  # the reading that matches any letter
STROKE = ord("1")  # the reading that matches i and l

_LEET = dict(zip("0134567892@$€£¢!|+(*#%", "o1easgtbgzaselc11tc***", strict=True))
_MASKS = dict.fromkeys("*@$€£¢|+", 0) | dict.fromkeys("!%", NOT_LAST)
_MASKS |= dict.fromkeys("#(", NOT_FIRST | NOT_LAST)
_APOSTROPHES = "'’‘`´ʼ"
_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]")
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\uffa0\ufe00-\ufe0f\u20e3"
    "\U0001f3fb-\U0001f3ff]"
)
_IDEOGRAPH = re.compile("[\u3400-\u9fff\uf900-\ufaff]")
# Decorated Latin letters that Unicode does not decompose.
_DECORATED = re.compile(
    r"(?:(?:NEGATIVE )?(?:CIRCLED|SQUARED)|PARENTHESIZED) LATIN \w+ LETTER ([A-Z])"
    r"|LATIN LETTER SMALL CAPITAL ([A-Z])"
)
_MARKED = re.compile(
    r"(?:LATIN \w+ LETTER (?:DOTLESS )?|REGIONAL INDICATOR SYMBOL LETTER )([A-Z])\b"
)

_ARABIC = str.maketrans("ىةٱیک", "يهايك", "ـ" + "".join(map(chr, range(0x64B, 0x660))) + "\u0670")
_TURKISH = str.maketrans("Iİ", "ıi")
_UNACCENTED = ("en", "el")


def language_code(language: str) -> str:
    """Return the two-letter code in a tag such as `tr` or `en-GB`, or `und` for no language."""
    match = re.fullmatch(r"([a-z]{2}|und)([-_]\w+)*", language.strip().lower())
    if not match:
        raise InputError(
            f"Expected a two-letter language code such as en, ar, da, el or tr, got {language!r}. "
            "Use und for a mix of languages, or for one that has no such code."
        )
    return match[1]


@inline
def entry_of(table: Buffer, code: int) -> int:
    """Return a character's entry. Past the table lie rare ideographs, then invisible tags."""
    if code < TABLE_SIZE:
        entry: int = table[code & CODE]
        return entry
    return SYMBOL | code | code << READING_SHIFT if code < 0xE0000 else IGNORED


@inline
def reading_of(entry: int) -> int:
    """Return the letter that a character may stand for."""
    return entry >> READING_SHIFT & CODE


@cache
def character_table(language: str) -> Integers:
    """Return the rules for a language code."""
    entries: list[int] = []
    expansions: list[int] = []
    for code in range(TABLE_SIZE):
        character = chr(code)
        if unicodedata.category(character) in ("Cn", "Co", "Cs"):
            # Emoji that are newer than this Python's Unicode lie in this range.
            entries.append(
                SYMBOL | code | code << READING_SHIFT if 0x1F000 <= code < 0x1FB00 else 0
            )
            continue
        parts = [_entry(part, character) for part in _normal_form(character, language)]
        if len(parts) > 1 and len(parts) <= MAX_EXPANSION and all(p & LETTER for p in parts):
            entries.append(SEVERAL | TABLE_SIZE + len(expansions) | len(parts) << READING_SHIFT)
            expansions += parts
        elif len(parts) > 1:
            entries.append(_entry(character, character))
        else:
            entries.append(parts[0] if parts else IGNORED)
    return np.array(entries + expansions, np.int64)


def _normal_form(character: str, language: str) -> str:
    if character in _APOSTROPHES:
        return "'"
    if _INVISIBLE.match(character) or unicodedata.category(character) == "Cf":
        return ""
    if character in "™℠№℃℉":
        return " "
    if character > "ÿ" and (match := _DECORATED.fullmatch(unicodedata.name(character, ""))):
        return (match[1] or match[2]).lower()
    if language in ("tr", "az"):
        character = character.translate(_TURKISH)
    form = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    if language in _UNACCENTED:
        return _ACCENTS.sub("", form)
    if language in ("tr", "az"):
        return form.replace("\u0307", "")
    return form.translate(_ARABIC) if language == "ar" else form


def _entry(normal: str, typed: str) -> int:
    category = unicodedata.category(normal)
    if normal in _MASKS:
        flags = MASK | _MASKS[normal]
    elif category == "So" or _IDEOGRAPH.match(normal):
        flags = SYMBOL
    elif category[0] in "LM":
        flags = LETTER | UPPER * typed.isupper()
    elif category == "Nd":
        flags, normal = DIGIT, str(unicodedata.digit(normal))
    else:
        return ord(normal)
    reading = _LEET.get(normal, normal) if normal.isascii() else _reading(normal, typed)
    return (
        flags
        | ODD * (reading != normal or not flags & (LETTER | SYMBOL))
        | ord(normal)
        | ord(reading) << READING_SHIFT
    )


def _reading(normal: str, typed: str) -> str:
    look_alikes = _look_alikes()
    if normal in _LEET:
        return _LEET[normal]
    if match := _MARKED.match(unicodedata.name(normal, "")):
        return match[1].lower()
    if unicodedata.category(normal)[0] == "M":
        return normal
    for form in (typed, normal, normal.upper()):
        if form in look_alikes:
            return look_alikes[form]
    return normal


@cache
def _look_alikes() -> dict[str, str]:
    """Map characters to the Latin letters that Unicode lists them as confusable with."""
    from confusable_homoglyphs.confusables import confusables_data

    return {
        similar["c"].strip("\u200e"): "1" if letter == "l" else letter.lower()
        for letter in "ABCDEFGHJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
        for similar in confusables_data.get(letter, ())
    }


def is_valid(table: Integers) -> bool:
    """Check that no entry of a stored table points outside the table."""
    several = table[table & SEVERAL != 0]
    counts = several >> READING_SHIFT & CODE
    return bool(
        table.ndim == 1
        and len(table) >= TABLE_SIZE
        and np.all((counts >= 1) & (counts <= MAX_EXPANSION))
        and np.all((several & CODE) + counts <= len(table))
    )


def pack(table: Integers) -> Integers:
    """Turn a table into a form that compresses well, or that form back into the table."""
    codes = np.arange(len(table))
    return np.where(table & (LETTER | SYMBOL), table ^ (codes | codes << READING_SHIFT), table)
