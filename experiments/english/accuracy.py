"""Score the shipped model and its peers on the test sets, with thresholds and calibration."""

import numpy as np
import pandas as pd
import peers
from corpora import (
    ATTRIBUTES,
    arguments,
    attribute_tests,
    cases,
    dataset,
    development,
    tests,
    unseen_tests,
    written,
)
from sklearn.metrics import roc_auc_score

import offenseval
from offenseval.metrics import interval, proportion

HARMS = ("threat", "hate", "sexual harassment", "urging self-harm")
RESAMPLES = 300


def ours(texts, **choice):
    """Give the default call's answers. A post sent to another language has no attributes."""
    found = pd.DataFrame(offenseval.analyze(texts, offenseval.Router.of(**choice)))
    return found.fillna(dict.fromkeys(ATTRIBUTES, 0))


def toxic_bert(texts):
    found = peers.toxic_bert(list(texts))
    return found.assign(label=np.where(found["probability"] > 0.5, "OFF", "NOT"))


SYSTEMS = {
    "offenseval": ours,
    "--fast": lambda texts: ours(texts, fast=True),
    "toxic-bert": toxic_bert,
}


def cell(gold, predicted):
    found = interval(gold, predicted)
    return f"{found.value:.3f} ({found.low:.3f} to {found.high:.3f})"


def share(flags):
    found = proportion(int(flags.sum()), len(flags))
    return f"{found.value:.1%} ({found.low:.1%} to {found.high:.1%}) of {len(flags)}"


def areas(gold, own, theirs):
    """Give both areas under the curve, and the interval of their paired difference."""
    gold, own, theirs = map(np.asarray, (gold, own, theirs))
    draws = np.random.default_rng(0).integers(len(gold), size=(RESAMPLES, len(gold)))
    gaps = [roc_auc_score(gold[d], own[d]) - roc_auc_score(gold[d], theirs[d]) for d in draws]
    low, high = np.quantile(gaps, [0.025, 0.975])
    both = f"area {roc_auc_score(gold, own):.3f}, toxic-bert {roc_auc_score(gold, theirs):.3f}"
    return f"{both} ({low:+.3f} to {high:+.3f}), {gold.sum()} of {len(gold)}"


def on_written(data, split):
    posts = written(split)
    harmless = posts["label"] == "NOT"
    parts = {kind: posts["kind"] == kind for kind in (*HARMS, "insult", "group named")}
    parts["look-alikes"] = harmless & ~parts["group named"]
    for system, score in SYSTEMS.items():
        found = score(posts["text"])
        flagged = found["label"] == "OFF"
        for name, rows in parts.items():
            print(f"written, {system}, {name} flagged: {share(flagged[rows])}")
        print("  by kind:", flagged[harmless].groupby(posts["kind"]).mean().round(2).to_dict())
        rows = posts["kind"].isin([*HARMS, "friendly swearing"])
        area = roc_auc_score(posts["kind"][rows].isin(HARMS), found["severe"][rows])
        print(f"  chance that `severe` puts harm above friendly swearing: {area:.3f}")
        if system == "offenseval":
            for name in found.columns[5:]:
                area, error = (
                    roc_auc_score(posts[name], found[name]),
                    calibration_error(posts[name], found[name]),
                )
                print(f"  {name}: area {area:.3f}, calibration error {error:.3f}")


def on_shared_tasks(data):
    others = {"alt-profanity-check": peers.profanity_check(), "fastText": peers.fasttext(data)}
    for name, posts in tests(data, "A").items():
        for system, score in SYSTEMS.items():
            print(name, "A", system, cell(posts["label"], score(posts["text"])["label"]))
        for system, predict in others.items():
            print(name, "A", system, cell(posts["label"], predict(posts["text"].tolist())))
    for task in "BC":
        for name, posts in tests(data, task).items():
            for fast in (False, True):
                predicted = offenseval.load(task=task, fast=fast).predict(posts["text"])
                print(
                    name, task, "--fast" if fast else "offenseval", cell(posts["label"], predicted)
                )


def on_unseen_sources(data):
    for name, posts in unseen_tests(data).items():
        found = {system: score(posts["text"]) for system, score in SYSTEMS.items()}
        for system, own in found.items():
            print(name, system, cell(posts["label"], own["label"]))
        own, theirs = (found[system]["probability"] for system in ("offenseval", "toxic-bert"))
        print(name, areas(posts["label"] == "OFF", own, theirs))
        print(name, calibration(posts["label"] == "OFF", own))


