"""The words that a set of vectors lacks, and their neighbours (the paper's section 6)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from offenseval_features.composer.known import KnownWords, nearest
from offenseval_features.exceptions import InputError
from offenseval_features.text.tokeniser import plain_tokeniser
from offenseval_features.text.words import split_words

ALL = "(all)"


def neighbours(words: Sequence[str], known: KnownWords, count: int) -> pd.DataFrame:
    """Return the `count` nearest known words to each word, other than itself: Table 6.

    A word that the tokeniser cuts in pieces, such as "i.d.i.o.t", is read with them joined.
    """
    spelt = ["".join(pieces) for pieces in split_words(words)]
    if "" in spelt:
        raise InputError(f"{words[spelt.index('')]!r} holds no word. Give letters or digits.")
    own = set(known.find(spelt)[0].tolist())
    vectors = (known if len(own) == len(spelt) else known.load()).embed(spelt)[0]
    rows = []
    for place, (found, cosines) in enumerate(
        zip(*nearest(vectors, known.vectors, count + 1), strict=True)
    ):
        word = {"word": words[place], "composed": place not in own}
        others = [(known.words[row], cosine) for row, cosine in zip(found, cosines, strict=True)]
        others = [other for other in others if other[0] != spelt[place]][:count]
        if not vectors[place].any():
            rows.append(word | {"composed": False})
            continue
        for rank, (other, cosine) in enumerate(others, start=1):
            rows.append(word | {"rank": rank, "neighbour": other, "cosine": float(cosine)})
    table = pd.DataFrame(rows, columns=["word", "composed", "rank", "neighbour", "cosine"])
    return table.astype({"rank": "Int64"})


def unknown_words(chunks: Iterable[pd.DataFrame], known: KnownWords, count: int) -> pd.DataFrame:
    """Count the words that the vectors lack, in all posts and then in those of each label.

    Numbers, emoji, handles and links are not words here.
    """
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    sizes: Counter[str] = Counter()
    for chunk in chunks:
        for label, posts in chunk.groupby("label") if "label" in chunk else [(ALL, chunk)]:
            tokens = plain_tokeniser().read(posts["text"].tolist())
            counted = zip(tokens.words, tokens.counts().tolist(), strict=True)
            uses[str(label)].update({word: times for word, times in counted if _is_word(word)})
            sizes[str(label)] += len(posts)
    parts = {label: (sizes[label], uses[label]) for label in sorted(uses)}
    rows = []
    for label, (size, counts) in (
        {ALL: (sizes.total(), sum(uses.values(), Counter()))} | parts
    ).items():
        words = [word for word, _ in counts.most_common()]
        lacking = [
            words[row] for row in np.setdiff1d(range(len(words)), known.find(words)[0]).astype(int)
        ]
        rows.append(
            {
                "label": label,
                "posts": size,
                "words": len(words),
                "lacking": len(lacking),
                "share_of_words": len(lacking) / max(len(words), 1),
                "share_of_uses": sum(counts[word] for word in lacking) / max(counts.total(), 1),
                "commonest": " ".join(lacking[:count]),
            }
        )
    return pd.DataFrame(rows)


def _is_word(token: str) -> bool:
    return token not in ("@user", "url") and token[0] != "'" and any(map(str.isalpha, token))
