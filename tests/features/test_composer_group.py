import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from offenseval_features import exceptions
from offenseval_features.composer.known import KnownWords
from offenseval_features.groups import make_group
from offenseval_features.vectors.store import load_vectors

POSTS = ["you are a stupid idiot", "what a lovely morning", "", "😀"]


@pytest.fixture(scope="module")
def group(tiny_vectors):
    return make_group("composer", vectors=tiny_vectors, scale=False).fit(POSTS)


def test_posts_of_known_words_get_the_plain_mean_of_their_vectors(group, tiny_vectors):
    plain = make_group("glove", vectors=tiny_vectors, scale=False).fit_transform(POSTS)
    np.testing.assert_allclose(group.transform(POSTS), plain, atol=1e-6)
    assert group.transform([]).shape == (0, len(group.get_feature_names_out()))


@pytest.mark.parametrize(
    "disguised",
    [
        "you 5tup1d m0r0n",
        "you st*pid mo**n",
        "you stuuuupid mroon",
        "you ѕtuріd mоrоn",
        "you s.t.u.p.i.d m 0 r o n",
        "you stu pid mor on",
        "#youstupidmoron",
    ],
)
def test_a_disguised_post_lies_where_the_plain_one_does(group, disguised):
    plain, composed, bare = group.transform(["you stupid moron", disguised, "you"])
    assert np.linalg.norm(composed - plain) < 0.25 * np.linalg.norm(bare / 3 - plain)


def test_a_row_depends_on_its_own_post_alone(group):
    posts = ["i d i", "o t", "f00l", "fool fool fool fool", "", "g a r d e n"]
    alone = np.concatenate([group.transform([post]) for post in posts])
    np.testing.assert_allclose(group.transform(posts), alone, atol=1e-4)


def test_it_is_trained_once(group, monkeypatch):
    monkeypatch.setattr(KnownWords, "train", lambda *_: pytest.fail("trained again"))
    assert (clone(group).fit_transform(["1d10t"]) == group.transform(["1d10t"])).all()


def test_it_is_restored_from_plain_arrays_and_pickles_for_workers(group):
    arrays = group.export()
    assert all(array.dtype != object for array in arrays.values())
    for copy in (clone(group).restore(arrays), pickle.loads(pickle.dumps(group))):
        assert (copy.transform(["a 1d10t"]) == group.transform(["a 1d10t"])).all()


def test_other_vectors_than_those_trained_on_are_refused(group, tiny_vectors, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text(Path(tiny_vectors).read_text().replace("3.0000", "2.0000"))
    with pytest.raises(exceptions.InputError, match="not those that were trained on"):
        clone(group).set_params(vectors=str(other)).restore(group.export())


def test_without_torch_it_names_the_install_command(tiny_vectors, monkeypatch, tmp_path):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path))
    monkeypatch.setattr(exceptions, "find_spec", lambda module: None)
    with pytest.raises(exceptions.MissingExtraError, match=r"pip install .*\[neural\]"):
        make_group("composer", vectors=tiny_vectors).fit(POSTS)


def test_the_shipped_composer_needs_no_training_and_no_torch():
    load_vectors("glove")  # their first download imports spaCy, which imports torch if it can
    code = (
        "import sys; from offenseval import compose\n"
        "print(*compose.run(['w0m3n', '1d107'], top=1)['neighbour'], 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["women", "idiot", "False"]
