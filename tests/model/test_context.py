from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offenseval
from offenseval.model import network
from offenseval.model.context import Context
from offenseval.model.scoring import Model
from offenseval_features.text.norms import Norm
from offenseval_features.text.tokeniser import Tokeniser

WORDS = "you are not an idiot i will find the garden and kill weeds zzqx".split()  # noqa: SIM905
POSTS = st.lists(st.sampled_from([*WORDS, "."]), max_size=150).map(" ".join)


@pytest.fixture(scope="module")
def model():
    """A small table with a random network, which reads every post."""
    posts = [" ".join(WORDS[start:-1]) for start in range(6)]
    table = offenseval.OffenseClassifier(["words", "chars"], "en", C=1, balanced=False, folds=2)
    table = table.fit(posts, ["OFF"] * 3 + ["NOT"] * 3).model_
    table = table.over(Tokeniser.learn(posts * 2))  # a model keeps no words of so few posts
    rng = np.random.default_rng(0)
    shapes = {"near": (24, 32), "far": (96, 32), "hidden": (32, 32), "outputs": (32, 1)}
    context = Context(
        table.tokeniser,
        rng.integers(-127, 127, (len(table.tokeniser.lexicon) + 1, 7), np.int8),
        {name: rng.integers(-1000, 1000, shape, np.int16) for name, shape in shapes.items()},
        shifts=np.array([8, 12, 12, 11], np.int16),
        fading=np.linspace(16_000, 32_000, 32).astype(np.int16),
        score_scale=5.0,
        gate=-1e9,
        table_shares=np.array([0.25]),
        scales=np.array([0.002]),
    )
    return replace(table, scorers=(*table.scorers, context))


def by_hand(model, words):
    """The network's output for one passage, in floating point and straight from its description."""
    table, context = model.scorers
    near, far, hidden, outputs = (
        context.weights[name] / 2.0**shift
        for name, shift in zip(network.LAYERS, context.shifts, strict=True)
    )
    scores = np.trunc(table.scores_of(words).clip(-16, 16) * context.score_scale)
    inputs = np.hstack([context.rows[model.tokeniser.lexicon.find(words) + 1], scores])
    inputs = np.pad(inputs, ((1, 1), (0, 0)))
    states = (np.hstack([inputs[:-2], inputs[1:-1], inputs[2:]]) @ near).clip(0)
    pooled, fading = np.zeros(32), context.fading / 2**15
    for at in range(len(words)):
        before, after = (
            np.max([0 * fading, *(states[o] * fading ** (abs(o - at) - 1) for o in side)], axis=0)
            for side in (range(at), range(at + 1, len(words)))
        )
        pooled = np.maximum(pooled, np.hstack([before, states[at], after]) @ far)
    return ((pooled @ hidden).clip(0) @ outputs * context.scales)[0]


def network_part(model, posts):
    table = replace(model, scorers=model.scorers[:1])
    bias = model.heads[0].bias
    return (model.logits(posts)["label"] - bias - (table.logits(posts)["label"] - bias) / 4)[:, 0]


def test_the_network_computes_what_it_describes_both_ways(model, both_ways):
    posts = [WORDS[:size] for size in (1, 2, 5, len(WORDS))]
    expected = [by_hand(model, words) for words in posts]
    assert np.ptp(expected) > 1
    plain, compiled = both_ways(lambda: network_part(model, list(map(" ".join, posts))))
    assert plain.tolist() == compiled.tolist()
    assert plain == pytest.approx(expected, abs=0.03)


def test_a_long_post_scores_as_its_highest_passage(model):
    words = np.random.default_rng(1).choice(WORDS, 70).tolist()
    passages = [by_hand(model, words[start : start + 32]) for start in (0, 22, 44)]
    expected = max(passages) / (1 + 0.07 * np.log(70 / 20))
    assert network_part(model, [" ".join(words)])[0] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("stop", [". ", "!! ", "? ", "\n", "\r\n", '." ', " . "])
