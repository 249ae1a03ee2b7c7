"""Adapt the shipped model with 300 labels from a source that it never trained on."""

import numpy as np
from corpora import arguments, binary, lot

import offenseval
from offenseval.metrics import macro_f1

LABELS, DRAWS = 300, 5

if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    sources = {
        "Waseem and Hovy": binary(data, "waseem_hovy_2016", "none"),
        "Davidson": binary(data, "davidson_2017", "neither"),
        "Jigsaw comments": binary(data, "jigsaw_wikipedia_sample", "0", label_column="toxic"),
    }
    for name, posts in sources.items():
        pool, test = posts[lot(posts, 2) == 0], posts[lot(posts, 2) == 1]
        scores = {"shipped": [macro_f1(test["label"], offenseval.load().predict(test["text"]))]}
        for seed in range(DRAWS):
            own = pool.sample(LABELS, random_state=seed)
            for system, base in (("own labels alone", None), ("adapted", "english")):
                model = offenseval.OffenseClassifier(base=base).fit(own["text"], own["label"])
                scores.setdefault(system, []).append(
                    macro_f1(test["label"], model.predict(test["text"]))
                )
        for system, found in scores.items():
            print(f"{name}, {system}: {np.mean(found):.3f} ({min(found):.3f} to {max(found):.3f})")
