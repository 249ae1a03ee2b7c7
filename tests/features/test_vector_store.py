import gzip
import os
import pickle
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from offenseval_features.exceptions import InputError
from offenseval_features.vectors.store import load_vectors
from offenseval_features.word2vec import train_word2vec

WORDS = ["the", "\x85", "<user>", "Paris", "PARIS", "<url>", "url", "café"]
MATRIX = np.arange(24, dtype=np.float32).reshape(8, 3) / 4 - 2
GLOVE = "".join(
    f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, MATRIX, strict=True)
).encode()
BINARY = b"8 3\n" + b"".join(
    word.encode() + b" " + row.tobytes() + b"\n" for word, row in zip(WORDS, MATRIX, strict=True)
)


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))

    def write(content, name="vectors.txt"):
        (tmp_path / name).write_bytes(content)
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("windows.txt", b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n")),
        ("glove.txt.gz", gzip.compress(GLOVE)),
        ("fasttext.vec", b"8 3\n" + GLOVE.replace(b"\n", b" \n")),
        ("tabs.txt", re.sub(rb"(?m)^(\S+) ", rb"\1\t", GLOVE)),
        ("all-tabs.vec", b"8 3\n" + GLOVE.replace(b" ", b"\t")),
        ("blank-lines.txt", GLOVE.replace(b"\n", b"\n\n", 1) + b"\n"),
        ("word2vec.bin", BINARY),
        ("binary-without-an-ending", BINARY),
        ("repeated.txt", GLOVE + b"the 9 9 9\n"),
    ],
)
def test_every_format_gives_the_same_vectors(save, name, content):
    store = load_vectors(save(content, name))
    assert store.words == WORDS
    np.testing.assert_array_equal(store.matrix, MATRIX)


def test_a_word_may_hold_spaces(save):
    assert load_vectors(save(GLOVE + b". . . 1 2 3\n")).words[-1] == ". . ."


def test_a_fasttext_model_gives_its_words_vectors(save, tmp_path):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText([["rude", "words"]], vector_size=4, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "model.bin"))
    store = load_vectors(str(tmp_path / "model.bin"))
    np.testing.assert_allclose(store.matrix[store.rows(["rude"])[0]], model.wv["rude"], rtol=1e-5)


def test_words_find_their_commonest_cased_form_and_placeholders(save):
    rows = load_vectors(save(GLOVE)).rows(["paris", "PARIS", "@user", "url", "absent"])
    assert rows.tolist() == [3, 4, 2, 5, -1]


def test_a_converted_store_loads_without_gensim_or_spacy(save):
    path = save(GLOVE)
    load_vectors(path)
    code = (
        "import sys; from offenseval_features.vectors.store import load_vectors;"
        f"print(load_vectors({path!r}).rows(['the']), {{'gensim', 'spacy'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[0] set()\n"


def test_a_changed_file_is_converted_again(save):
    first = load_vectors(save(GLOVE))
    second = load_vectors(save(GLOVE + b"new 1 2 3\n"))
    assert second.words[-1] == "new" and first.checksum != second.checksum


def test_a_store_pickles_by_its_source_and_so_opens_in_another_cache(save, tmp_path, monkeypatch):
    sent = pickle.dumps(load_vectors(save(GLOVE)))
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "other"))
    store = pickle.loads(sent)
    assert store.words == WORDS and store.folder.is_relative_to(tmp_path / "other")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"id,text\n1,hello\n",
        GLOVE + b"short 1\n",
        GLOVE + b"short 1\n" + GLOVE,
        GLOVE + b"long 1 2 3 4\n",
        b"7 3\n" + GLOVE,
        "déjà 1 2 3\n".encode("cp1252"),
        b"a 1 nan 3\n",
        BINARY[:-9],
        b"9 3\n" + GLOVE,
    ],
)
def test_a_damaged_file_is_named(save, content):
    with pytest.raises(InputError, match=r"vectors\.txt cannot be read as GloVe"):
        load_vectors(save(content))


def test_archives_pickles_and_missing_files_get_their_cure(save, tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.txt", GLOVE)
    with pytest.raises(InputError, match="unpack it"):
        load_vectors(str(tmp_path / "glove.zip"))
    with pytest.raises(InputError, match="save_word2vec_format"):
        load_vectors(save(pickle.dumps(os.getcwd)))
    with pytest.raises(InputError, match="no vectors at glvoe"):
        load_vectors("glvoe")


def test_word2vec_learns_which_words_share_contexts_and_repeats_itself(save, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    topics = [[f"{topic}{letter}" for letter in "abcdefghijklmnopqrst"] for topic in ("cat", "tax")]
    posts = [" ".join(rng.choice(topics[number % 2], 8)) for number in range(600)]
    store = load_vectors(train_word2vec(posts, dimensions=16))
    cat, kitten, tax = store.matrix[store.rows(["cata", "catb", "taxa"])]
    assert np.linalg.norm(cat - kitten) < np.linalg.norm(cat - tax) / 2
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "other"))
    assert load_vectors(train_word2vec(posts, dimensions=16)).checksum == store.checksum


def test_the_small_sets_are_real_and_different():
    glove, word2vec = load_vectors("glove-small"), load_vectors("word2vec-small")
    assert word2vec.words.index("the") < 10
    words = word2vec.matrix[word2vec.rows(["idiot", "moron", "table"])]
    similarity = np.corrcoef(words)[0]
    assert similarity[1] > similarity[2]
    assert not np.allclose(glove.matrix[glove.rows(["idiot"])], words[:1])


def test_real_excerpts_of_glove_twitter_are_read_whole(save, real_data):
    shapes = {
        "glove-twitter-25d.word2vec.txt": (16_849, 25),
        "glove-twitter-100d.glove.txt": (2_853, 100),
    }
    for name, shape in shapes.items():
        assert load_vectors(real_data / "vectors" / name).matrix.shape == shape
