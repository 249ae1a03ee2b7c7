"""Cut a comment into sentences, and place them as JavaScript and Java count."""

import re
from typing import NamedTuple

_NOT_AFTER_ABBREVIATION = "".join(
    rf"(?<!\b{re.escape(word)})" for word in ("Mr", "Mrs", "Ms", "Dr", "St", "vs", "e.g", "i.e")
)
_SENTENCE = re.compile(
    rf"""(?=\S) .*? (?:
        (?: {_NOT_AFTER_ABBREVIATION}\. | [!?…؟।] ) ["'”’)\]]* (?=\s)
        | [。！？]+
        | \S (?= [^\S\n]* (?:\n|\Z) )  # the end of a line
    )""",
    re.VERBOSE,
)


class Sentence(NamedTuple):
    """A sentence, and its place in UTF-16 units, with `end` excluded."""

    text: str
    begin: int
    end: int


def utf16_length(text: str) -> int:
    """Return the length of `text`, with an emoji or other rare character counted twice."""
    return len(text.encode("utf-16-le")) // 2


def sentences(text: str) -> list[Sentence]:
    """Return the sentences of `text`, without the space between them.

    >>> sentences("Hi 👋! Ask Dr. Who.")
    [Sentence(text='Hi 👋!', begin=0, end=6), Sentence(text='Ask Dr. Who.', begin=7, end=19)]
    """
    found, end, last = [], 0, 0
    for match in _SENTENCE.finditer(text):
        begin = end + utf16_length(text[last : match.start()])
        end, last = begin + utf16_length(match[0]), match.end()
        found.append(Sentence(match[0], begin, end))
    return found
