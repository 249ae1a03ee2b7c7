"""The `lexical` group: the six features of the paper's Table 1.

A token is a word, which keeps the symbols inside it (`f*ck`, `don't`, `@USER`), or any other
visible character. The counts come from array operations over all the posts' characters at once.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from offenseval_features.group import Arrays, FeatureGroup, Matrix
from offenseval_features.text.tokeniser import batches

COLUMNS = (
    "punctuation_share",
    "mean_token_length",
    "tokens",
    "substitutions",
    "user_at_front",
    "user_at_back",
)
LINK = re.compile(r"https?://\S+")
BATCH_CHARACTERS = 1 << 17  # the arrays then fit in the processor's cache

# What a character can be, one bit each.
VISIBLE, LETTER, DIGIT, CORE, INNER, PREFIX, STAND_IN, PUNCTUATION = (1 << bit for bit in range(8))
SYMBOLS = {
    CORE: "*$_",  # always part of a word, as letters and digits are
    INNER: "'’!@#%",  # part of a word between two CORE characters
    PREFIX: "@#",  # part of a word before a CORE character
    STAND_IN: "*$!@#%",  # may take a letter's place
    PUNCTUATION: "!.,:?",
}


class Lexical(FeatureGroup):
    """Share of punctuation, token length and count, substitutions, and a handle at either end.

    With `scale`, each column is first divided by its standard deviation, as their units differ.
    """

    def __init__(self, scale: bool = True) -> None:
        self.scale = scale

    def _fit(self, texts: list[str]) -> None:
        self._fit_block(texts if self.scale else [])

    def _fit_block(self, texts: list[str]) -> Matrix:
        self.units_ = np.ones(len(COLUMNS))
        block = self._transform(texts)
        if self.scale and texts:
            deviations = block.std(axis=0)
            self.units_ = np.where(deviations > 1e-9, deviations, 1.0)
        return block / self.units_

    def _transform(self, texts: list[str]) -> Matrix:
        texts = [unicodedata.normalize("NFC", text) for text in texts]
        texts = [LINK.sub("URL", text) if "://" in text else text for text in texts]
        blocks = [_measure(part) for part in batches(texts, BATCH_CHARACTERS)]
        return np.vstack(blocks) / self.units_

    def _columns(self) -> tuple[str, ...]:
        return COLUMNS

    def _export(self) -> Arrays:
        return {"units": self.units_}

    def _restore(self, arrays: Arrays) -> None:
        self.units_ = arrays["units"]


def _kind(character: str) -> int:
    category = unicodedata.category(character)[0]
    kind = {"L": LETTER | CORE, "M": LETTER | CORE, "N": DIGIT | CORE}.get(category, 0)
    kind |= sum(bit for bit, symbols in SYMBOLS.items() if character in symbols)
    return 0 if character.isspace() else kind | VISIBLE


ASCII_KINDS = np.array([_kind(chr(code)) for code in range(128)], np.uint8)


def _kinds(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    kinds = ASCII_KINDS.take(codes, mode="clip")
    places = np.flatnonzero(codes > 127)
    distinct, which = np.unique(codes[places], return_inverse=True)
    kinds[places] = np.array([_kind(chr(code)) for code in distinct.tolist()], np.uint8)[which]
    return kinds


def _measure(texts: Sequence[str]) -> NDArray[np.float64]:
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    # Spaces separate the posts and pad both ends, so `np.roll` wraps only a space around.
    codes = np.frombuffer(f" {' '.join(texts)} ".encode("utf-32-le", "surrogatepass"), np.uint32)
    bounds = np.concatenate([[0], (lengths + 1).cumsum()])
    kinds = _kinds(codes)
    visible, letter, digit, core, inner, prefix, stand_in, punctuation = (
        kinds & (1 << bit) != 0 for bit in range(8)
    )
    in_word = core | np.roll(core, -1) & (prefix | inner & np.roll(core, 1))
    in_word |= stand_in & np.roll(letter, 1) & np.roll(stand_in, -1) & ~punctuation  # f#%k
    in_word |= inner & np.roll(stand_in & in_word, 1) & np.roll(core, -1)
    starts = np.flatnonzero(visible & ~(in_word & np.roll(in_word, 1)))
    handle = (codes[starts] == ord("@")) & in_word[starts]

    replaced = stand_in & in_word & np.roll(in_word, -1) | digit & np.roll(letter, -1)
    places = np.flatnonzero(replaced & np.roll(letter, 1))
    disguised = np.unique(starts.searchsorted(places, side="right") - 1)

    def per_post(places: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.diff(places.searchsorted(bounds))

    first = starts.searchsorted(bounds)
    tokens = np.diff(first)
    handle_at = np.append(handle, False)
    return np.column_stack(
        [
            per_post(np.flatnonzero(punctuation & ~in_word)) / np.maximum(tokens, 1),
            (lengths + 1 - per_post(np.flatnonzero(~visible))) / np.maximum(tokens, 1),
            tokens,
            per_post(starts[disguised[~handle[disguised]]]),
            handle_at[first[:-1]] & (tokens > 0),
            handle_at[first[1:] - 1] & (tokens > 0),
        ]
    )
