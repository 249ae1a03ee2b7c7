import pickle
from random import Random

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from offenseval.neural.classifier import NeuralClassifier
from offenseval.neural.methods import METHODS, Settings
from offenseval.neural.parts import SharedParts
from offenseval.neural.text import content_words, ngram_counter
from offenseval_features.exceptions import InputError

KINDS = {"rude": ["idiot", "moron", "loser"], "kind": ["friend", "teacher", "lovely"]}
FILLERS = ["garden", "morning", "coffee", "music", "weather", "window"]
TREES = {"num_leaves": 4, "min_data_in_leaf": 5, "feature_fraction": 1.0}


def posts(count, seed):
    rng = Random(seed)
    labels = [rng.choice(list(KINDS)) for _ in range(count)]
    return [f"the {rng.choice(FILLERS)}, you {rng.choice(KINDS[y])}" for y in labels], labels


@pytest.fixture(scope="module")
def settings(tiny_vectors):
    sizes = {"gru_units": 32, "composer_units": 16, "char_units": 16}
    return Settings(tiny_vectors, **sizes, composer_steps=60, max_epochs=12, max_trees=15)


@pytest.fixture(scope="module")
def parts(settings):
    shared = SharedParts(*posts(600, seed=0), settings)
    shared.use_trees(TREES)
    return shared


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_an_easy_task(parts, method):
    classifier = NeuralClassifier(method).assemble(parts)
    assert classifier.score(*posts(50, seed=1)) > 0.95
    chances = classifier.predict_proba(["", None, "the", "unheard-of w0rds " * 500])
    assert chances.sum(axis=1) == pytest.approx(1)
    assert len(classifier.predict([])) == 0
    assert parts.seconds(METHODS[method]) > 0


def test_methods_share_the_parts_that_they_have_in_common(parts):
    hs, plain, augmented, context = (
        NeuralClassifier(name).assemble(parts)
        for name in ("hs", "ws+cng", "augmented-ws+cng", "context-ws+cng")
    )
    assert hs.network_ is plain.network_ is augmented.network_ is context.network_
    assert plain.booster_ is augmented.booster_ is context.booster_
    assert parts.seconds(METHODS["augmented-ws+cng"]) > parts.seconds(METHODS["ws+cng"])


def test_unseen_words_share_one_embedding_unless_a_composer_gives_them_theirs(parts):
    # "clown" has a pretrained vector, but no training post holds it.
    words = [["idiot"], ["friend"], ["idiott"], ["friendd"], ["clown"]]
    plain = parts.network().summarise(words).ws
    composed = parts.network().summarise(words, parts.composer("cnn")).ws
    assert (plain[2] == plain[3]).all() and (plain[2] == plain[4]).all()
    assert (composed[:2] == plain[:2]).all()
    assert (composed[2:4] @ plain[:2].T).argmax(axis=1).tolist() == [0, 1]


def test_the_word_sum_is_the_normalised_sum_of_the_tuned_embeddings(parts):
    words, embeddings = parts.tuned_embeddings()
    total = 2 * embeddings[words.index("idiot")] + embeddings[words.index("garden")]
    summary = parts.network().summarise([["idiot", "garden", "idiot"], ["music"] * 9]).ws[0]
    np.testing.assert_allclose(summary, total / np.linalg.norm(total), atol=1e-6)


def test_training_stops_early_and_keeps_the_best_epoch(tiny_vectors):
    rng = Random(0)
    texts = [" ".join(f"w{rng.randrange(900)}" for _ in range(5)) for _ in range(300)]
    noise = SharedParts(texts, [rng.choice("ab") for _ in texts], Settings(tiny_vectors))
    network, held = noise.network(), np.flatnonzero(noise.held)
    chances = network.summarise([noise.posts[row] for row in held]).probabilities
    loss = -np.log(chances[range(len(held)), noise.labels[held]]).mean()
    assert len(network.losses) < Settings.max_epochs
    assert loss == pytest.approx(min(network.losses), abs=1e-5)


def test_it_is_a_scikit_learn_estimator_that_searches_its_own_grid(settings):
    texts, labels = posts(200, seed=2)
    estimator = NeuralClassifier("ws+cng", settings=settings)
    assert cross_val_score(estimator, texts, labels, cv=2).min() > 0.9
    first, again = (clone(estimator).set_params(trees=TREES).fit(texts, labels) for _ in range(2))
    copy = pickle.loads(pickle.dumps(again))
    assert (copy.predict_proba(texts) == first.predict_proba(texts)).all()


def test_posts_are_lower_cased_and_lose_their_stop_words():
    assert content_words(["The W0men and THE rest of it", "the"], 1) == [["w0men"], [""]]
    counter = ngram_counter(2)
    row = counter.fit_transform(["The AAB"]).toarray()[0]
    assert counter.get_feature_names_out().tolist() == ["a", "aa", "ab", "b"]
    assert row == pytest.approx(np.array([2, 1, 1, 1]) / 7**0.5)


def test_a_class_of_one_post_is_refused(settings):
    with pytest.raises(InputError, match="2 posts of each"):
        NeuralClassifier("hs", settings=settings).fit(["a", "b", "c"], ["x", "x", "y"])
