"""The `emoji` group, from the paper's future work."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import emoji
import numpy as np

from offenseval_features.group import Matrix
from offenseval_features.groups.tfidf import TfidfGroup, count_terms

# A short run of characters that can be part of an emoji. Keycaps begin with an ASCII character.
RUN = re.compile("[#*0-9]\ufe0f?\u20e3|[\xa9\xae\u200d-\u3299\ufe0f\U0001f000-\U000e007f]+")
NAME_WORD = re.compile(r"[^\W_]+")
LONGEST_CACHED = 32  # characters; longer runs seldom recur


class EmojiWords(TfidfGroup):
    """Sublinear TF-IDF of the words in the names of a post's emoji: 🖕 is `middle`, `finger`."""

    def _terms(self) -> Sequence[str]:
        return list(_vocabulary())

    def _count(self, texts: list[str]) -> Matrix:
        terms: list[int] = []
        starts = [0]
        for text in texts:
            if not text.isascii():
                for run in RUN.findall(text):
                    terms += _cached(run) if len(run) <= LONGEST_CACHED else _spell(run)
            starts.append(len(terms))
        return count_terms(np.array(terms), np.array(starts), len(_vocabulary()))


@cache
def _vocabulary() -> dict[str, int]:
    words = {word for symbol in emoji.EMOJI_DATA for word in _name(symbol)}
    return {word: number for number, word in enumerate(sorted(words))}


def _name(symbol: str) -> list[str]:
    return NAME_WORD.findall(emoji.EMOJI_DATA[symbol]["en"].lower())


def _spell(run: str) -> list[int]:
    symbols = (found["emoji"] for found in emoji.emoji_list(run))
    return [_vocabulary()[word] for symbol in symbols for word in _name(symbol)]


_cached = lru_cache(1 << 16)(_spell)
