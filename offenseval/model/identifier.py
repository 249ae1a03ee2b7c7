"""Tell each post's language, starting from the tokens that the English model has read."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from offenseval.model.english import ENGLISH, LANGUAGES, NO_MODEL, load
from offenseval.model.language_costs import Findings, Typed, find_doubtful, find_languages
from offenseval.model.second_opinion import second_opinion
from offenseval.model.vocabularies import english_leads, vocabularies
from offenseval_features.text.characters import IGNORED
from offenseval_features.text.keys import Integers, code_points
from offenseval_features.text.lexicon import Lexicon
from offenseval_features.text.tokeniser import Batch, Tokeniser, bounds_of

WORK = 4  # as plain Python, a character takes this many times as long as in the tokeniser
ARABIC_MARKS = [0x640, *range(0x64B, 0x660), 0x670]  # vowels and stretching, which few people type
SAMPLE_POSTS = 200
SAMPLE_LENGTH = 300
MOSTLY_FOREIGN = 0.3


class Foreign(NamedTuple):
    """A post that is not English, or not all of it.

    Parameters
    ----------
    language : the code of a shipped model, or `NO_MODEL`.
    english : the post with its other words blanked, if there is anything for the English model.
    """

    language: str
    english: str | None


class Doubtful(NamedTuple):
    """Some posts that may not be English, with their English tokens."""

    rows: Integers
    texts: list[str]
    tokens: Integers
    sizes: Integers  # for each post: its number of tokens, and where their spans count from
    starts: Integers


def doubtful(texts: Sequence[str], batch: Batch, first_row: int = 0) -> list[Doubtful]:
    """Take a first look at what the English tokeniser made of some posts. The list may be empty."""
    flags = np.empty(len(texts), bool)
    if not find_doubtful(len(batch.tokens), *batch, english_leads(), flags):
        return []
    rows, sizes = flags.nonzero()[0], batch.offsets[1:] - batch.offsets[:-1]
    own, tokens = [texts[row] for row in rows.tolist()], batch.tokens[flags.repeat(sizes)]
    return [Doubtful(first_row + rows, own, tokens, sizes[rows], bounds_of(texts)[rows])]


def identify(some: Sequence[Doubtful], lexicon: Lexicon) -> dict[int, Foreign]:
    """Return, by row, those of some doubtful posts that are not all English."""
    if not some:
        return {}
    rows, texts, tokens, sizes, starts = zip(*some, strict=True)
    posts, numbers = list(chain.from_iterable(texts)), np.concatenate(rows).tolist()
    count, bounds = len(posts), bounds_of(posts)
    firsts, shifts = np.concatenate([[0], *sizes]).cumsum(), np.concatenate(starts) - bounds[:-1]
    costs = lexicon.costs.view()
    costs.flags.writeable = False  # numba would compile again for a writable array
    typed = Typed(*as_typed().read_batch(posts), np.concatenate(tokens), firsts, shifts, costs)

    codes, known = vocabularies()
    pieces, lists = len(typed.pieces), len(codes)
    found = Findings(
        lists=np.empty(count, np.int64),
        mixed=np.empty(count, bool),
        unsure=np.empty(count, bool),
        text=code_points("".join(posts)),
        costs=np.empty((pieces, lists), np.uint8),
        own=np.empty(lists, np.int32),
        totals=np.empty(lists, np.int32),
        holders=np.empty(pieces, np.int64),
        leads=np.empty(pieces, np.int64),
    )
    find_languages(WORK * len(found.text), typed, known, found)
    foreign = {}
    for post in (found.lists | found.mixed).nonzero()[0].tolist():
        code, excerpt = codes[found.lists[post]], None
        if found.unsure[post] and code in LANGUAGES[1:]:
            code = second_opinion(posts[post], code)
        if code not in LANGUAGES or found.mixed[post]:
            kept = found.text[bounds[post] : bounds[post + 1]]
            excerpt = kept.tobytes().decode("utf-32-le", "surrogatepass")
        foreign[numbers[post]] = Foreign(code if code in LANGUAGES else NO_MODEL, excerpt)
    return foreign


def mostly_foreign(texts: Sequence[str]) -> bool:
    """Say whether much of an even sample of these posts is not English."""
    sample = [text[:SAMPLE_LENGTH] for text in texts[:: len(texts) // SAMPLE_POSTS + 1]]
    tokeniser = load().tokeniser
    foreign = identify(doubtful(sample, tokeniser.read_batch(sample)), tokeniser.lexicon)
    count = sum(post.language != ENGLISH for post in foreign.values())
    return count > MOSTLY_FOREIGN * len(sample)


@cache
def as_typed() -> Tokeniser:
    """Return the tokeniser of the word lists: the English one, which here repairs no word."""
    table = load().tokeniser.table.copy()
    table[ARABIC_MARKS] = IGNORED
    return Tokeniser(table)
