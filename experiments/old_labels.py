"""Count the labels that stay when the present tokeniser reads for the models of 0.1.0.

That release's own code scores real posts with its shipped models, and with one that it trains in
each of four other languages. The present code then opens the same files.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from earlier import FIRST_RELEASE, ROOT, environment, unpacked

import offenseval
from offenseval.data.posts import read_posts

POSTS = 10_000  # at most, of each file
ENGLISH = {
    "A": ["olid/testset-levela*", "offenseval2020/en/test_a*", "unlabelled/*", "english/goemo*"],
    "B": ["olid/testset-levelb*", "offenseval2020/en/test_b*"],
    "C": ["olid/testset-levelc*", "offenseval2020/en/test_c*"],
}
OLD_CODE = """
import json, sys, offenseval, offenseval.train
for model, training, language, posts in json.load(sys.stdin):
    if training:
        offenseval.train.run([training], model, language=language, C=0.2, balanced=False, folds=2)
    print(json.dumps(offenseval.load(model).predict(posts).tolist()))
"""


def cases(data, old):
    """Yield a file of posts, a model, and the file and language to train that on, if any."""
    for task, patterns in ENGLISH.items():
        model = old / "offenseval" / "model" / "weights" / f"{task}.model"
        for path in (path for pattern in patterns for path in sorted(data.glob(pattern))):
            yield path, model, "", "en"
    for language in ("ar", "da", "el", "tr"):
        folder = data / "offenseval2020" / language
        training = next(folder.glob("*training*"))
        yield folder / "test.tsv", old / f"{language}.model", training, language


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=ROOT.parent / "shared" / "data")
    old = unpacked(FIRST_RELEASE)
    chosen = list(cases(parser.parse_args().data, old))
    texts = [read_posts(c[0], labels="ignored", sample=POSTS)["text"].tolist() for c in chosen]
    requests = [(*map(str, case[1:]), posts) for case, posts in zip(chosen, texts, strict=True)]
    answers = subprocess.check_output(
        [sys.executable, "-P", "-c", OLD_CODE],
        input=json.dumps(requests),
        env=environment(old),
        text=True,
    )
    for (path, model, *_), posts, answer in zip(chosen, texts, answers.splitlines(), strict=True):
        same = offenseval.load(model).predict(posts) == np.array(json.loads(answer))
        print(f"{model.name}: {same.mean():.2%} of {len(posts):,} labels stay on {path.name}")
