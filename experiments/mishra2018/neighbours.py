"""Table 6, and how often a disguised word has its plain word among its 5 nearest known words.

No composer trains on a spelling that is tested, and none of those spellings has a vector.
`real_disguises.tsv` lists spellings that occur in the data; their plain words are model-labelled.
"""

import argparse
import sys
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from gensim.models import FastText
from scipy.stats import binomtest

from offenseval.data.posts import read_posts
from offenseval.report.terminal import show
from offenseval_features.composer.examples import TRAINED_KINDS
from offenseval_features.composer.known import KnownWords, nearest
from offenseval_features.disguise import KINDS
from offenseval_features.text.words import split_words

sys.path.append(str(Path(__file__).parents[1]))
from unseen_disguises import UNSEEN_BY_COMPOSER

TABLE_6 = "women w0m3n cunt a5sh0les stupidbitch jihad jihaaadi terroristislam fuckyouass"
PER_KIND = {"trained": 50, "unseen": 15}
PLAIN_WORDS = 2_000  # the commonest words of offensive posts, of 4 letters or more
NEAREST = 5


def corpus(data):
    files = [*data.glob("other/*.csv"), *data.glob("unlabelled/*"), *data.glob("olid/olid-tr*")]
    files += data.glob("solid/task_?_distant.tsv")
    texts = [read_posts(path, labels="ignored")["text"] for path in sorted(files)]
    return split_words(pd.concat(texts).drop_duplicates().tolist())


def test_words(data, known, posts):
    real = pd.read_csv(Path(__file__).with_name("real_disguises.tsv"), sep="\t")
    found = real["spelling"].isin({word for post in posts for word in post})
    rows = [("real", "real", *pair) for pair in real[found].itertuples(index=False)]
    olid = read_posts(data / "olid" / "olid-training-v1.0.tsv", task="A").query("label == 'OFF'")
    used = pd.Series(split_words(olid["text"].tolist())).explode().value_counts().index
    plain = used[used.isin(known.words) & (used.str.len() >= 4)][:PLAIN_WORDS].tolist()
    rng = Random(2018)
    sources = {
        "trained": {kind: KINDS[kind] for kind in TRAINED_KINDS},
        "unseen": UNSEEN_BY_COMPOSER,
    }
    for source, kinds in sources.items():
        for kind, disguise in kinds.items():
            made = [(disguise(word, rng), word) for word in rng.sample(plain, 500)]
            new = [pair for pair in made if not len(known.find(pair[:1])[0])]
            rows += [(source, kind, *pair) for pair in new[: PER_KIND[source]]]
    table = pd.DataFrame(rows, columns=["source", "kind", "spelling", "word"])
    return table.drop(index=known.find(table["spelling"])[0]).query("word in @known.words")


def main(data, forms):
    posts, known = corpus(data), KnownWords()
    table = test_words(data, known, posts)
    asked = [*table["spelling"], *TABLE_6.split()]
    spaces = {}
    for form in forms:
        trained = KnownWords(form=form).train(withheld=set(asked))
        spaces[form] = trained.embed(asked)[0], known.vectors
    # fastText needs running text. It sees the real spellings there, which can only help it.
    model = FastText(posts, vector_size=100, min_count=3, workers=1, seed=0)
    spaces["fastText"] = model.wv[asked], model.wv[known.words]

    words = np.array(known.words)
    table_6 = pd.DataFrame({"word": TABLE_6.split()})
    for name, (queries, vectors) in spaces.items():
        near = words[nearest(queries, vectors, NEAREST + 1)[0]]
        table[name] = (near[: len(table), :NEAREST] == table[["word"]].to_numpy()).any(axis=1)
        table_6[name] = [
            ", ".join(row[row != word][:NEAREST])
            for word, row in zip(table_6["word"], near[len(table) :], strict=True)
        ]
    show(table_6, title="Table 6")
    for column in ("kind", "source"):
        groups = table.groupby(column, sort=False)
        show(groups[list(spaces)].mean().assign(words=groups.size()).reset_index())
    tests = {name: binomtest(int(table[name].sum()), len(table)) for name in spaces}
    rows = [(name, test.statistic, *test.proportion_ci()) for name, test in tests.items()]
    show(
        pd.DataFrame(rows, columns=["composer", "found", "low", "high"]),
        title=f"The plain word among the {NEAREST} nearest of {len(words):,}: {len(table)} words",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--forms", nargs="+", default=["snapping", "cnn"])
    main(**vars(parser.parse_args()))
