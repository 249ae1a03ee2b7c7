"""What disguises cost a LinearSVC on vectors alone, and how much of it the composer wins back.

The model trains on plain posts. The development set is a fifth of OLID's training file.
"""

import argparse
import sys
from pathlib import Path
from random import Random

import pandas as pd
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from offenseval.data.posts import read_posts
from offenseval.folds import make_folds
from offenseval.metrics import macro_f1, paired_difference
from offenseval.report.terminal import show
from offenseval_features.disguise import KINDS, disguise_text
from offenseval_features.groups import make_group

sys.path.append(str(Path(__file__).parents[1]))
from unseen_disguises import UNSEEN_BY_COMPOSER

SHARE = 1.0  # of the words of 4 letters or more, in offensive and harmless posts alike


def unseen(word, rng):
    return rng.choice(list(UNSEEN_BY_COMPOSER.values()))(word, rng)


def main(data, by_kind):
    posts = read_posts(data / "olid" / "olid-training-v1.0.tsv", task="A")
    [fold] = make_folds(posts, 2, split=0.8, scatter_repeats=False, seed=0)
    training, development = posts.iloc[fold.train], posts.iloc[fold.test]
    gold = development["label"]
    models = [
        make_pipeline(make_group(name), LinearSVC(dual=False, class_weight="balanced")).fit(
            training["text"], training["label"]
        )
        for name in ("glove", "composer")
    ]
    kinds = {"mixed": "mixed", "unseen": unseen} | {kind: kind for kind in KINDS if by_kind}
    copies = {"none": development["text"]}
    for name, kind in kinds.items():
        rng = Random(0)
        copies[name] = [disguise_text(text, kind, rng, SHARE) for text in development["text"]]
    rows = []
    for name, texts in copies.items():
        plain, composed = (model.predict(texts) for model in models)
        gain = paired_difference(gold, composed, plain)
        rows.append((name, macro_f1(gold, plain), macro_f1(gold, composed), gain.low, gain.high))
    table = pd.DataFrame(rows, columns=["disguise", "glove", "composer", "gain_low", "gain_high"])
    cost = table["glove"][0] - table["glove"]
    table["won_back"] = (table["composer"] - table["glove"]) / cost.where(cost > 0.01)
    show(table, title=f"Macro-F1 on {len(gold):,} posts")

    # A difference on plain posts is too small for the development set to show.
    plain, composed = (
        cross_val_predict(model[-1], model[0].transform(posts["text"]), posts["label"], cv=5)
        for model in models
    )
    gain = paired_difference(posts["label"], composed, plain)
    show(pd.DataFrame([gain]), title=f"The gain on all {len(posts):,} plain posts, by 5 folds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--by-kind", action="store_true", help="add a row for each kind")
    main(**vars(parser.parse_args()))
