"""A post's words with their disguises intact, and a key for finding repeated posts."""

from collections.abc import Sequence

import numpy as np

from offenseval_features.text.compiling import KEY_MASK
from offenseval_features.text.keys import MIXER, Integers
from offenseval_features.text.scan import HANDLE_KEY, KEY, LINK_KEY
from offenseval_features.text.tokeniser import batches, plain_tokeniser


def split_words(texts: Sequence[str], language: str = "en") -> list[list[str]]:
    """Return each post's lower-cased words and emoji, with handles and links made alike.

    >>> split_words(["@Jo f**k THIS, a55h0le! https://example.com/x"])
    [['@user', 'f**k', 'this', 'a55h0le', 'url']]
    """
    return plain_tokeniser(language).read(texts).lists()


def comparison_keys(texts: Sequence[str]) -> Integers:
    """Return keys that are equal for posts that differ only in case, punctuation, handles or links.

    A post with no other word has the key 0.
    """
    keys = [np.zeros(0, np.int64)]
    for part in batches(texts):
        tokens, offsets, _ = plain_tokeniser().read_batch(part)
        words = tokens[:, KEY]
        kept = (words != HANDLE_KEY) & (words != LINK_KEY)
        offsets = np.append(0, np.cumsum(kept))[offsets]
        places = np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))
        mixed = (words[kept] + places * 0x1F3D5B79A1C3E5) * MIXER
        sums = np.append(0, np.cumsum((mixed ^ mixed >> 31) * MIXER))
        keys.append(np.diff(sums[offsets]) & KEY_MASK)
    return np.concatenate(keys)
