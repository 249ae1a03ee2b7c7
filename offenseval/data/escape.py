"""Keep users' text as text wherever it is shown."""

import re

# C0 and C1 controls but the line feed, the marks that reorder a line, and lone surrogates.
CONTROL = "\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_control = re.compile(f"[{CONTROL}]")


def printable(text: str) -> str:
    r"""Spell out the characters that a terminal would obey.

    >>> printable("a\x1b[2Jb")
    'a\\x1b[2Jb'
    """
    return _control.sub(lambda match: ascii(match[0])[1:-1], text)
