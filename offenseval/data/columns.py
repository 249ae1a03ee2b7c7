"""The names that people give their columns."""

import re
from collections.abc import Iterable, Sequence

from offenseval_features.exceptions import InputError

# Each list is in order of preference, and written as `key` gives it.
ID = ("id", "tweetid", "postid", "commentid", "messageid", "textid", "idstr", "revid", "uid")
TEXT = (
    *("text", "tweet", "commenttext", "tweettext", "fulltext", "posttext", "messagetext"),
    *("comment", "post", "message", "body", "content", "sentence", "review", "document"),
    *("texts", "tweets", "comments", "posts", "messages"),
    *("tekst", "texte", "texto", "testo", "kommentar", "comentario", "commentaire"),
    *("metin", "yorum", "κείμενο", "σχόλιο", "نص", "النص", "تعليق"),
)
LABEL = (
    *("label", "labels", "goldlabel", "gold", "class", "category", "annotation", "target", "y"),
    *("etiket", "etiqueta", "étiquette", "klasse", "ετικέτα", "تصنيف", "التصنيف"),
)
AVERAGE = ("average", "avgconf", "avg", "confidence")
STD = ("std", "confstd", "stdev")
USUAL = frozenset((*ID, *TEXT, *LABEL, *AVERAGE, *STD, "subtaska", "subtaskb", "subtaskc"))
KEPT = "input_"  # goes before the name of a kept column where that name is taken


def key(name: str) -> str:
    """Return a column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def find(columns: Iterable[str], names: Sequence[str], source: object) -> str | None:
    """Return the column that has the first of `names`, or None. Two that have it are an error."""
    columns = list(columns)
    for name in names:
        matches = [column for column in columns if key(column) == key(name)]
        if len(matches) > 1 and [match.strip() for match in matches].count(name) != 1:
            raise InputError(
                f"{source}: {len(matches)} columns are called {name!r}. Rename all but one."
            )
        if matches:
            return name if name in matches else matches[0]
    return None


def require(columns: Iterable[str], name: str, source: object) -> str:
    """Return the column that the user named."""
    columns = list(columns)
    found = find(columns, [name], source)
    if found is None:
        raise InputError(f"{source}: there is no column {name!r}. {listing(columns)}")
    return found


def listing(columns: Sequence[str]) -> str:
    """Return a sentence that lists a file's columns, for a message."""
    shown = ", ".join(repr(column[:40]) for column in columns[:12])
    return f"Its columns are {shown}{', …' if len(columns) > 12 else '.'}"
