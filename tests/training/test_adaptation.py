from dataclasses import replace

import numpy as np
import pytest

import offenseval
from offenseval import InputError, OffenseClassifier
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.model.context import Context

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
        # An attribute is capped by the label, which the corrections move a little.
        np.testing.assert_allclose(new, old, 0, 0.01 * model.find_head(name).attribute)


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


def test_posts_that_lack_the_bases_clear_cases_are_no_fair_sample(posts):
    """The labels follow a word, so a new fit would beat the base by far."""
    own = posts[posts["score"] > -1.9].head(300)
    marked = (np.arange(len(own)) % 2 == 0) & (own["score"] > 0)
    texts, labels = own["text"] + np.where(marked, " love", ""), np.where(marked, "OFF", "NOT")
    model = OffenseClassifier(**QUICK).fit(texts, labels).model_
    assert model.card["recipe"]["adaptation"] == "corrections"
    assert model.predict(PLAIN).tolist() == ["OFF", "NOT", "OFF"]


def test_other_classes_are_built_on_the_bases_score(posts, tmp_path):
    own = posts[~posts["text"].str.contains("wank")].head(200)
    labels = np.select([own["score"] > 2, own["score"] > -1], ["high", "middle"], "low")
    model = stored(OffenseClassifier(**QUICK).fit(own["text"], labels), tmp_path)
    assert model.predict(["wanker wanker", "thank you"]).tolist() == ["high", "low"]
    shares_add_up(model, "you wanker")


@pytest.fixture(scope="module")
def layered(tmp_path_factory):
    """The path of a base with a random network behind a gate, and with an attribute."""
    posts = read_posts(SAMPLE_FOLDER / "training.tsv").tail(250)
    labels = {"label": posts["label"], "you": posts["text"].str.contains("you").astype(int)}
    own = OffenseClassifier(**QUICK | {"base": None}).fit(
        posts["text"], posts.assign(**labels)[[*labels]]
    )
    model, rng = own.model_.with_head("you", attribute=True), np.random.default_rng(0)
    shapes = {"near": (24, 32), "far": (96, 32), "hidden": (32, 32), "outputs": (32, 2)}
    context = Context(
        model.tokeniser,
        rng.integers(-127, 127, (len(model.tokeniser.lexicon) + 1, 7), np.int8),
        {name: rng.integers(-1000, 1000, shape, np.int16) for name, shape in shapes.items()},
        shifts=np.array([8, 12, 12, 11], np.int16),
        fading=np.full(32, 20_000, np.int16),
        score_scale=5.0,
        gate=float(np.median(model.logits(posts["text"])["label"])),
        table_shares=np.array([0.8, 0.8]),
        scales=np.array([0.0005, 0.0005]),
    )
    path = tmp_path_factory.mktemp("base") / "layered.model"
    replace(model, scorers=(*model.scorers, context)).save(path)
    return str(path)


@pytest.mark.parametrize("kind", ["corrections", "sample"])
def test_a_base_keeps_its_network_and_its_attributes_stay_under_the_label(
    posts, layered, kind, tmp_path
):
    base, marked = offenseval.load(layered), np.arange(300) % 5 == 0
    texts = (posts["text"].head(300) + np.where(marked, " zorb", "")).tolist()
    labels = np.where(marked, "OFF", base.predict(texts))
    settings = QUICK | {"base": layered, "corrections": kind == "corrections"}
    model = stored(OffenseClassifier(**settings).fit(texts, labels), tmp_path)
    assert model.card["recipe"]["adaptation"] == kind
    assert np.mean(model.predict(texts) == labels) > 0.95

    old, new = base.over(model.tokeniser).logits(texts), model.logits(texts)
    assert np.any(new["label"] != model.fast.logits(texts)["label"])
    assert np.all(new["you"] <= new["label"] + 1e-9)
    free = (old["you"] < old["label"] - 1e-6) & (new["you"] < new["label"] - 1e-6)
    assert 0 < free.sum() < len(texts)
    np.testing.assert_allclose(new["you"][free], old["you"][free], atol=1e-4)
    np.testing.assert_allclose(model.logits(texts, ["you"])["you"], new["you"])
    for text in texts[:10]:
        shares_add_up(model, text)
        found = model.explain(text, "you")
        assert found.bias + sum(share.share for share in found.shares) == pytest.approx(found.score)


def test_the_bases_positive_label_cannot_be_changed():
    with pytest.raises(InputError, match="keeps it"):
        OffenseClassifier(**QUICK, positive="NOT").fit(["you idiot", "thank you"], ["OFF", "NOT"])


def test_labels_whose_meaning_is_unclear_must_be_explained():
    texts, labels = ["you idiot", "thank you"], ["x", "z"]
    with pytest.raises(InputError, match="--positive"):
        OffenseClassifier(**QUICK).fit(texts, labels)
    model = OffenseClassifier(**QUICK, positive="x").fit(texts, labels)
    assert model.predict(PLAIN).tolist() == ["x", "z", "x"]
