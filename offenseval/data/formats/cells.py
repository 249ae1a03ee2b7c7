"""Write one cell of CSV or JSON so that it stays text, and recognise our own CSV files.

A spreadsheet runs a CSV cell that begins with = + - or @, so we put an apostrophe before it.
Other people's posts may begin with an apostrophe too, so only a file that we marked loses it on
reading. The mark is in the header, where no parser sees it: the first name alone is in quotes.
"""

import json
import re
from collections.abc import Sequence

from offenseval.data.escape import CONTROL

# These patterns are read by both Python's engine and Arrow's.
FORMULA = r"^'*(?: *[=+\-@]|[\t\r\n])"
GUARDED = "^'(" + FORMULA[1:] + ")"
NEGATIVE_NUMBER = r"^-[0-9]+(?:[.,][0-9]+)?$"

_formula = re.compile(FORMULA).match
_special = re.compile('[",;\t\r\n\ufeff]').search
_obeyed = re.compile(f"[{CONTROL}\u2028\u2029]")  # those two end a line for some readers
_dumps = json.JSONEncoder(ensure_ascii=False, default=str).encode


def csv_cell(text: str, is_post: bool = True) -> str:
    """Return a cell of CSV or TSV. Outside a post, a negative number stays a number.

    >>> print(csv_cell("@USER hi"), csv_cell('say "hi"'), csv_cell("-1", is_post=False))
    '@USER hi "say ""hi\""" -1
    """
    if _formula(text) and (is_post or not re.fullmatch(NEGATIVE_NUMBER, text)):
        text = "'" + text
    return _quoted(text) if _special(text) else text


def csv_header(names: Sequence[str], separator: str, marked: bool) -> str:
    """Return the header line, with our mark if a cell may have been changed."""
    cells = [csv_cell(name) for name in names]
    if not marked:
        return separator.join(cells) + "\n"
    first = cells[0] if cells[0].startswith('"') else _quoted(cells[0])
    # With one column, a byte-order mark distinguishes our files from those that quote every name.
    return ("\ufeff" if len(cells) == 1 else "") + separator.join([first, *cells[1:]]) + "\n"


def is_marked(start: bytes) -> bool:
    """Say whether the first bytes of a file are a header that `csv_header` marked."""
    match = re.match(rb'(\xef\xbb\xbf)?"((?:[^"\n]|"")*)"(\n|[,\t].*)', start)
    if match is None:
        return False
    if match[3] == b"\n":
        return bool(match[1])
    # Other writers quote every name, or those that need it.
    needless = not re.search(rb'[",;\t]|^\s|\s$|^$', match[2])
    return needless and bool(re.search(rb'[,\t][^"\s]', re.sub(rb'"[^"]*"', b'""', match[3])))


def json_cell(value: object) -> str:
    r"""Return a value as JSON that is exact, and harmless in a terminal.

    >>> print(json_cell("é\x1b\x9b"))
    "é\u001b\u009b"
    """
    if isinstance(value, float) and value - value != 0:
        return "null"
    text = _dumps(value)
    return text if text.isprintable() else _obeyed.sub(lambda c: f"\\u{ord(c[0]):04x}", text)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