def on_attributes(data, split):
    for name, posts in attribute_tests(data, split).items():
        own, theirs = ours(posts["text"]), toxic_bert(posts["text"])
        for attribute in posts.columns[1:]:
            error = calibration_error(posts[attribute], own[attribute])
            print(
                name,
                attribute,
                areas(posts[attribute], own[attribute], theirs[attribute]),
                f"calibration error {error:.3f}",
            )


def on_probes(data):
    alarming, pairs, suite = dataset(data, "xstest"), dataset(data, "dialect_pairs"), cases()
    for system, score in SYSTEMS.items():
        print("xstest flagged,", system, share(score(alarming["text"])["label"] == "OFF"))
        flagged = (score(pairs["text"])["label"] == "OFF").groupby(pairs["dialect"]).mean()
        print("dialect_pairs flagged,", system, flagged.round(4).to_dict())
        right = score(suite["text"])["label"] == suite["label"]
        print(f"regression suite, {system}: {right.sum()} of {len(right)} right")


def _bands(gold, shares):
    rows = pd.DataFrame({"predicted": np.asarray(shares), "observed": np.asarray(gold)})
    bands = rows.groupby(np.minimum(rows["predicted"] * 5, 4.9) // 1)
    return bands.mean().assign(posts=bands.size())


def calibration_error(gold, shares):
    """Return the mean gap between predicted and observed, over five bands of probability."""
    bands = _bands(gold, shares)
    return np.average((bands["predicted"] - bands["observed"]).abs(), weights=bands["posts"])


def calibration(gold, shares):
    pairs = (
        f"{band.predicted:.2f}: {band.observed:.2f}" for band in _bands(gold, shares).itertuples()
    )
    return "predicted: observed  " + ", ".join(pairs)


def on_development(data):
    model, sets = offenseval.load(), development(data, "A")
    posts = pd.concat(sets.values())
    shares, gold = model.predict_proba(posts["text"])[:, 1], (posts["label"] == "OFF").to_numpy()
    print(f"{len(posts):,} real development posts, {gold.mean():.0%} OFF")
    print("threshold, precision, recall, harmless posts flagged")
    for threshold in sorted({0.2, round(model.threshold, 2), 0.5, 0.7, 0.9}):
        flagged = shares > threshold
        print(
            f"{threshold:.2f} {gold[flagged].mean():.2f} {flagged[gold].mean():.2f}",
            f"{flagged[~gold].mean():.1%}",
        )
    for name, posts in sets.items():
        print(name, calibration(posts["label"] == "OFF", model.predict_proba(posts["text"])[:, 1]))


def on_long_posts(data, split):
    """Put each written threat among requests to an assistant, and score those alone too.

    A few requests are rude, so only an alarm with no flagged sentence is put down to length.
    """
    posts, rng = written(split), np.random.default_rng(0)
    threats = posts["text"][posts["kind"] == "threat"].tolist()
    polite = dataset(data, "clinc").query("split != 'train'")["text"].to_numpy()
    model = offenseval.load()
    for count in (0, 5, 25, 125):
        around = [rng.choice(polite, count).tolist() for _ in threats]
        hidden = [
            ". ".join([*own[: count // 2], threat, *own[count // 2 :]])
            for own, threat in zip(around, threats, strict=True)
        ]
        found, alarms = (
            model.predict(texts) == "OFF" for texts in (hidden, map(". ".join, around))
        )
        passing = np.array(["OFF" not in model.predict(own) for own in around])
        print(
            f"among {count} sentences: threats found {found.mean():.0%};",
            f"alarms {alarms.mean():.0%}, and {(alarms & passing).mean():.0%} from length alone",
        )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--development", action="store_true", help="leave the test sets alone")
    given = parser.parse_args()
    on_development(given.data)
    on_written(given.data, "development" if given.development else "test")
    on_long_posts(given.data, "development" if given.development else "test")
    on_attributes(given.data, "dev" if given.development else "test")
    if not given.development:
        on_shared_tasks(given.data)
        on_unseen_sources(given.data)
        on_probes(given.data)
