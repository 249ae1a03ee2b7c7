import numpy as np
import pytest

import offenseval
from offenseval import InputError, OffenseClassifier
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER

QUICK = {"groups": ["words", "chars"], "base": "english", "C": 1.0, "balanced": False, "folds": 2}
PLAIN = ["fuck you", "have a nice day", "you absolute m0r0n"]


@pytest.fixture(scope="module")
def posts():
    """Posts with the shipped model's `score`, its `label` and the `opposite` one."""
    found = read_posts(SAMPLE_FOLDER / "training.tsv")
    score = offenseval.load().decision_function(found["text"])
    label, opposite = (np.where(flagged, "OFF", "NOT") for flagged in (score > 0, score <= 0))
    return found.assign(score=score, label=label, opposite=opposite)


def stored(classifier, tmp_path):
    classifier.save(tmp_path / "m")
    return offenseval.load(tmp_path / "m")


def shares_add_up(model, text):
    found = model.explain(text)
    assert found.score == pytest.approx(model.decision_function([text]).max())
    assert found.bias + sum(share.share for share in found.shares) == pytest.approx(found.score)


@pytest.mark.parametrize("pick", ["mistakes", "top-scored", "one class", "mixed"])
def test_corrections_are_learnt_and_other_posts_keep_their_labels(posts, pick):
    wrong = posts[posts["score"].abs() < 4].head(40)
    own = {
        "mistakes": wrong,
        "top-scored": posts.nlargest(150, "score")[90::3],
        "one class": wrong[wrong["label"] == "NOT"],
        "mixed": wrong,
    }[pick]
    texts, labels = own["text"].tolist(), own["opposite"].tolist()
    rest = posts.drop(own.index)
    right = {"mixed": rest.head(80), "top-scored": rest.nlargest(130, "score")}.get(pick, rest[:0])
    texts, labels = [*texts, *right["text"]], [*labels, *right["label"]]
    model = OffenseClassifier(**QUICK).fit(texts, labels).model_
    assert np.mean(model.predict(own["text"]) == own["opposite"]) >= 0.7
    assert np.mean(model.predict(rest["text"]) == rest["label"]) >= 0.9
    assert offenseval.classify(PLAIN, model)[2][2:] == ("TIN", "IND")
    assert model.predict(PLAIN).tolist() == ["OFF", "NOT", "OFF"]


def test_an_adapted_model_takes_the_users_labels_and_words_and_keeps_its_other_heads(tmp_path):
    own = [f"{start} zorblat" for start in ("you", "such a", "she is a", "what a", "total", "a")]
    classifier = OffenseClassifier(**QUICK).fit([*own, "thanks"], ["delete"] * 6 + ["keep"])
    model = stored(classifier, tmp_path)
    assert offenseval.load().predict(["you z0rblat"]) == ["NOT"]
    verdicts = offenseval.classify(["you z0rblat", *PLAIN[1:]], model)
    assert [verdict.label for verdict in verdicts] == ["delete", "keep", "delete"]
    assert [verdict.target for verdict in verdicts[1:]] == [None, "IND"]
    for name in offenseval.load().head_names[1:]:
        old, new = (each.logits(PLAIN, [name])[name] for each in (offenseval.load(), model))
        np.testing.assert_array_equal(new, old)


def test_a_fair_sample_of_another_standard_changes_the_model_widely(posts, tmp_path):
    """Here a post is also flagged for a common word, which no local correction would learn."""
    marked = np.arange(300) % 5 == 0
    own = posts.head(300)
    texts = own["text"] + np.where(marked, " love", "")
    labels = np.where(marked, "OFF", own["label"])
    model = stored(OffenseClassifier(**QUICK).fit(texts, labels), tmp_path)
    assert model.card["recipe"]["adaptation"] == "sample"
    assert model.predict([*PLAIN, "love"]).tolist() == ["OFF", "NOT", "OFF", "OFF"]
    shares_add_up(model, "love you, idiot")
    local = OffenseClassifier(**QUICK, corrections=True).fit(texts, labels)
    assert local.predict(["love"]) == ["NOT"]


def test_other_classes_are_built_on_the_bases_score(posts, tmp_path):
    own = posts[~posts["text"].str.contains("wank")].head(200)
    labels = np.select([own["score"] > 2, own["score"] > -1], ["high", "middle"], "low")
    model = stored(OffenseClassifier(**QUICK).fit(own["text"], labels), tmp_path)
    assert model.predict(["wanker wanker", "thank you"]).tolist() == ["high", "low"]
    shares_add_up(model, "you wanker")


def test_labels_whose_meaning_is_unclear_must_be_explained():
    texts, labels = ["you idiot", "thank you"], ["x", "z"]
    with pytest.raises(InputError, match="--positive"):
        OffenseClassifier(**QUICK).fit(texts, labels)
    model = OffenseClassifier(**QUICK, positive="x").fit(texts, labels)
    assert model.predict(PLAIN).tolist() == ["x", "z", "x"]