def test_each_sentence_is_read_alone_unless_it_is_very_short(model, stop, both_ways):
    parts = [WORDS[:5], WORDS[5:7], WORDS[7:10], WORDS[10:]]
    expected = max(by_hand(model, words) for words in (WORDS[:5], WORDS[5:10], WORDS[10:]))
    assert expected != pytest.approx(by_hand(model, WORDS), abs=0.1)
    for found in both_ways(lambda: network_part(model, [stop.join(map(" ".join, parts))])):
        assert found[0] == pytest.approx(expected, abs=0.03)


@given(st.lists(POSTS, min_size=2, max_size=4))
def test_a_post_scores_the_same_alone_and_in_a_batch(model, posts):
    alone = [model.decision_function([post])[0] for post in posts]
    assert model.decision_function(posts).tolist() == alone


@given(POSTS)
def test_the_shares_add_up_to_the_score(model, post):
    why = model.explain(post)
    assert why.score == pytest.approx(model.decision_function([post])[0])
    assert why.bias + sum(share.share for share in why.shares) == pytest.approx(why.score)


def test_the_words_parts_need_little_correction_for_rounding(model):
    reading = model.passes(("label",)).read([" ".join(WORDS)])
    _, parts = model.scorers[1]._split(reading, 0, len(WORDS), 0)
    assert parts.sum() * 0.002 == pytest.approx(by_hand(model, WORDS), abs=0.03)


def test_a_post_below_the_gate_keeps_the_score_of_the_table(model):
    table, context = model.scorers
    posts = ["you are not an idiot", "weeds"]
    alone = replace(model, scorers=(table,)).logits(posts)["label"][:, 0]
    gated = replace(model, scorers=(table, replace(context, gate=alone.mean())))
    assert (gated.logits(posts)["label"][:, 0] == alone).tolist() == (alone < alone.mean()).tolist()


def test_an_allowed_word_is_hidden_from_the_network(model):
    allowing = model.adjusted(allow=["idiot", "newword"])
    assert network_part(allowing, ["you idiot are newword"]) == pytest.approx(
        network_part(model, ["you are"])
    )
    assert allowing.explain("you idiot").shares[1].share == 0


def test_a_stored_network_scores_as_before_and_a_misshapen_one_is_refused(model, tmp_path):
    model.save(tmp_path / "a.model")
    posts = [" ".join(WORDS)]
    assert Model.read(tmp_path / "a.model").decision_function(posts) == model.decision_function(
        posts
    )
    table, context = model.scorers
    for fault in ({"rows": context.rows[:-1]}, {"fading": context.fading[:16]}):
        replace(model, scorers=(table, replace(context, **fault))).save(tmp_path / "b.model")
        with pytest.raises(offenseval.InputError, match="damaged"):
            Model.read(tmp_path / "b.model")


def test_calm_sentences_are_skipped_but_one_is_always_read(model):
    table, context = model.scorers
    sentences = [WORDS[:5], WORDS[5:10], WORDS[10:]]
    scores = [by_hand(model, words) for words in sentences]
    skipping = replace(model, scorers=(table, replace(context, calm=1e9)))
    post = ". ".join(" ".join(sentences[place]) for place in np.argsort(scores)[::-1])
    assert network_part(skipping, [post])[0] == pytest.approx(min(scores), abs=0.03)


@pytest.mark.parametrize(("offset", "knee", "highest"), [(3, 64, 0.0), (0, 1, 0.0), (3, 64, 2.0)])
def test_a_sentence_is_calm_by_the_table_s_own_norm_and_terms(model, offset, knee, highest):
    table, context = model.scorers
    terms, ones = table.terms.copy(), np.ones_like(table.word_scores)
    terms[0] = highest
    table = replace(table, norm=Norm(offset, knee), terms=terms, word_scores=ones, step=1.0)
    model = replace(model, scorers=(table, context))
    sentences = [" ".join(WORDS[start : start + 5]) for start in range(1, 9)]
    (low, last), *_, (high, first) = sorted(
        zip(network_part(model, sentences), sentences, strict=True)
    )
    assert high > low + 0.01
    strength = (5 / 8**0.5 if offset else 1) + highest
    for calm, expected in ((strength - 0.01, high), (strength + 0.01, low)):
        skipping = replace(model, scorers=(table, replace(context, calm=calm)))
        assert network_part(skipping, [f"{first}. {last}"])[0] == pytest.approx(expected)
