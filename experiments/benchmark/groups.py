"""Each feature group's `fit_transform`."""

import re
from functools import cache, partial

import numpy as np
from case import Case, posts
from plain_ablation import emoji_words, lexical
from sklearn.feature_extraction.text import TfidfVectorizer

from offenseval_features.groups import make_group
from offenseval_features.parsing.parse_cache import parse_ahead
from offenseval_features.parsing.pretrained import pipeline_folder
from offenseval_features.vectors.store import load_vectors

SIZES = (1_000, 50_000)
PARSED_SIZES = (200, 3_000)
WORD = re.compile(r"[@\w']+")

TFIDF = {
    "words": {"ngram_range": (1, 2), "min_df": 2},
    "chars": {"analyzer": "char_wb", "ngram_range": (3, 5), "min_df": 2},
    "emoji": {"analyzer": emoji_words, "sublinear_tf": True},
}
TERMS = {
    "pos": lambda doc: [token.tag_ for token in doc],
    "dependency": lambda doc: [f"{token.dep_}_{token.head.pos_}" for token in doc],
    "entities": lambda doc: [entity.label_ for entity in doc.ents],
}


def mean_vectors(name, texts):
    store = load_vectors(name)
    rows = (store.rows(WORD.findall(text.lower())) for text in texts)
    return np.array([store.matrix[row[row >= 0]].sum(axis=0) / max(len(row), 1) for row in rows])


@cache
def documents(data):
    import spacy

    texts = posts(data, max(PARSED_SIZES))["text"].tolist()
    parse_ahead(texts)
    return list(spacy.load(pipeline_folder()).pipe(texts))


def cases(data):
    def case(name, plain, equivalent="", sizes=SIZES):
        def make(size):
            texts = posts(data, size)["text"].tolist()
            return lambda: make_group(name).fit_transform(texts), plain and partial(plain, texts)

        return Case(f"group {name}", make, sizes, equivalent)

    for name, options in TFIDF.items():
        yield case(name, TfidfVectorizer(**options).fit_transform, "TfidfVectorizer")
    yield case("lexical", lambda texts: np.array(list(map(lexical, texts))), "re, a post at a time")
    for name in ("glove", "word2vec"):
        yield case(name, partial(mean_vectors, name), "re and numpy, a post at a time")
    for name, terms in TERMS.items():

        def of_documents(texts, terms=terms):
            vectorizer = TfidfVectorizer(analyzer=terms, sublinear_tf=True)
            return vectorizer.fit_transform(documents(data)[: len(texts)])

        yield case(name, of_documents, "TfidfVectorizer on parsed Docs", PARSED_SIZES)
    yield case("composer", None, sizes=(1_000, 10_000))
