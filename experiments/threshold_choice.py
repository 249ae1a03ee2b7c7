"""How thresholds that `evaluate` chooses on a sample of labelled posts fare on the whole file."""

import argparse
import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from offenseval import InputError, evaluate
from offenseval.evaluation.thresholds import Goal, at_thresholds, choose


def trial(whole, size, target, rng):
    rows = rng.integers(len(whole.posts), size=size)
    sample = replace(whole, posts=whole.posts.iloc[rows], logits=whole.logits[rows])
    try:
        choice = vars(choose(sample, target)[1])
    except InputError:
        return {"refused": True}
    safe = choice["threshold_high" if target.figure == "precision" else "threshold_low"]
    thresholds = np.clip([choice["threshold"], safe], 1e-9, 1 - 1e-9)
    true, when_safe = at_thresholds(whole, thresholds)[target.figure]
    low, high = (choice[f"{target.figure}_{end}"] for end in ("low", "high"))
    return {
        "refused": False,
        "too_few": choice["too_few"],
        "true": true,
        "reached": true >= target.least,
        "in_interval": low <= true <= high,
        "safe_reached": when_safe >= target.least,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="Labelled posts on which the shipped model did not train.")
    parser.add_argument("--gold")
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args()
    whole = evaluate.run(arguments.file, gold=arguments.gold).predictions
    logging.disable()
    rng, rows = np.random.default_rng(0), {}
    for target in (Goal("precision", 0.9), Goal("recall", 0.9)):
        for size in (100, 500):
            trials = pd.DataFrame(trial(whole, size, target, rng) for _ in range(arguments.trials))
            rows[f"{target.figure} {target.least}, {size} posts"] = trials.astype(float).mean()
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
