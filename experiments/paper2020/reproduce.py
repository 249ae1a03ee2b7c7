"""Fromknecht and Palmer (2020) beside ours: Table 2, Figure 1 and the 2020 tests."""

from pathlib import Path

import pandas as pd
from common import WORK, arguments

from offenseval import ablate, submit, threshold
from offenseval.data.official import TEST_2020, find
from offenseval.report.terminal import show
from offenseval.study.thresholds import summarise

ANNOTATIONS = Path(__file__).parents[2] / "annotations"
TABLE_2 = {
    "embeddings": (0.796, 0.821),
    "embeddings + entities": (0.798, 0.832),
    "embeddings + pos": (0.812, 0.821),
    "embeddings + lexical": (0.803, 0.812),
    "embeddings + dependency": (0.819, 0.809),
    "all": (0.819, 0.835),
    "all - entities": (0.816, 0.824),
    "all - pos": (0.816, 0.827),
    "all - lexical": (0.819, 0.835),
    "all - dependency": (0.809, 0.823),
}
THRESHOLDS = {
    "A": {"development": 0.40, "olid-test": 0.44, "compromise": 0.42},
    "B": {"development": 0.33, "olid-test": 0.47, "compromise": 0.38},
}
TESTS = {"A": 0.882, "B": 0.617}


def table_2(data):
    for column, task in enumerate("AB"):
        ours = ablate.run(task, data=data, output=WORK / f"ablation_{task}")
        unscaled = ablate.run(task, data=data, groups=["all"], paper=True).set_index("features")
        names = ours["features"]
        ours.insert(2, "the paper", names.map({k: v[column] for k, v in TABLE_2.items()}))
        ours.insert(3, "--paper", names.map(unscaled["macro_f1"]))
        show(ours.drop(columns=["study", "note"]), title=f"Table 2, task {task}")


def danish(data):
    folder = data / "offenseval2020" / "da"
    options = {"train": folder / "offenseval-da-training-v1.tsv", "language": "da"}
    folded = ablate.run(seeds=3, **options)
    tested = ablate.run(dev=folder / "test.tsv", gold=folder / "danish-goldlabels.csv", **options)
    vectors = ablate.run(groups=["embeddings"], **options)
    tables = {"cross-validated": folded, "on the test": tested, "the vectors alone": vectors}
    for title, rows in tables.items():
        show(rows.drop(columns=["study", "note"]), title=f"Table 2 in Danish, {title}")


def figure_1(data):
    best = summarise(threshold.run(data=data, output=WORK / "thresholds"))
    best["the paper's threshold"] = [
        THRESHOLDS[task][chooser] if strategy == "average" else None
        for task, strategy, chooser in best[["task", "strategy", "best on"]].to_numpy()
    ]
    show(best, title="Figure 1", caption=f"The curves are in {WORK / 'thresholds'}.")


def own_development(data):
    for task in "AB":
        dev = ANNOTATIONS / f"development_{task.lower()}.tsv"
        rows = threshold.run(task, data=data, dev=dev, output=WORK / f"own_development_{task}")
        show(summarise(rows), title=f"The sweep on {dev.name}", caption=rows.attrs["notes"][task])


def tests(data):
    rows = []
    for task, theirs in TESTS.items():
        test, gold = find(TEST_2020[task].posts, data), find(TEST_2020[task].gold, data)
        recipes = {"default": {}, "--groups all": {"groups": ["all"]}, "--paper": {"paper": True}}
        for recipe, options in recipes.items():
            result = submit.run(task, test, WORK / f"{task}.zip", gold=gold, data=data, **options)
            rows.append({"task": task, "the paper": theirs, "recipe": recipe, **vars(result)})
    show(pd.DataFrame(rows).drop(columns="output"), title="The 2020 tests")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (table_2, danish, figure_1, own_development, tests)}
    given = arguments(__doc__, parts)
    for name in given.only:
        parts[name](given.data)
