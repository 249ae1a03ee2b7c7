"""Any text as LaTeX, and an estimate of its printed width."""

import re
from textwrap import wrap

import emoji

OTHER_SCRIPTS = (
    "% Other scripts need LuaLaTeX or XeLaTeX and a font that has them. pdfLaTeX shows codes.",
    r"\providecommand{\otherscript}[2]{\ifdefined\Umathcode#1\else[#2]\fi}",
)
_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        # At the start of a row these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
_BEYOND_T1 = re.compile("(?:[^ -~¡-ž–—‘’“”†…€−]|[ĦħĸĿŀŉŦŧ])+")

# In points, for Computer Modern at 9 pt: a paper's \footnotesize. Times is narrower.
_WIDTHS = {
    **dict.fromkeys("il.,:;'!|[]", 2.6),
    **dict.fromkeys(" -()fjrstI", 3.6),
    **dict.fromkeys("0123456789acegovz", 4.65),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw+−<>=&_", 7.2),
    **dict.fromkeys("mMW%@#—…", 9.0),
}
_USUAL_WIDTH = 5.2
_CODE_WIDTH = 42.0  # of a character that is shown as U+0627
_PIECE = 4  # characters of a word that is too long for its line


def plain(cell: str) -> str:
    """Return a cell on one line. No text font has emoji, so they are named."""
    return " ".join((cell if cell.isascii() else emoji.demojize(cell, ("[", "]"))).split())


def width(text: str) -> float:
    """Return about how many points wide a plain text is."""
    coded = sum(map(len, _BEYOND_T1.findall(text)))
    return sum(_WIDTHS.get(letter, _USUAL_WIDTH) for letter in text) + coded * _CODE_WIDTH


def escaped(text: str, room: float | None = None) -> str:
    """Return a plain text as LaTeX. A word that is wider than `room` may be broken anywhere."""
    if room is not None:
        words = (wrap(word, _PIECE) if width(word) > room else [word] for word in text.split())
        return " ".join(r"\allowbreak{}".join(map(escaped, pieces)) for pieces in words)
    code = _BEYOND_T1.sub(_other_script, _LIGATURE.sub(r"\1{}", text.translate(_ESCAPES)))
    # After one of booktabs' rules, a parenthesis too may open an argument.
    return f"{{}}{code}" if code.startswith("(") else code


def _other_script(match: re.Match[str]) -> str:
    codes = " ".join(f"U+{ord(character):04X}" for character in match[0])
    return rf"\otherscript{{{match[0]}}}{{{codes}}}"
