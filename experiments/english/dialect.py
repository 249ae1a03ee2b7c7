"""Give posts the grammar and spelling of African-American English, which changes no label.

In the public sets those marks come mostly in offensive posts, so a model takes them for offence.
"""

import re

PRONOUN = r"\b(i|you|he|she|we|they|it)"
BE = r"(?: am| is| are|['’](?:m|s|re))"
RULES = [
    (rf"{PRONOUN}{BE} (?:going|about) to\b", [r"\1 finna", r"\1 gon", r"\1 bout to"]),
    (rf"{PRONOUN}(?: will|['’]ll)\b", [r"\1 finna", r"\1 gon"]),
    (rf"{PRONOUN}{BE} (?:not|never)\b", [r"\1 ain't", r"\1 aint"]),
    (r"\b(?:is|are|have|has|did)n['’]?t\b", ["ain't", "aint"]),
    (rf"{PRONOUN}(?: has| have|['’]ve) been\b", [r"\1 been"]),
    (rf"{PRONOUN}{BE} (\w+ing)\b", [r"\1 be \2", r"\1 \2", r"\1 stay \2", r"\1 been \2"]),
    (rf"{PRONOUN}{BE}\b", [r"\1", r"\1 be"]),
    (r"\b(he|she|it) (\w{3,}[^\Ws])s\b", [r"\1 \2"]),
    (r"\bdoes(?:n['’]?t| not)\b", ["don't"]),
    (r"\b(\w{2,}in)g\b", [r"\1", r"\1'"]),
    (r"\bth(at|is|em|ey|e)\b", [r"d\1", r"th\1", r"th\1"]),
    (r"\byour\b", ["yo", "ya"]),
    (r"\btrying to\b", ["tryna"]),
]


def in_dialect(text, rng):
    for pattern, forms in RULES:
        if rng.random() < 0.8:
            text = re.sub(pattern, rng.choice(forms), text, flags=re.IGNORECASE)
    return text


def dialect_posts(posts, rng, count):
    """Return short posts in dialect. Few are offensive, to make up for the public sets."""
    posts = posts[(posts["text"].str.len() < 110) & posts["text"].str.contains(r"ing\b|n't|'ll")]
    harmless, offensive = posts[posts["label"] < 0.15], posts[posts["label"] > 0.85]
    posts = posts.loc[[*harmless.index[:count], *offensive.index[: count // 6]]]
    changed = posts["text"].map(lambda text: in_dialect(text, rng))
    return posts.assign(text=changed)[changed != posts["text"]]
