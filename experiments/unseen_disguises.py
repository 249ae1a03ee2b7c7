"""Disguises that no rule and no training example of the project was made for.

Each is a function that `offenseval_features.disguise.disguise_text` takes as its `kind`. Nothing
outside `experiments/` may use them, or they would stop being unseen.
"""

import re
from random import Random

from offenseval_features.disguise import TYPO_KINDS, Disguise, substitute

SOUNDS = (
    ("ck", "kk"), ("ph", "f"), ("f", "ph"), ("er$", "ah"), ("ing$", "in"), ("s$", "z"), ("oo", "u"),
    ("c(?=[aou])", "k"), ("i", "y"), ("ee", "ea"), ("x", "ks"), ("th", "d"), ("u", "oo"),
)  # fmt: skip
TURNED = str.maketrans("abcdefghijkmnpqrtuvwy", "ɐqɔpǝɟƃɥᴉɾʞɯudbɹʇnʌʍʎ")
DRAWN = {
    "a": ["/\\"],
    "d": ["|)"],
    "h": ["|-|"],
    "k": ["|<"],
    "o": ["()"],
    "w": ["vv"],
    "m": ["rn"],
}


def by_sound(word: str, rng: Random) -> str:
    rules = [rule for rule in SOUNDS if re.search(rule[0], word.lower())]
    return re.sub(*rng.choice(rules), word.lower(), count=1) if rules else word


def scrambled(word: str, rng: Random) -> str:
    return word[0] + "".join(rng.sample(word[1:-1], len(word) - 2)) + word[-1]


def backwards(word: str, rng: Random) -> str:
    return word[::-1]


def upside_down(word: str, rng: Random) -> str:
    return word.lower().translate(TURNED)[::-1]


def pig_latin(word: str, rng: Random) -> str:
    return re.sub("^([^aeiou]*)(.*)", r"\2\1ay", word.lower())


def emoji_inside(word: str, rng: Random) -> str:
    place = rng.randrange(1, len(word) - 1)
    return word[:place] + rng.choice("🌸⭐🔥🍩") + word[place + 1 :]


def wrong_vowel(word: str, rng: Random) -> str:
    places = [place for place in range(1, len(word)) if word[place] in "aeiou"]
    if not places:
        return word
    place = rng.choice(places)
    return word[:place] + rng.choice("aeiouy".replace(word[place], "")) + word[place + 1 :]


def stuttered(word: str, rng: Random) -> str:
    return word[:2] * rng.randint(1, 2) + word


def padded(word: str, rng: Random) -> str:
    return rng.choice("xzq").join(word)


UNSEEN_KINDS: dict[str, Disguise] = {
    "by-sound": by_sound,
    "scrambled": scrambled,
    "drawn": lambda word, rng: substitute(word, rng, DRAWN),
    "backwards": backwards,
    "upside-down": upside_down,
    "pig-latin": pig_latin,
    "emoji-inside": emoji_inside,
    "wrong-vowel": wrong_vowel,
    "stuttered": stuttered,
    "padded": padded,
}
# The composer's results are for these seven, none of which it was trained on.
UNSEEN_BY_COMPOSER = {
    name: (TYPO_KINDS | UNSEEN_KINDS)[name]
    for name in (
        "dropped",
        "no-vowels",
        "keyboard-slip",
        "by-sound",
        "scrambled",
        "doubled",
        "drawn",
    )
}
