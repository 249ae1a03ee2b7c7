"""The keys of a word's character n-grams, and of a pair of words."""

from typing import Any

import numpy as np

from offenseval_features.text.characters import CODE
from offenseval_features.text.compiling import Buffer, Kernel, inline, multiply_add
from offenseval_features.text.keys import MIXER, Integers, Strings, extend

MAX_LENGTH = 10
EDGE = ord(" ")  # stands before and after each word


@inline
def ngram_keys(
    chars: Buffer, cut: int, size: int, shortest: int, longest: int, keys: Buffer, count: int
) -> int:
    """Append a word's n-grams to `keys`, by start and then by length, and return the new count."""
    for start in range(-1, size + 1):
        key = 0
        for place in range(start, min(start + longest, size + 1)):
            key = extend(key, chars[cut + place] & CODE if 0 <= place < size else EDGE)
            if place - start + 1 >= shortest:
                keys[count] = key
                count += 1
    return count


@Kernel
def _list_ngrams(
    codes: Buffer, bounds: Buffer, shortest: int, longest: int, keys: Buffer, offsets: Buffer
) -> int:
    count = offsets[0] = 0
    for word in range(len(bounds) - 1):
        size = bounds[word + 1] - bounds[word] - 1
        count = ngram_keys(codes, bounds[word], size, shortest, longest, keys, count)
        offsets[word + 1] = count
    return count


def list_ngrams(words: Strings, shortest: int, longest: int) -> tuple[Integers, Integers]:
    """Return the keys of all the words' n-grams, and where each word's begin."""
    keys = np.empty((len(words.codes) + len(words.bounds)) * (longest - shortest + 1), np.int64)
    offsets = np.empty(len(words.bounds), np.int64)
    count = _list_ngrams(len(keys), words.codes, words.bounds, shortest, longest, keys, offsets)
    return keys[:count], offsets


def locate_ngrams(size: int, shortest: int, longest: int) -> list[tuple[int, int]]:
    """Return the start and the length of each n-gram in a padded word, in the order of the keys."""
    return [
        (start, length)
        for start in range(size + 2)
        for length in range(shortest, min(longest, size + 2 - start) + 1)
    ]


@inline
def pair_key(left: Any, right: Any) -> Any:
    """Return the key of two words from their numbers, or of many such pairs. -1 is no word's."""
    return multiply_add(left + 1, MIXER, right)
