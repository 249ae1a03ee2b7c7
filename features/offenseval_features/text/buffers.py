"""The arrays that the tokeniser's kernel reads and writes."""

import threading
from typing import NamedTuple

import numpy as np

from offenseval_features.text.characters import MAX_EXPANSION
from offenseval_features.text.compiling import Buffer
from offenseval_features.text.keys import code_points
from offenseval_features.text.respell import Guesses
from offenseval_features.text.scan import COLUMNS, MAX_WORD, PLACEHOLDERS

_per_thread = threading.local()


class Reader(NamedTuple):
    """All that the kernel knows of a language."""

    table: Buffer  # character -> entry
    known: Buffer  # key -> word of the lexicon
    keywords: Buffer
    guesses: Guesses
    repairs: bool  # whether there is a lexicon to undo disguises with
    name: int  # the word that stands for a name, or -1


class Workspace(NamedTuple):
    """The kernel's buffers. After a call, `tokens` and `chars` hold its result."""

    chars: Buffer  # the entries of all pieces' characters
    pieces: Buffer  # of one post
    tokens: Buffer
    unmarked: Buffer  # one post without its markup
    origins: Buffer  # where each character of `unmarked` starts and ends in the post
    plain: Buffer  # one word, as the letters that its characters stand for
    totals: Buffer  # these two are the tables of `by_parts`
    path: Buffer


def workspace(characters: int) -> Workspace:
    """Return this thread's buffers, large enough for any text of that length."""
    size = MAX_EXPANSION * characters + len(PLACEHOLDERS) + 1
    space: Workspace | None = getattr(_per_thread, "space", None)
    if space is None or len(space.chars) < size:
        # Pages that are never written take no memory.
        size += size // 4
        longest_text, longest_word = size // MAX_EXPANSION, MAX_WORD + MAX_EXPANSION + 1
        space = _per_thread.space = Workspace(
            chars=np.empty(size, np.int64),
            pieces=np.empty((longest_text, COLUMNS), np.int64),
            tokens=np.empty((size, COLUMNS), np.int64),
            unmarked=np.empty(longest_text, np.int32),
            origins=np.empty((longest_text, 2), np.int64),
            plain=np.empty(longest_word, np.int64),
            totals=np.empty(longest_word, np.float64),
            path=np.empty((longest_word, 3), np.int64),
        )
        space.chars[: len(PLACEHOLDERS)] = code_points(PLACEHOLDERS)
    return space
