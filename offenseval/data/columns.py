"""The names that people give their columns."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from offenseval_features.exceptions import InputError

# Each list is in order of preference, and written as `key` gives it.
ID = ("id", "commentid", "messageid", "tweetid", "postid", "textid", "idstr", "revid", "uid")
TEXT = (
    *("text", "tweet", "commenttext", "tweettext", "fulltext", "posttext", "messagetext"),
    "textoriginal",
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
# The objects of JSON in which a usual name is looked for: `tweet.full_text`, `data.text`.
WRAPPERS = frozenset((*TEXT, "data", "snippet", "toplevelcomment"))
KEPT = "input_"  # goes before the name of a kept column where that name is taken


@lru_cache(1024)
def key(name: str) -> str:
    """Return a column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def matching(columns: Iterable[str], names: Sequence[str]) -> list[str]:
    """Return the columns that have one of `names`: in that order, and nested ones last."""
    keys = list(map(key, names))
    ranks = {}
    for column in columns:
        *outer, last = map(key, column.split("."))
        if key(column) in keys:
            ranks[column] = (0, keys.index(key(column)))
        elif last in keys and WRAPPERS.issuperset(outer):
            ranks[column] = (len(outer), keys.index(last))
    return sorted(ranks, key=ranks.__getitem__)


def find(columns: Iterable[str], names: Sequence[str], source: object) -> str | None:
    """Return the column that has the first of `names`, or None. Two that have it are an error."""
    found = matching(columns, names)
    same = [column for column in found if key(column) == key(found[0])]
    if len(same) < 2:
        return next(iter(same), None)
    exact = [column for column in same if column.strip() in names]
    if len(exact) != 1:
        raise InputError(
            f"{source}: {len(same)} columns are called {same[0].strip()!r}. Rename all but one."
        )
    return exact[0]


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
