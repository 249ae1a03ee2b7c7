"""Macro-F1 of the shipped model when the words of a set are disguised, harmless posts' too."""

import sys
from random import Random

import pandas as pd
from corpora import ROOT, arguments, development, tests

import offenseval
from offenseval.metrics import macro_f1
from offenseval_features.disguise import KINDS, MIXED, disguise_text

sys.path.append(str(ROOT / "experiments"))
from unseen_disguises import UNSEEN_KINDS


def disguised(texts, kind, share):
    rng = Random(0)
    return [disguise_text(text, kind, rng, share) for text in texts]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--development", action="store_true", help="not the 2020 test")
    given = parser.parse_args()
    if given.development:
        sets = development(given.data, "A")
        posts = pd.concat(sets[name] for name in ("2020 paper's", "ours, on SOLID", "sample"))
    else:
        posts = tests(given.data, "A")["2020"]
    kinds = {name: name for name in (MIXED, *KINDS)}
    if not given.development:
        kinds |= {f"unseen: {name}": kind for name, kind in UNSEEN_KINDS.items()}
    model = offenseval.load()
    clean = macro_f1(posts["label"], model.predict(posts["text"]))
    print(f"clean: {clean:.3f}. The change with half of the words disguised, and with all:")
    for name, kind in kinds.items():
        scores = [
            macro_f1(posts["label"], model.predict(disguised(posts["text"], kind, share)))
            for share in (0.5, 1)
        ]
        print(f"{name:24}", *(f"{score - clean:+.3f}" for score in scores))
