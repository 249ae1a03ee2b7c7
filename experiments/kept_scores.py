"""Record the scores that the models in tests/model/formats must keep.

Run it after a deliberate change to the tokeniser. It also halves and doubles each of the
tokeniser's prices, and counts those whose change moves a kept score. With --search, it tries to add
a post for each change that moves none.
"""

import argparse
import json
import re
import sys
from dataclasses import replace
from pathlib import Path
from random import Random
from string import ascii_lowercase
from unittest.mock import patch

import numpy as np

import offenseval
from offenseval_features.disguise import KINDS
from offenseval_features.text import compiling

FOLDER = Path(__file__).parents[1] / "tests" / "model" / "formats"
PRICED = ("compounds", "joins", "markup", "names", "repair", "respell")
FORMS = (
    "{}",
    "{}",
    "{}",
    "{}",
    "@{}",
    "&{}",
    "{}7",
    "{0}{1}",
    "{0} {1}",
    "{0}_{1}",
    "{0}a",
    "my{}",
    "My{}",
)
CANDIDATES, AT_ONCE, NOTICED = 6_000, 50, 1e-3


def prices():
    """Yield the name and value of each price, with the modules that use it."""
    package = compiling.__package__
    modules = [module for name, module in sys.modules.items() if name.startswith(f"{package}.")]
    for home in PRICED:
        for name, value in list(vars(sys.modules[f"{package}.{home}"]).items()):
            if name.isupper() and name != "NEVER" and np.asarray(value).dtype == float:
                yield name, value, [m for m in modules if vars(m).get(name) is value]


def respelt(word, rng):
    """Return the word with a slip or a sign of a sort that `KINDS` lacks."""
    at = rng.randrange(len(word))
    return rng.choice(
        [
            word[:at] + rng.choice(ascii_lowercase) + word[at + 1 :],
            word[:at] + word[at + 1 :],
            "".join(letter * rng.choice([1, 2]) for letter in word),
            re.sub(r"(.)\1", r"\1\1\1", word),
            word.translate(str.maketrans("ilcsuv", "likzvu")),
            rng.choice(["*{}", "{}*", "|{}|", "*{}*"]).format(word),
            word + rng.choice("aie"),
        ]
    )


def candidates(model):
    """Return the model's words, in one or two disguises and in several forms."""
    rng, kinds = Random(0), [*KINDS.values(), *[respelt] * 16]
    words = [word for word in model.tokeniser.lexicon.words if word.isalpha() and len(word) > 1]

    def word():
        spelt = rng.choice(words)
        for kind in rng.sample(kinds, rng.choice([0, 1, 1, 2])):
            spelt = kind(spelt, rng) if len(spelt) > 2 else spelt
        return spelt.title() if rng.random() < 0.2 else spelt

    return [rng.choice(FORMS).format(word(), word()) for _ in range(CANDIDATES)]


def search(model, posts, more):
    """Change each price, and keep in `posts` one whose score moves: their own, or one of `more`."""
    compiling.INTERPRETED_WORK = 10**15  # compiled code would hold the old prices
    pool = [*posts, *more]
    before, missed = model.decision_function(pool), []
    for name, value, modules in prices():
        for factor in (0.5, 2):
            changed = tuple(v * factor for v in value) if type(value) is tuple else value * factor
            for module in modules:
                patch.object(module, name, changed).start()
            model = model.over(replace(model.tokeniser))  # its indexes hold some prices
            for start in range(0, len(pool), AT_ONCE):
                part = slice(start, start + AT_ONCE)
                moved = abs(model.decision_function(pool[part]) - before[part]) > NOTICED
                if moved.any():
                    posts.append(pool[start + moved.argmax()])
                    break
            else:
                print(f"No post notices {name} × {factor}.")
                missed.append(name)
            patch.stopall()
    counts = [missed.count(name) for name, *_ in prices()]
    print(
        f"Of {len(counts)} prices, the kept scores notice both changes of {counts.count(0)}, "
        f"one of {counts.count(1)}, and neither of {counts.count(2)}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--search", action="store_true")
    path = FOLDER / "scores.json"
    posts = list(json.loads(path.read_text(encoding="utf-8")))
    models = {file.stem: offenseval.load(file) for file in sorted(FOLDER.glob("*.model"))}
    english = models["1-english"]
    search(english, posts, candidates(english) if parser.parse_args().search else [])
    lines = []
    for post in dict.fromkeys(posts):
        logits = {
            stem: [
                round(x, 5)
                for name in model.head_names
                for x in model.logits([post], [name])[name][0].tolist()
            ]
            for stem, model in models.items()
        }
        lines.append(f"{json.dumps(post)}: {json.dumps(logits)}")
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
