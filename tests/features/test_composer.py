import io
from itertools import product

import numpy as np
import pytest
import torch

from offenseval_features.composer.alphabet import PAPER_ALPHABET, wide_alphabet
from offenseval_features.composer.examples import Examples
from offenseval_features.composer.model import FORMS, Composer
from offenseval_features.composer.networks import BiLstm, CnnReader, spell
from offenseval_features.composer.snapping import SnapperTrainer
from offenseval_features.exceptions import InputError

WORDS = ["cat", "window", "sat", "extraordinarily", "on", "mat"]
VECTORS = np.eye(6, dtype=np.float32)
POSTS = [["cat", "sat", "on", "mat"], ["window", "extraordinarily"], ["on", "window"]]


@pytest.fixture(scope="module", params=FORMS)
def composer(request):
    return Composer(request.param, units=32, steps=120, batch_size=24).fit(
        WORDS, VECTORS, posts=POSTS
    )


def test_each_form_learns_its_words_vectors(composer):
    composed = composer.compose_unknown(POSTS, known=())
    assert [WORDS[row] for row in composed.argmax(axis=1)] == [w for post in POSTS for w in post]


def test_a_vector_does_not_depend_on_the_rest_of_the_batch(composer):
    words = ["c4t", "", "x" * 100, "wïndow", "a"]
    alone = np.concatenate([composer.compose([word]) for word in words])
    np.testing.assert_allclose(composer.compose(words), alone, atol=1e-5)
    assert composer.compose([]).shape == (0, 6)


def test_only_the_context_form_reads_the_neighbouring_words(composer):
    one, other = composer.compose_unknown([["cat", "zat"], ["window", "zat", "on"]], known=WORDS)
    assert np.allclose(one, other, atol=1e-6) == (composer.form != "context")


def test_it_is_saved_without_pickle_and_composes_the_same(composer):
    np.savez(file := io.BytesIO(), **composer.export())
    file.seek(0)
    restored = Composer(**composer.get_params()).restore(np.load(file, allow_pickle=False))
    np.testing.assert_array_equal(restored.compose(["c4t"]), composer.compose(["c4t"]))


def test_the_bilstm_gives_what_torchs_own_gives_for_each_sequence_alone():
    ours, reference = BiLstm(3, 4, layers=2), torch.nn.LSTM(3, 4, 2, bidirectional=True)
    weights = {
        name.replace("l0", f"l{layer}") + suffix: value
        for suffix, stack in (("", ours.ahead), ("_reverse", ours.back))
        for layer, lstm in enumerate(stack)
        for name, value in lstm.state_dict().items()
    }
    reference.load_state_dict(weights)
    inputs, lengths = torch.randn(2, 5, 3), [2, 5]
    states = torch.cat(ours(inputs, torch.tensor(lengths)), dim=2)
    for row, length in enumerate(lengths):
        torch.testing.assert_close(states[row, :length], reference(inputs[row, :length])[0])


def test_the_cnn_is_torchs_convolution_of_widths_1_to_4_max_pooled():
    reader, inputs = CnnReader(3, 5), torch.randn(1, 6, 3)
    expected = [
        torch.conv1d(inputs.mT, filters.weight.view(5, width, 3).mT, padding=width - 1).amax(2)
        for width, filters in enumerate(reader.filters, start=1)
    ]
    torch.testing.assert_close(reader(inputs, torch.tensor([6])), torch.cat(expected, 1).relu())


def test_only_the_wide_alphabet_tells_symbols_apart():
    for alphabet, distinct in [(PAPER_ALPHABET, 1), (wide_alphabet(["λέξη"]), 4)]:
        assert len(spell(["*@$λ"], alphabet)[0].unique()) == distinct


def test_words_are_drawn_as_often_as_they_occur():
    examples = Examples(["a", "b", "c"], VECTORS[:3], [["a", "a", "a", "b"]], (), seed=0)
    shares = np.bincount(examples.draw_words(4000), minlength=3) / 4000
    assert shares == pytest.approx([0.75, 0.25, 0], abs=0.03)


def test_a_withheld_disguise_is_never_trained_on():
    def shown(withheld):
        return Examples(["fool"], VECTORS[:1], None, withheld, 0).disguise(["fool"] * 500, 1)

    assert "f00l" in shown(())
    assert "f00l" not in shown({"f00l"})


def test_the_seed_fixes_the_result_and_the_callers_random_state_is_kept():
    before = torch.random.get_rng_state()
    same, again, other = (
        Composer("cnn", units=8, steps=3, disguised=0.5, seed=seed)
        .fit(WORDS, VECTORS)
        .compose(["a"])
        for seed in (1, 1, 2)
    )
    assert (same == again).all() and (same != other).any()
    assert (torch.random.get_rng_state() == before).all()


@pytest.mark.parametrize(
    ("form", "vectors", "more", "message"),
    [
        ("gru", VECTORS, {}, "Choose from"),
        ("cnn", VECTORS[:2], {}, "one vector for each"),
        ("context", VECTORS, {}, "whole posts"),
        ("cnn", VECTORS, {"posts": ["cat sat"]}, "list of words"),
    ],
)
def test_bad_training_input_names_its_cause(form, vectors, more, message):
    with pytest.raises(InputError, match=message):
        Composer(form).fit(WORDS, vectors, **more)


def test_numpy_reads_words_as_the_network_that_was_trained_and_finds_the_best_candidates():
    words = ["".join(letters) for letters in product("abcde", repeat=4)]
    vectors = np.random.default_rng(0).normal(size=(len(words), 4))
    composer = SnapperTrainer(units=8, steps=3, batch_size=8).fit(words, vectors)
    spellings, snapper = ["a", "d*ce", "ѕtuріd", "", "b" * 40], composer.snapper_
    with torch.no_grad():
        states = composer._states(spellings)
        keys = composer._keys(states).cpu().numpy()
    np.testing.assert_allclose(snapper.states(spellings), states.cpu(), atol=1e-5)
    every = 30 * keys @ snapper.arrays["keys"].T + snapper.arrays["priors"]
    scores, rows = snapper.candidates(snapper.states(spellings))
    np.testing.assert_allclose(np.sort(scores), np.sort(every)[:, -8:], atol=1e-3)
    np.testing.assert_allclose(np.take_along_axis(every, rows, 1), scores, atol=1e-3)
