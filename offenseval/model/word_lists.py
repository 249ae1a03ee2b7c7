"""Words and phrases that a community allows or denies, matched on the tokeniser's reading."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from offenseval.model.table import Table
from offenseval_features.exceptions import InputError
from offenseval_features.text.keys import Integers, extend
from offenseval_features.text.posts import as_texts
from offenseval_features.text.scan import WORD
from offenseval_features.text.tokeniser import Batch, Tokeniser

LISTED_COST = 9.0  # a listed word counts as this common, so that its disguises are undone
MAX_ENTRIES = 20_000
MAX_PHRASE = 20  # words


@dataclass(frozen=True, eq=False)
class WordList:
    """For each length of phrase, the keys of the listed phrases."""

    phrases: dict[int, Integers]

    @classmethod
    def of(cls, entries: list[str], tokeniser: Tokeniser) -> "WordList":
        """Index entries whose words are all in the tokeniser's lexicon."""
        batch = tokeniser.read_batch(entries)
        sizes = np.diff(batch.offsets)
        for entry, size in zip(entries, sizes.tolist(), strict=True):
            if not 1 <= size <= MAX_PHRASE:
                raise InputError(
                    f"The list's entry {entry[:60]!r} has {size} words. Give 1 to {MAX_PHRASE}."
                )
        starts = batch.offsets[:-1]
        lengths = np.unique(sizes).tolist()
        return cls({size: _run_keys(batch, size)[starts[sizes == size]] for size in lengths})

    def matches(self, batch: Batch) -> NDArray[np.bool_]:
        """Return which tokens are part of a listed phrase."""
        found = np.zeros(len(batch.tokens), bool)
        for size, keys in self.phrases.items():
            starts = np.flatnonzero(np.isin(_run_keys(batch, size), keys))
            post_ends = batch.offsets[np.searchsorted(batch.offsets, starts, "right")]
            found[starts[starts + size <= post_ends, None] + np.arange(size)] = True
        return found


def _run_keys(batch: Batch, size: int) -> Integers:
    """Return the key of the run of `size` words that starts at each token."""
    words = batch.tokens[:, WORD] + 3
    keys = np.zeros(max(0, len(words) - size + 1), np.int64)
    for place in range(size):
        keys = extend(keys, words[place : place + len(keys)])
    return keys


def list_words(
    table: Table, allow: Iterable[str], deny: Iterable[str]
) -> tuple[Table, WordList, WordList]:
    """Return a table that knows the listed words, and the two lists."""
    lists = [[entry for entry in as_texts(given) if entry.strip()] for given in (allow, deny)]
    entries = lists[0] + lists[1]
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"The lists have {len(entries):,} entries; the limit is {MAX_ENTRIES:,}.")
    tokens = Tokeniser(table.tokeniser.table).read(entries)
    for entry, words in zip(entries, tokens.lists(), strict=True):
        if words == ["@user"] or (words == ["url"] and entry.strip().lower() != "url"):
            raise InputError(
                f"The list's entry {entry[:60]!r} is a handle or a link. The model reads all of "
                "those alike, so list words alone."
            )
    table = table.including(tokens.words, LISTED_COST)
    return table, WordList.of(lists[0], table.tokeniser), WordList.of(lists[1], table.tokeniser)
