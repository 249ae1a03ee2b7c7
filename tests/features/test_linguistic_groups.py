"""The groups pos, dependency, entities, emoji and lexical, against their plain equivalents."""

import unicodedata

import emoji
import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval_features.exceptions import InputError
from offenseval_features.groups import make_group
from offenseval_features.groups.emoji import NAME_WORD, RUN
from offenseval_features.parsing.pretrained import pipeline_folder

NAMES = ["lexical", "pos", "dependency", "entities", "entity-flags", "entity-tfidf", "emoji"]
NAMES += ["typed"]
POSTS = read_posts(SAMPLE_FOLDER / "development.tsv", task="A")
TEXTS = [*POSTS["text"], "", " two  spaces\n", "Angela Merkel met Germans at Google in Paris 🇫🇷 1️⃣"]


@pytest.fixture(scope="module")
def docs():
    return list(spacy.load(pipeline_folder()).pipe(TEXTS))


def dense(block):
    return block.toarray() if sparse.issparse(block) else block


def assert_tfidf_of(name, terms):
    reference = TfidfVectorizer(analyzer=list, sublinear_tf=True).fit(terms[50:])
    group = make_group(name, scale=False).fit(TEXTS[50:])
    names = group.get_feature_names_out()
    assert sorted(names) == reference.get_feature_names_out().tolist()
    block = dense(group.transform(TEXTS))[:, np.argsort(names)]
    np.testing.assert_allclose(block, dense(reference.transform(terms)), atol=1e-6)


def test_pos_is_the_tfidf_of_fine_tags(docs):
    assert_tfidf_of("pos", [[token.tag_ for token in doc] for doc in docs])


def test_dependency_joins_each_relation_to_its_heads_coarse_tag(docs):
    assert_tfidf_of("dependency", [[f"{t.dep_}_{t.head.pos_}" for t in doc] for doc in docs])


def test_entities_are_four_flags_and_the_tfidf_of_types(docs):
    kinds = [[entity.label_ for entity in doc.ents] for doc in docs]
    assert_tfidf_of("entity-tfidf", kinds)
    wanted = [{"PERSON"}, {"ORG"}, {"NORP"}, {"GPE", "LOC"}]
    flags, tfidf, both = (
        dense(make_group(name, scale=False).fit_transform(TEXTS))
        for name in ("entity-flags", "entity-tfidf", "entities")
    )
    assert flags.tolist() == [[bool(flag & set(own)) for flag in wanted] for own in kinds]
    assert flags.any(axis=0).all()
    np.testing.assert_array_equal(both, np.hstack([flags, tfidf]))


def test_the_papers_code_takes_no_mountain_for_a_place():
    posts = ["They climbed in the Alps.", "They live in Paris."]
    for paper, expected in ((False, [1, 1]), (True, [0, 1])):
        group = make_group("entity-flags", scale=False, paper=paper)
        assert dense(group.fit_transform(posts))[:, 3].tolist() == expected


def test_the_papers_lexical_features_match_a_count_by_hand():
    posts = ["@USER oh , f*ck l0se f**k !", "", "no @USER"]
    block = make_group("paper-lexical").fit_transform(posts)
    expected = [[2 / 7, 3, 7, 1, 1, 0], [0] * 6, [0, 3.5, 2, 0, 0, 1]]
    np.testing.assert_allclose(block[:, :6], expected, rtol=1e-6)


def test_the_papers_lexical_features_end_with_the_share_of_interjections(docs):
    shares = [sum(token.tag_ == "UH" for token in doc) / max(len(doc), 1) for doc in docs]
    assert any(shares)
    np.testing.assert_allclose(make_group("paper-lexical").fit_transform(TEXTS)[:, 6], shares, 1e-6)


def test_typed_ngrams_keep_case_and_marks_and_cross_words():
    group = make_group("typed").fit(["A b!\0 \ud83d"] * 3 + ["a b"])
    names = set(group.get_feature_names_out())
    assert {"A b!", "\ud83d"} <= names and "a" not in names
    assert group.transform([]).shape == (0, len(names))
    with pytest.raises(InputError, match="more posts"):
        make_group("typed").fit(["a", "b", "c"])


def test_emoji_are_the_words_of_their_names():
    names = [" ".join(emoji.demojize(e["emoji"]) for e in emoji.emoji_list(t)) for t in TEXTS]
    assert_tfidf_of("emoji", [NAME_WORD.findall(name.lower()) for name in names])
    assert make_group("emoji").fit(["🖕"]).get_feature_names_out().tolist() == ["finger", "middle"]


def test_no_emoji_is_missed_by_the_quick_scan():
    assert [symbol for symbol in emoji.EMOJI_DATA if not RUN.fullmatch(symbol)] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@USER what the f*ck, a$$!", [2 / 7, 21 / 7, 7, 2, 1, 0]),
        ("don't sh1t on sh!t f#%k @b0b_a", [0, 25 / 6, 6, 3, 0, 1]),
        ("*sigh* covid19 b4 wow!!! $5", [3 / 8, 23 / 8, 8, 0, 0, 0]),
        ("see https://t.co/a1b2c @ 😂", [0, 2, 4, 0, 0, 0]),
        ("как дела?", [1 / 3, 8 / 3, 3, 0, 0, 0]),
        (" \n", [0, 0, 0, 0, 0, 0]),
    ],
)
def test_lexical_features_match_a_count_by_hand(text, expected):
    row = make_group("lexical", scale=False).fit_transform([text])[0]
    np.testing.assert_allclose(row, expected, rtol=1e-6)


@given(st.lists(st.text("ab1 @*!.'#é\n😂", max_size=8), max_size=8))
def test_a_lexical_row_depends_on_its_own_post_alone(texts):
    group = make_group("lexical", scale=False).fit(texts)
    assert group.transform(texts).tolist() == [group.transform([t])[0].tolist() for t in texts]


@pytest.mark.parametrize("name", NAMES)
def test_a_group_is_scaled_named_and_restored_from_plain_arrays(name):
    group = make_group(name).fit(TEXTS)
    block = dense(group.transform(TEXTS))
    assert block.var(axis=0).sum() == pytest.approx(1, abs=1e-4)
    assert len(set(group.get_feature_names_out())) == block.shape[1]
    arrays = group.export()
    assert all(array.dtype != object for array in arrays.values())
    np.testing.assert_array_equal(dense(make_group(name).restore(arrays).transform(TEXTS)), block)


@pytest.mark.parametrize("name", ["lexical", "pos", "dependency", "entities", "emoji"])
def test_a_group_works_in_a_grid_search(name):
    pipeline = make_pipeline(make_group(name), LinearSVC())
    grid = {f"{pipeline.steps[0][0]}__scale": [True, False]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    assert set(search.fit(POSTS["text"], POSTS["label"]).predict(TEXTS)) <= {"NOT", "OFF"}


@pytest.mark.parametrize("name", ["lexical", "dependency"])
def test_accents_count_the_same_however_they_are_stored(name):
    text = "Zoë saw José at the café."
    both = [text, unicodedata.normalize("NFD", text)]
    composed, decomposed = dense(make_group(name, scale=False).fit_transform(both))
    np.testing.assert_array_equal(composed, decomposed)
