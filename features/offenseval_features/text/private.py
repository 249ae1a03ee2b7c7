"""Keep what belongs to one person out of the words that a model stores.

A model stores the words, pairs and n-grams that its posts use twice. So it learns them from posts
without contact details, in which a repeated post or passage occurs only once.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from offenseval_features.text.keys import Integers, run_keys
from offenseval_features.text.scan import END, KEY, START
from offenseval_features.text.tokeniser import batches, bounds_of, plain_tokeniser
from offenseval_features.text.words import comparison_keys

PASSAGE_WORDS = 6  # so many words in a row, found again, are taken for a copy

_STREET = "street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|court|ct|terrace|crescent"
# A match that fails looks only a few characters ahead, so time is in proportion to length.
_DETAILS = re.compile(
    "|".join(
        [
            r"(?<![\w.+-])[\w.+-]{1,64}(@|\s?[\[(]at[\])]\s?)[\w-]{1,64}(\.[\w-]{1,64}){1,8}",
            r"\b[\w.]{1,64} \[?at\]? \w{1,64} \[?dot\]? \w{2,8}",
            r"\b[^\W\d]{0,40}\d([-\s./(),_]{0,3}\d){4,}\w*",  # five digits
            r"\b([^\W\d]{0,8}\d){5}\w*",  # a code with five digits
            rf"\b\d{{1,4}}[a-z]?,? (\w{{1,30}} ){{1,3}}({_STREET})\b",
            r"\b\w{1,30}(stra(ß|ss)e|straat|gade|vej|gatan) \d{1,4}[a-z]?\b",
            r"\b[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b",  # a British postcode
        ]
    ),
    re.IGNORECASE,
)
_MAY_HAVE_DETAILS = re.compile(r"[\d\[(]|\w@| dot ", re.IGNORECASE)
_HANDLE = re.compile(r"(?<![\w@])@\w{2,}")
_LINK = re.compile(r"\b(https?://|www\.)[^\s<>\"]+", re.IGNORECASE)


def is_private(text: str) -> bool:
    """Say whether a text holds a long number or an address.

    >>> is_private("call 555 0142"), is_private("jo@example.com"), is_private("a55h0le in 2020")
    (True, True, False)
    """
    return bool(_MAY_HAVE_DETAILS.search(text) and _DETAILS.search(text))


def storable(posts: Sequence[str]) -> list[str]:
    """Return the pieces of some posts from which a model may learn what to store.

    >>> storable(["Ring me on 555 0142, idiot", "ring me on 555 0142 idiot!", "@jo_smith no"])
    ['Ring me on ', ', idiot', '@USER no']
    """
    keys = comparison_keys(posts)
    firsts = _is_first(keys) | (keys == 0)
    cleaned = [_without_details(post) for post, first in zip(posts, firsts, strict=True) if first]
    return [
        piece for post in _without_copies(cleaned) for piece in post.split("\0") if piece.strip()
    ]


def _without_details(post: str) -> str:
    """Put a NUL, at which the post will be cut, in place of each long number and address."""
    post = _LINK.sub("URL", post)
    if _MAY_HAVE_DETAILS.search(post):
        post = _DETAILS.sub("\0", post)
    return _HANDLE.sub("@USER", post)


def _without_copies(posts: list[str]) -> list[str]:
    """Cut out each passage that came before, and the later uses of a word that one post has."""
    parts, done = [], 0
    for part in batches(posts):
        tokens, offsets, _ = plain_tokeniser().read_batch(part)
        owners = np.repeat(np.arange(len(part)), np.diff(offsets))
        starts = bounds_of(part)[owners]
        parts.append([tokens[:, KEY].copy(), owners + done, *(tokens[:, [START, END]].T - starts)])
        done += len(part)
    words, owners, starts, ends = map(np.concatenate, zip(*parts, strict=True))

    _, firsts, numbers = np.unique(words, return_index=True, return_inverse=True)
    in_several = np.bincount(numbers, owners != owners[firsts][numbers]) > 0
    copied = ~in_several[numbers]
    copied[firsts] = False

    runs = np.flatnonzero(owners[: 1 - PASSAGE_WORDS] == owners[PASSAGE_WORDS - 1 :])
    again = runs[~_is_first(run_keys(numbers, PASSAGE_WORDS)[runs])]
    for place in range(PASSAGE_WORDS):
        copied[again + place] = True

    cut: dict[int, list[str]] = {}
    spans = np.column_stack([owners, starts, ends])[copied]
    for owner, start, end in spans.tolist():
        if owner not in cut:
            cut[owner] = list(posts[owner])
        cut[owner][start:end] = "\0" * (end - start)
    return ["".join(cut[number]) if number in cut else post for number, post in enumerate(posts)]


def _is_first(keys: Integers) -> NDArray[np.bool_]:
    first = np.zeros(len(keys), bool)
    first[np.unique(keys, return_index=True)[1]] = True
    return first
