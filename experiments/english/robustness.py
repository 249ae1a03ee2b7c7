"""Macro-F1 of the shipped model when the words of a set are disguised, harmless posts' too."""

import sys
from pathlib import Path
from random import Random

from corpora import arguments, tests

import offenseval
from offenseval.data.posts import read_posts
from offenseval.metrics import macro_f1
from offenseval_features.disguise import KINDS, MIXED, TYPO_KINDS, disguise_text

sys.path.append(str(Path(__file__).parents[1]))
from unseen_disguises import UNSEEN_KINDS


def disguised(texts, kind, share):
    rng = Random(0)
    return [disguise_text(text, kind, rng, share) for text in texts]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument(
        "--development", type=Path, help="labelled posts to tune on, in place of the 2020 test"
    )
    parser.add_argument("--fast", action="store_true", help="the folded table alone")
    given = parser.parse_args()
    groups = {"listed": {name: name for name in (MIXED, *KINDS)}, "repaired": TYPO_KINDS}
    if given.development:
        posts = read_posts(given.development, task="A")
    else:
        posts, groups["unseen"] = tests(given.data, "A")["2020"], UNSEEN_KINDS
    router = offenseval.Router.of(fast=given.fast)

    def score(texts):
        return macro_f1(
            posts["label"], [found.label for found in offenseval.classify(texts, router)]
        )

    clean = score(posts["text"])
    print(f"clean: {clean:.3f}. The change with half of the words disguised, and with all:")
    for group, kinds in groups.items():
        for name, kind in kinds.items():
            scores = [score(disguised(posts["text"], kind, share)) for share in (0.5, 1)]
            print(f"{group:10}{name:16}", *(f"{each - clean:+.3f}" for each in scores))
