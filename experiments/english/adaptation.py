"""Adapt the shipped model: on fair samples of other sources, and on posts that moderators pick.

With --development, no test set is read. Every setting of the adaptation was chosen that way.
"""

import numpy as np
import pandas as pd
from corpora import arguments, binary, lot, olid, solid, tests

import offenseval
from offenseval.metrics import macro_f1

LABELS, CORRECTIONS = 300, 100
PROBES = {"fuck you": "OFF", "have a nice day": "NOT"}


def fitted(posts, base="english"):
    return offenseval.OffenseClassifier(base=base).fit(posts["text"], posts["label"]).model_


def score(model, posts):
    return macro_f1(posts["label"], model.predict(posts["text"]))


def fair_samples(name, pool, test, draws, alone):
    """Print the scores on `test` after learning from random draws of `pool`."""
    scores, kinds = {"shipped": [score(offenseval.load(), test)]}, []
    for seed in range(draws):
        own = pool.sample(LABELS, random_state=seed)
        if alone:
            scores.setdefault("own labels alone", []).append(score(fitted(own, None), test))
        adapted = fitted(own)
        scores.setdefault("adapted", []).append(score(adapted, test))
        kinds.append(adapted.card["recipe"]["adaptation"])
    for system, found in scores.items():
        print(f"{name}, {system}: {np.mean(found):.3f} ({min(found):.3f} to {max(found):.3f})")
    print(f"{name}: {kinds.count('sample')} of {draws} draws were taken for a fair sample")


def picks(pool):
    """Return the sorts of posts that moderators collect."""
    shipped = offenseval.load()
    pool = pool.assign(score=shipped.decision_function(pool["text"])).sample(frac=1, random_state=0)
    wrong = (pool["score"] > 0) != (pool["label"] == "OFF")
    mistakes = pool[wrong].head(CORRECTIONS)
    return {
        "mistakes": mistakes,
        "top-scored": pool.nlargest(2 * CORRECTIONS, "score"),
        "unsure": pool.loc[pool["score"].abs().nsmallest(2 * CORRECTIONS).index],
        "false alarms": pool[wrong & (pool["label"] == "NOT")].head(CORRECTIONS),
        "misses": pool[wrong & (pool["label"] == "OFF")].head(CORRECTIONS),
        "mistakes + random": pd.concat([mistakes, pool.drop(mistakes.index).tail(2 * CORRECTIONS)]),
    }


def corrections(name, pool, general):
    """Print how many corrections are learnt, and what that costs on posts in general."""
    before = score(offenseval.load(), general)
    for sort, own in picks(pool).items():
        model = fitted(own)
        found = model.card["scores"]
        print(
            f"{name}, {sort}: {found['learnt']} of {found['mistakes']} learnt, "
            f"{score(model, general) - before:+.3f} from {before:.3f}, "
            f"as {model.card['recipe']['adaptation']}"
            + ", FAILS A PROBE"
            * (model.predict(list(PROBES)).tolist() != list(PROBES.values()))
        )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--only", choices=["samples", "corrections"])
    given = parser.parse_args()
    data = given.data
    sources = {
        "Waseem and Hovy": binary(data, "waseem_hovy_2016", "none"),
        "Davidson": binary(data, "davidson_2017", "neither"),
        "Jigsaw comments": binary(data, "jigsaw_wikipedia_sample", "0", label_column="toxic"),
    }
    pools = {name: posts[lot(posts, 2) == 0] for name, posts in sources.items()}
    for name, posts in sources.items() if given.only != "corrections" else ():
        pool, test = pools[name], posts[lot(posts, 2) == 1]
        if given.development:
            pool, test = pool[lot(pool, 4) == 0], pool[lot(pool, 4) != 0]
        fair_samples(name, pool, test, given.draws, alone=not given.development)

    if given.only != "samples":
        general = solid(data, "a_at_0.5") if given.development else tests(data, "A")["2020"]
        print("The change in macro-F1 is on", "SOLID" if given.development else "2020 A")
        for name, pool in {"OLID held out": olid(data, "A", development=True), **pools}.items():
            corrections(name, pool, general.head(4_000))
