"""Words and phrases that a community allows or denies, matched on the tokeniser's reading."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from offenseval_features.exceptions import InputError
from offenseval_features.text.keys import run_keys
from offenseval_features.text.lexicon import Lexicon
from offenseval_features.text.scan import WORD
from offenseval_features.text.tokeniser import Batch, Tokeniser

LISTED_COST = 9.0  # a listed word counts as this common, so that its disguises are undone
MAX_ENTRIES = 20_000
MAX_PHRASE = 20  # words
# A wildcard at either end of a word, or a piece of a regular expression.
_PATTERN = re.compile(
    r"(?<!\S)[*%]+\w|\w\*+(?!\S)|[^\W\d]%(?!\S)|\.[*+]|\\[bdsw]|\[.+\]|\(.+\|.+\)|\w\{\d"
)


class WordList:
    """An index of phrases, whose words must all be in the tokeniser's lexicon."""

    def __init__(self, entries: Sequence[str], tokeniser: Tokeniser) -> None:
        tokens, offsets, _ = tokeniser.read_batch(entries)
        starts, sizes = offsets[:-1], np.diff(offsets)
        self._keys_by_size = {
            size: run_keys(tokens[:, WORD], size)[starts[sizes == size]]
            for size in np.unique(sizes).tolist()
        }

    def matches(self, batch: Batch) -> NDArray[np.bool_]:
        """Return which tokens are part of a listed phrase."""
        found = np.zeros(len(batch.tokens), bool)
        for size, keys in self._keys_by_size.items():
            starts = np.flatnonzero(np.isin(run_keys(batch.tokens[:, WORD], size), keys))
            post_ends = batch.offsets[np.searchsorted(batch.offsets, starts, "right")]
            found[starts[starts + size <= post_ends, None] + np.arange(size)] = True
        return found


def merged(old: tuple[str, ...], new: Sequence[str]) -> tuple[str, ...]:
    """Return a list with more entries, and without blank or repeated ones."""
    return tuple(dict.fromkeys([*old, *filter(None, map(str.strip, new))]))


def knowing(tokeniser: Tokeniser, entries: Sequence[str]) -> Tokeniser:
    """Check the entries of word lists, and return the tokeniser with their words in its lexicon."""
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"The lists have {len(entries):,} entries; the limit is {MAX_ENTRIES:,}.")
    tokens = replace(tokeniser, lexicon=Lexicon()).read(entries)
    for entry, words in zip(entries, tokens.lists(), strict=True):
        about = f"The list's entry {entry[:60]!r}"
        if _PATTERN.search(entry):
            raise InputError(
                f"{about} looks like a pattern, and a list holds whole words. List each form, "
                "such as zorb and zorbs for zorb*. Disguised spellings need no entry."
            )
        if words == ["@user"] or (words == ["url"] and entry.lower() != "url"):
            raise InputError(
                f"{about} is a handle or a link. The model reads all of those alike, so list "
                "words alone."
            )
        if not 1 <= len(words) <= MAX_PHRASE:
            raise InputError(f"{about} has {len(words)} words. Give 1 to {MAX_PHRASE}.")
    return replace(tokeniser, lexicon=tokeniser.lexicon.including(tokens.words, LISTED_COST))
