"""Disguises that no rule and no training example of the project was made for.

Each is a function that `offenseval_features.disguise.disguise_text` takes as its `kind`. Nothing
outside `experiments/` may use them, or they would stop being unseen.
"""

import re
from random import Random

from offenseval_features.disguise import Disguise, substitute

KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
SOUNDS = (
    ("ck", "kk"), ("ph", "f"), ("f", "ph"), ("er$", "ah"), ("ing$", "in"), ("s$", "z"), ("oo", "u"),
    ("c(?=[aou])", "k"), ("i", "y"), ("ee", "ea"), ("x", "ks"), ("th", "d"), ("u", "oo"),
)  # fmt: skip
DRAWN = {
    "a": ["/\\"],
    "d": ["|)"],
    "h": ["|-|"],
    "k": ["|<"],
    "o": ["()"],
    "w": ["vv"],
    "m": ["rn"],
}


def dropped(word: str, rng: Random) -> str:
    place = rng.randrange(1, len(word))
    return word[:place] + word[place + 1 :]


def no_vowels(word: str, rng: Random) -> str:
    return word[0] + re.sub("(?i)[aeiou]", "", word[1:])


def keyboard_slip(word: str, rng: Random) -> str:
    place = rng.randrange(1, len(word))
    for row in KEYBOARD:
        if (key := row.find(word[place].lower())) >= 0:
            beside = row[max(key - 1, 0) : key] + row[key + 1 : key + 2]
            return word[:place] + rng.choice(beside) + word[place + 1 :]
    return word


def by_sound(word: str, rng: Random) -> str:
    rules = [rule for rule in SOUNDS if re.search(rule[0], word.lower())]
    return re.sub(*rng.choice(rules), word.lower(), count=1) if rules else word


def scrambled(word: str, rng: Random) -> str:
    return word[0] + "".join(rng.sample(word[1:-1], len(word) - 2)) + word[-1]


def doubled(word: str, rng: Random) -> str:
    return "".join(2 * letter for letter in word)


UNSEEN_KINDS: dict[str, Disguise] = {
    "dropped": dropped,
    "no-vowels": no_vowels,
    "keyboard-slip": keyboard_slip,
    "by-sound": by_sound,
    "scrambled": scrambled,
    "doubled": doubled,
    "drawn": lambda word, rng: substitute(word, rng, DRAWN),
}
