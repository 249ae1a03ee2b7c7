"""Tables 1 to 5 of Mishra et al. (2018) beside ours, and our LinearSVC on the same folds.

Each method's result on each fold is cached as it ends, so an interrupted run resumes.
"""

import argparse
import logging
from pathlib import Path

import pandas as pd

from offenseval import compare
from offenseval.neural.comparison import Comparison
from offenseval.neural.methods import METHODS
from offenseval.report.terminal import show

QUICK = [name for name, m in METHODS.items() if not m.characters and m.composer in (None, "cnn")]
SLOW = [name for name in METHODS if name not in QUICK]
SLOW_FOLDS = 3
# The best of three sets of groups, by cross-validation in the first fold's training part.
WIDE_SVM = "svm:words+chars+glove+typed"
# The one recipe that was tried with the shipped network, which has not seen these tweets.
CONTEXT_SVM = f"{WIDE_SVM}+context"
# Table 1's precision, recall and F1, then Table 2's F1 on racism and on sexism.
TWITTER = {
    "hs": (79.14, 77.06, 78.01, 73.24, 72.24),
    "char-hs": (79.48, 69.00, 72.36, None, None),
    "hs+cng": (80.36, 78.20, 79.19, 74.00, None),
    "augmented-hs+cng": (81.28, 77.84, 79.37, 74.40, 74.26),
    "context-hs+cng": (81.39, 77.47, 79.21, 74.26, 73.92),
    "ws": (80.78, 72.83, 75.93, 71.78, 67.38),
    "char-ws": (80.04, 68.17, 71.94, None, None),
    "ws+cng": (83.16, 76.60, 79.31, 74.12, 74.03),
    "augmented-ws+cng": (83.50, 77.20, 79.80, 75.01, 74.44),
    "context-ws+cng": (83.44, 77.06, 79.67, 74.91, 74.18),
}
# Table 3's macro-F1 on W-TOX and W-ATT, then Table 4's F1 on their abusive classes.
WIKIPEDIA = {
    "hs": (88.65, 86.28, 79.24, 75.64),
    "hs+cng": (89.29, 87.32, None, None),
    "augmented-hs+cng": (89.31, 87.33, 80.45, 77.48),
    "context-hs+cng": (89.35, 87.44, 80.53, 77.67),
    "ws": (85.49, 84.35, None, None),
    "ws+cng": (87.12, 85.80, None, None),
    "augmented-ws+cng": (87.02, 85.75, None, None),
    "context-ws+cng": (87.16, 85.81, None, None),
}
SAMPLES = {"wikipedia_talk_5k.csv": "label", "jigsaw_wikipedia_sample.csv": "toxic"}
SAMPLE_SETTINGS = {"longest_ngram": 5, "composer_steps": 300}
CLAIMS = [
    (f"{new}{summary}{tail}", f"{old}{summary}{base_tail}")
    for summary in ("hs", "ws")
    for new, tail, old, base_tail in [
        ("", "+cng", "", ""),
        ("augmented-", "+cng", "", "+cng"),
        ("augmented-", "+cng:lstm", "", "+cng"),
        ("context-", "+cng", "", "+cng"),
        ("char-", "", "", ""),
    ]
]


def points(table):
    """Give the figures as the paper does: out of 100, with two decimals."""
    shares = ["precision", "recall", "f1", "macro_f1", "low", "high", "difference"]
    scaled = {name: 100 * table[name] for name in table if name.split(" ")[0] in shares}
    table = table.assign(**scaled)
    floats = table.select_dtypes(float).columns.difference(["p"])
    return table.assign(**{n: table[n].map("{:.2f}".format, na_action="ignore") for n in floats})


def beside(table, figures, columns):
    paper = pd.DataFrame.from_dict(figures, "index", float, [f"paper {name}" for name in columns])
    return table.join(paper, on=table["method"].str.removesuffix(":lstm")).drop(
        columns="key_0", errors="ignore"
    )


def by_class(comparison, labels):
    table = comparison.classes().query("label in @labels").pivot(index="method", columns="label")
    table.columns = [f"{figure} {label}" for figure, label in table.columns]
    return table.reindex(comparison.methods).reset_index()


def claims(comparison):
    tests = comparison.tests()
    turned = tests.assign(
        method=tests["base"], base=tests["method"], difference=-tests["difference"], t=-tests["t"]
    )
    return pd.DataFrame(CLAIMS, columns=["method", "base"]).merge(pd.concat([tests, turned]))


def tweets(data, methods, scatter_repeats=True, **options):
    path = data / "other" / "waseem_hovy_2016.csv"
    return compare.run(path, methods, scatter_repeats=scatter_repeats, **options)


def twitter(data):
    early = tweets(data, METHODS, first=SLOW_FOLDS)
    quick = tweets(data, QUICK)
    every = Comparison(
        quick.posts, [*quick.results, *(t for t in early.results if t.method in SLOW)]
    )
    names = ["P", "R", "F1", "racism", "sexism"]
    table = beside(every.scores(), TWITTER, names).drop(columns=["paper racism", "paper sexism"])
    show(points(table), title="Table 1")
    show(points(early.scores()[["method", "macro_f1"]]), title=f"The first {SLOW_FOLDS} folds")
    table = beside(by_class(every, ["racism", "sexism"]), TWITTER, names)
    show(points(table.drop(columns=["paper P", "paper R", "paper F1"])), title="Table 2")
    show(points(claims(every)), title="The paper's claims, by paired t-test")
    for base, method in [("ws", "ws+cng"), ("ws+cng", "augmented-ws+cng")]:
        changes = every.corrections(base, method)
        counts = pd.crosstab(changes["change"], changes["gold"]).reset_index()
        show(counts, title=f"Table 5, counted: {method} over {base}")


def svm(data):
    both = tweets(data, ["augmented-ws+cng", "svm", WIDE_SVM])
    show(points(both.scores()), title="The LinearSVC on the same folds")
    show(points(both.tests()))
    together = tweets(data, ["svm", WIDE_SVM], scatter_repeats=False)
    show(points(together.scores()), title="With each post's repeats in one fold")


def context(data):
    both = tweets(data, [WIDE_SVM, CONTEXT_SVM])
    show(points(both.scores()), title="With and without the context group")
    show(points(both.tests()))


def wikipedia(data):
    for name, column in SAMPLES.items():
        comparison = compare.run(
            data / "other" / name, WIKIPEDIA, split=0.6, label_column=column, **SAMPLE_SETTINGS
        )
        table = comparison.scores()[["method", "macro_f1", "low", "high", "seconds"]]
        table = table.merge(by_class(comparison, ["1"]))
        table = beside(table, WIKIPEDIA, ["W-TOX", "W-ATT", "W-TOX abusive", "W-ATT abusive"])
        show(points(table), title=f"Tables 3 and 4 in form, on a sample: {name}")
        show(points(claims(comparison)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (twitter, wikipedia, svm, context)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    for part in arguments.only:
        parts[part](arguments.data)
