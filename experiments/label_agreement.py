"""How far our model-made labels agree with those of the 2020 paper's development sets.

annotations/blind_a.tsv and blind_b.tsv each label 100 of its posts, with its labels hidden.

    python experiments/label_agreement.py [DATA]
"""

import sys
from pathlib import Path

import pandas as pd

from offenseval import agreement
from offenseval.data import official
from offenseval.report.terminal import show

ROOT = Path(__file__).parents[1]


def main(data=ROOT.parent / "shared" / "data"):
    for task, dataset in official.DEVELOPMENT.items():
        theirs = official.find(dataset.posts, data)
        if theirs is None:
            sys.exit(f"{dataset.posts} is missing. Run `offenseval fetch development`.")
        ours = ROOT / "annotations" / f"blind_{task.lower()}.tsv"
        result = agreement.run([ours, theirs], task=task)
        show(result.coefficients.drop(columns="annotators"), title=f"Task {task}")
        show(pd.DataFrame(result.disagreements["votes"].value_counts()).reset_index())


if __name__ == "__main__":
    main(*sys.argv[1:])
