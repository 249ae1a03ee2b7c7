"""Score the shipped models and their peers on the test sets, and tabulate the thresholds."""

import numpy as np
import pandas as pd
import peers
from corpora import arguments, cases, development, tests

import offenseval
from offenseval.metrics import interval


def cell(gold, predicted):
    found = interval(gold, predicted)
    return f"{found.value:.3f} ({found.low:.3f} to {found.high:.3f})"


def on_tests(data):
    others = {
        "alt-profanity-check": peers.profanity_check(),
        "fastText": peers.fasttext(data),
        "toxic-bert": peers.toxic_bert(),
    }
    for task in "ABC":
        systems = {"offenseval": offenseval.load(task=task).predict} | (
            others if task == "A" else {}
        )
        for name, posts in tests(data, task).items():
            for system, predict in systems.items():
                print(
                    name,
                    task,
                    system,
                    cell(posts["label"], predict(posts["text"].tolist())),
                    flush=True,
                )
    posts = cases("A", ["test"])
    for system, predict in ({"offenseval": offenseval.load().predict} | others).items():
        right = predict(posts["text"].tolist()) == posts["label"]
        flagged = ~right[posts["kind"] == "group named"]
        print(
            f"cases, {system}: {right.sum()} of {len(right)} right;",
            f"{flagged.sum()} of {len(flagged)} that name a group flagged",
        )
        if system == "offenseval":
            print("  wrong:", posts["kind"][~right].value_counts().to_dict())
    friendly = posts["text"][posts["kind"] == "friendly swearing"]
    print(
        "friendly swearing:",
        pd.DataFrame(offenseval.classify(friendly))["type"].value_counts(dropna=False).to_dict(),
    )


def on_development(data):
    model, sets = offenseval.load(), development(data, "A")
    posts = pd.concat(posts for name, posts in sets.items() if name != "sample")
    shares, gold = model.predict_proba(posts["text"])[:, 1], (posts["label"] == "OFF").to_numpy()
    print(f"\n{len(posts):,} real development posts, {gold.mean():.0%} OFF")
    print("threshold, precision, recall, harmless posts flagged")
    for threshold in sorted({0.2, model.threshold, 0.5, 0.7, 0.9}):
        flagged = shares > threshold
        print(
            f"{threshold:.2f} {gold[flagged].mean():.2f} {flagged[gold].mean():.2f}",
            f"{flagged[~gold].mean():.1%}",
        )
    bands = pd.DataFrame({"predicted": shares, "observed": gold}).groupby(
        np.minimum(shares * 5, 4.9) // 1
    )
    print(bands.mean().round(2).assign(posts=bands.size()))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--development", action="store_true", help="leave the test sets alone")
    given = parser.parse_args()
    if not given.development:
        on_tests(given.data)
    on_development(given.data)
