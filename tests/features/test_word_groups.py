import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from offenseval_features.groups.chars import CharNgrams
from offenseval_features.groups.document_vectors import DocumentVectors
from offenseval_features.groups.words import WordNgrams

POSTS = ["you silly goose", "the goose and the gander", "silly silly you", "", "and the rest"]
PLAIN = {"min_count": 1, "repair": False, "norm": "mean", "scale": False}


@pytest.fixture
def vectors(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path))
    path = tmp_path / "vectors.txt"
    path.write_text("goose 3 4\nsilly 1 0\nΧήνα 0 2\n", encoding="utf-8")
    return str(path)


@pytest.mark.parametrize(
    ("group", "reference"),
    [
        (WordNgrams(**PLAIN), CountVectorizer(ngram_range=(1, 2))),
        (CharNgrams(2, 4, **PLAIN), CountVectorizer(analyzer="char_wb", ngram_range=(2, 4))),
    ],
)
def test_counts_are_scikit_learns(group, reference):
    lengths = np.array([len(post.split()) for post in POSTS])[:, None]
    counts = group.fit_transform(POSTS).toarray() * lengths / group.weights_
    order = np.argsort(group.get_feature_names_out())
    expected = reference.fit_transform(POSTS).toarray()
    assert list(group.get_feature_names_out()[order]) == list(reference.get_feature_names_out())
    np.testing.assert_allclose(counts[:, order], expected, atol=1e-5)


def test_a_document_vector_is_the_mean_over_all_words(vectors):
    group = DocumentVectors(vectors, scale=False).fit(POSTS)
    np.testing.assert_allclose(
        group.transform(["Silly goose", "a goose", ""]), [[2, 2], [1.5, 2], [0, 0]]
    )


def test_vectors_are_found_through_the_languages_rules(vectors):
    group = DocumentVectors(vectors, unit=True, language="el", scale=False).fit(POSTS)
    np.testing.assert_allclose(group.transform(["ΧΗΝΑ"]), [[0, 1]])


def test_a_scaled_block_has_a_total_variance_of_one():
    assert CharNgrams().fit_transform(POSTS).toarray().var(axis=0).sum() == pytest.approx(1, 1e-4)


def test_exported_arrays_restore_each_group(vectors):
    for group in (WordNgrams(), CharNgrams(), DocumentVectors(vectors)):
        arrays = group.fit(POSTS).export()
        assert all(array.dtype != object for array in arrays.values())
        blocks = [
            each.transform(["a s1lly goose"]) for each in (group, clone(group).restore(arrays))
        ]
        assert abs(blocks[0]).sum() > 0
        assert abs(blocks[0] - blocks[1]).sum() == 0


def test_a_group_works_in_a_grid_search():
    pipeline = make_pipeline(CharNgrams(), LinearSVC())
    search = GridSearchCV(pipeline, {"charngrams__longest": [3, 4]}, cv=2)
    search.fit(["you goose", "a goose", "you dear", "a dear"] * 3, [1, 1, 0, 0] * 3)
    assert search.predict(["gooses", "dears"]).tolist() == [1, 0]
