"""Choose the groups that `submit` trains on by default, without a test set.

Each candidate trains on SOLID, at the threshold that is best for the paper's groups on the paper's
development set. It is scored there, on the project's model-labelled set, and on OLID's training
file. The models that labelled SOLID learnt from that file, so it favours whatever copies them best.
"""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from common import arguments

from offenseval.data.sources import Sources
from offenseval.report.terminal import show
from offenseval.study.features import TrainingFeatures
from offenseval.study.groups import PAPER_GROUPS, DefaultGroups
from offenseval.study.options import StudyOptions
from offenseval.study.sweep import score_fits
from offenseval.study.system import best_plan, plan_choice

CANDIDATES = ("all", "all,words", "all,words,chars", "embeddings,words,chars")
expand = DefaultGroups().expand

if __name__ == "__main__":
    given = arguments(__doc__, "AB")
    for task in given.only:
        own = Path(__file__).parents[2] / "annotations" / f"development_{task.lower()}.tsv"
        options = StudyOptions(given.data, dev=own)
        olid = Sources(given.data).training(task, "gold")
        training = options.training(task, without=[olid.posts])
        development = replace(options, dev=None).development(task, training)
        others = {"ours": options.development(task, training), "OLID training": olid}
        features = TrainingFeatures(
            options.make_groups(expand(",".join(CANDIDATES)), training), training.posts, task
        )
        best = best_plan(features, plan_choice(training.posts, task, PAPER_GROUPS), development)
        fits = features.fit([[replace(best, groups=expand(name)) for name in CANDIDATES]])
        table = pd.DataFrame({"groups": CANDIDATES})
        for title, posts in {"development": development, **others}.items():
            table[title] = list(score_fits(features, fits, posts).values())
        show(table, title=f"Task {task}, threshold {best.threshold:g}")
