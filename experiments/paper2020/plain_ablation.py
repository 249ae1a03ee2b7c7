"""`offenseval ablate --task A` as a plain spaCy and scikit-learn script, to time it against.

It is given the same posts and the memory-mapped vectors, parses once, computes each block once and
scales it. It has no row for the composer or for context.
"""

import re

import emoji
import numpy as np
import spacy
from common import arguments
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from offenseval.data.sources import Sources
from offenseval_features.parsing.pretrained import pipeline_folder
from offenseval_features.vectors.store import load_vectors

TOKEN = re.compile(r"[@#]?[\w*$]+(?:['’!@#%][\w*$]+)*|\S")
SUBSTITUTION = re.compile(r"[^\W\d_](?:[*$!@#%]\S|\d[^\W\d_])")
PUNCTUATION = set("!.,:?")


def lexical(text):
    tokens = TOKEN.findall(text) or [""]
    return [
        sum(token in PUNCTUATION for token in tokens) / len(tokens),
        sum(map(len, tokens)) / len(tokens),
        len(tokens),
        sum(bool(SUBSTITUTION.search(token)) for token in tokens),
        tokens[0].startswith("@"),
        tokens[-1].startswith("@"),
    ]


def emoji_words(text):
    names = (emoji.EMOJI_DATA[found["emoji"]]["en"] for found in emoji.emoji_list(text))
    return re.findall(r"[^\W_]+", " ".join(names).lower())


def mean_vectors(docs, name):
    store = load_vectors(name)
    rows = (store.rows(token.lower_ for token in doc) for doc in docs)
    return np.array([store.matrix[row[row >= 0]].sum(axis=0) / max(len(row), 1) for row in rows])


def main(data):
    sources = Sources(data)
    training = sources.training("A")
    held_out = sources.development("A", training).posts
    labels = np.where(training.posts["average"] >= 0.40, "OFF", "NOT")
    texts, size = [*training.posts["text"], *held_out["text"]], len(labels)
    docs = list(spacy.load(pipeline_folder()).pipe(texts))

    def tfidf(posts, analyzer=list, **options):
        vectorizer = TfidfVectorizer(analyzer=analyzer, sublinear_tf=True, **options)
        return vectorizer.fit(posts[:size]).transform(posts)

    kinds = [[entity.label_ for entity in doc.ents] for doc in docs]
    wanted = [{"PERSON"}, {"ORG"}, {"NORP"}, {"GPE", "LOC"}]
    flags = sparse.csr_matrix([[float(bool(flag & set(own))) for flag in wanted] for own in kinds])
    blocks = {
        "glove": mean_vectors(docs, "glove"),
        "word2vec": mean_vectors(docs, "word2vec"),
        "entities": sparse.hstack([flags, tfidf(kinds)]),
        "pos": tfidf([[token.tag_ for token in doc] for doc in docs]),
        "lexical": StandardScaler(with_mean=False).fit_transform(list(map(lexical, texts))),
        "dependency": tfidf([[f"{t.dep_}_{t.head.pos_}" for t in doc] for doc in docs]),
        "chars": tfidf(texts, "char_wb", ngram_range=(3, 5), min_df=2),
        "words": tfidf(texts, "word", ngram_range=(1, 2), min_df=2),
        "emoji": tfidf(texts, emoji_words),
    }
    for name, block in blocks.items():
        block = sparse.csr_matrix(block)
        blocks[name] = block / np.sqrt(StandardScaler(with_mean=False).fit(block[:size]).var_.sum())

    names = list(blocks)
    base, whole = names[:2], names[:6]
    sets = [base, *([*base, name] for name in names[2:])]
    sets += [whole, *([other for other in whole if other != name] for name in whole[2:])]
    gold = held_out["label"].to_numpy(str)
    resamples = np.random.default_rng(0).integers(len(gold), size=(2_000, len(gold)))
    for groups in sets:
        matrix = sparse.hstack([blocks[name] for name in groups], "csr")
        predicted = LinearSVC(dual=False).fit(matrix[:size], labels).predict(matrix[size:])
        actual, called = (gold == "OFF")[resamples], (predicted == "OFF")[resamples]
        wrong = (actual != called).sum(axis=1)
        hits = [2 * (actual & called).sum(axis=1), 2 * (~actual & ~called).sum(axis=1)]
        scores = np.mean([twice / (twice + wrong) for twice in hits], axis=0)
        score = f1_score(gold, predicted, average="macro")
        print(f"{score:.3f}", np.quantile(scores, [0.025, 0.975]).round(3), *groups)


if __name__ == "__main__":
    main(arguments(__doc__).data)
