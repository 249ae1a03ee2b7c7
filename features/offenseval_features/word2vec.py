"""Train word2vec on one's own posts."""

import hashlib
import logging
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from offenseval_features.exceptions import InputError
from offenseval_features.progress import track
from offenseval_features.storage import cached, entry_key
from offenseval_features.text.text_column import TextColumn
from offenseval_features.text.words import split_words

MIN_COUNT = 2
WORDS_TO_SEE = 10_000_000  # a small corpus is read more often, up to MOST_EPOCHS times
FEWEST_EPOCHS, MOST_EPOCHS = 3, 20

log = logging.getLogger(__name__)


def train_word2vec(
    texts: Iterable[Any], dimensions: int = 200, seed: int = 0, language: str = "en"
) -> Path:
    """Return a binary word2vec file of vectors trained on `texts`, which the cache keeps.

    Parameters
    ----------
    texts : the posts.
    dimensions : the length of each vector.
    seed : the same seed gives the same vectors.
    language : the code of the language by whose rules the posts are cut into words.
    """
    posts = TextColumn(texts)
    digest = hashlib.sha256()
    for post in posts:
        digest.update(post.encode(errors="surrogatepass") + b"\xff")
    recipe, code = (dimensions, seed, language), [__name__, "offenseval_features.text"]
    key = entry_key(digest.hexdigest(), recipe, code=code, libraries=["emoji", "gensim"])
    return cached("vectors", f"word2vec-{key}.bin", partial(_train, posts, *recipe))


def _train(posts: TextColumn, dimensions: int, seed: int, language: str, path: Path) -> None:
    from gensim.models import Word2Vec
    from gensim.models.word2vec import LineSentence

    log.info(f"Training word2vec on {len(posts):,} posts, once.")
    corpus = path.with_suffix(".txt")
    with corpus.open("w", encoding="utf-8", errors="replace") as file:
        for texts in posts.slices():
            file.writelines(" ".join(words) + "\n" for words in split_words(texts, language))
    # One thread, because gensim's threads race, and the same seed must give the same vectors.
    model = Word2Vec(vector_size=dimensions, min_count=MIN_COUNT, seed=seed, workers=1)
    model.build_vocab(LineSentence(str(corpus)))
    if not len(model.wv):
        raise InputError(f"No word occurs {MIN_COUNT} times, so word2vec needs more posts.")
    epochs = min(max(WORDS_TO_SEE // model.corpus_total_words, FEWEST_EPOCHS), MOST_EPOCHS)
    rates = np.linspace(model.alpha, model.min_alpha, epochs + 1)
    for start, end in track(pairwise(rates), "Training word2vec", epochs):
        model.train(
            LineSentence(str(corpus)),
            total_examples=model.corpus_count,
            epochs=1,
            start_alpha=start,
            end_alpha=end,
        )
    model.wv.save_word2vec_format(str(path), binary=True)
