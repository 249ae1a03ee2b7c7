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
from offenseval.study.bench import Bench
from offenseval.study.setting import PAPER_GROUPS, Setting, expand
from offenseval.study.sweep import score_fits
from offenseval.study.system import best_trial, plan_choice

CANDIDATES = ("all", "all,words", "all,words,chars", "embeddings,words,chars")

if __name__ == "__main__":
    given = arguments(__doc__, "AB")
    for task in given.only:
        own = Path(__file__).parents[2] / "annotations" / f"development_{task.lower()}.tsv"
        setting = Setting(given.data, dev=own)
        olid = Sources(given.data).training(task, "gold")
        training = setting.training(task, without=[olid.posts])
        development = replace(setting, dev=None).development(task, training)
        others = {"ours": setting.development(task, training), "OLID training": olid}
        bench = Bench(
            setting.make_groups(expand(",".join(CANDIDATES)), training), training.posts, task
        )
        best = best_trial(bench, plan_choice(training.posts, task, PAPER_GROUPS), development)
        fits = bench.fit([[replace(best, groups=expand(name)) for name in CANDIDATES]])
        table = pd.DataFrame({"groups": CANDIDATES})
        for title, posts in {"development": development, **others}.items():
            table[title] = list(score_fits(bench, fits, posts).values())
        show(table, title=f"Task {task}, threshold {best.threshold:g}")
