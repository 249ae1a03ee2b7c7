"""Write the two generated word lists of the tokeniser: emoji shortcodes, and proper names."""

import re
from collections import defaultdict

import emoji

from offenseval_features.text.keywords import FOLDER
from offenseval_features.vectors.store import load_vectors

NAMES = 6_000
# A name's lower-case spelling ranks this many times lower, if it is there at all.
RANK_RATIO = 3
# A people or a faith has a capital too, and makes no name of the rude word beside it.
GROUPS = re.compile(
    r"(\w{3,}ian|\w{3,}can|\w+ese|\w{2,}ish|\w+is[tm]|arab|asian|catholic|chinaman|dutch|french|german"
    r"|greek|hindu|hispanic|iraqi|islam|islamic|israeli|jew|korean|latin[ao]|mormon|muslim|nazi|negro"
    r"|paki|pakistani|sikh|democrat|tory)s?"
)


def shortcodes():
    """Return lines of an emoji and its names: Unicode's, and those of GitHub and Slack."""
    names = defaultdict(set)
    for symbol, entry in emoji.EMOJI_DATA.items():
        symbol = symbol.replace("\ufe0f", "")
        for name in (entry["en"], *entry.get("alias", ())):
            name = name.strip(":").lower()
            if len(symbol) == 1 and name.isascii() and name.replace("_", "").isalnum():
                names[symbol] |= {name} if len(name) > 1 else set()
    return [" ".join([symbol, *sorted(names[symbol])]) for symbol in sorted(names) if names[symbol]]


def proper_names():
    """Return the commonest words that GloVe's text mostly writes with a capital."""
    ranks = {word: rank for rank, word in enumerate(load_vectors("glove").words, 1)}
    names = [
        word.lower()
        for word, rank in ranks.items()
        if word.isascii() and word.isalpha() and word.istitle() and len(word) > 2
        if ranks.get(word.lower(), len(ranks)) > RANK_RATIO * rank
    ]
    return sorted(name for name in names[:NAMES] if not GROUPS.fullmatch(name))


if __name__ == "__main__":
    for name, lines in (("shortcodes", shortcodes()), ("names", proper_names())):
        (FOLDER / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
