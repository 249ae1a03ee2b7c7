"""Choose the groups that `submit` trains on by default, without a test set.

Each candidate trains on SOLID, at the threshold that is best on the paper's development set. It is
then scored on two other sets: the project's model-labelled one, and OLID's training file.
"""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from common import arguments

from offenseval.data.sources import Sources
from offenseval.report.terminal import show
from offenseval.study.bench import Bench, Trial
from offenseval.study.setting import Setting, expand
from offenseval.study.sweep import best_range, score_fits, steps

CANDIDATES = ("all", "all,words", "all,words,chars", "embeddings,words,chars")
SPANS = {"A": (0.38, 0.52), "B": (0.30, 0.44)}  # around the peaks of Figure 1

if __name__ == "__main__":
    given = arguments(__doc__, SPANS)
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
        rows = []
        for name in CANDIDATES:
            fits = bench.fit([[Trial(expand(name), threshold) for threshold in steps(SPANS[task])]])
            scores = score_fits(bench, fits, development)
            best = list(scores)[best_range(list(scores.values()))[1]]
            row = {"groups": name, "threshold": best.threshold, "development": scores[best]}
            for title, posts in others.items():
                row[title] = score_fits(bench, {best: fits[best]}, posts)[best]
            rows.append(row)
        show(pd.DataFrame(rows), title=f"Task {task}")
