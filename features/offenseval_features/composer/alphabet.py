"""The characters that a composer tells apart, and words as rows of their numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from string import ascii_lowercase, digits

import numpy as np
from numpy.typing import NDArray

from offenseval_features.text.characters import character_table, entry_of, reading_of

PAPER_ALPHABET = ascii_lowercase + digits + " "
SYMBOLS = "*@$!|+(#.-_'€"
FURTHER_LETTERS = 60
MAX_WORD = 32  # characters; the rest of a word is not read


def wide_alphabet(words: Iterable[str]) -> str:
    """Return the paper's alphabet, the symbols, and other letters that are common in `words`."""
    counts = Counter("".join(words))
    letters = [
        letter
        for letter, count in counts.most_common()
        if letter.isalpha() and not letter.isascii() and count * 2_000 >= counts.total()
    ]
    return PAPER_ALPHABET + SYMBOLS + "".join(letters[:FURTHER_LETTERS])


def alphabet_size(alphabet: str) -> int:
    """Return the length of a one-hot row, which has a place for all other characters."""
    return len(alphabet) + 1


def fold_look_alikes(word: str, alphabet: str) -> str:
    """Replace each letter that `alphabet` lacks with the Latin one that it looks like, if any."""
    if word.isascii():
        return word
    table = character_table("en")
    return "".join(
        letter
        if letter in alphabet
        else chr(reading_of(entry_of(table, ord(letter))) or ord(letter))
        for letter in word
    )


def has_letter(word: str, alphabet: str, look_alikes: bool) -> bool:
    """Say whether a word has a letter of `alphabet` or, with `look_alikes`, one that is like it."""
    letters = "".join(filter(str.isalpha, word))
    letters = fold_look_alikes(letters, alphabet) if look_alikes else letters
    return any(letter in alphabet for letter in letters)


def number_characters(
    texts: Sequence[str], alphabet: str, limit: int | None = MAX_WORD
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return a row of character numbers for each text, padded with 0, and the rows' lengths."""
    cut = [text[:limit] or " " for text in texts]
    lengths = np.fromiter(map(len, cut), np.int64, len(cut))
    points = np.array(cut).view(np.uint32).reshape(len(cut), -1)
    known = np.array(list(alphabet)).view(np.uint32)
    table = np.full(known.max() + 2, alphabet_size(alphabet))
    table[known] = np.arange(1, len(known) + 1)
    numbers = table.take(points, mode="clip") * (np.arange(points.shape[1]) < lengths[:, None])
    return numbers, lengths
