from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import pytest

import offenseval
from offenseval import InputError, OffenseClassifier, predict
from offenseval.model import stored
from offenseval.model.head import Condition
from offenseval.model.joining import join
from offenseval_features.text.tokeniser import Tokeniser

POSTS = ["have a nice day", "holy shit what a day", "you absolute m0r0n", "", "zzyzxish idiots"]


@dataclass(frozen=True, eq=False)
class Booster:
    """Adds 1 to each column of the posts to which the table gives a first logit above 0."""

    kind: ClassVar = "booster"
    gated: ClassVar = True
    parallel: ClassVar = False

    width: int
    start: int = 0
    calls: list = field(default_factory=list)

    def add(self, reading, posts, columns):
        self.calls.append((posts.tolist(), list(columns)))
        chosen = reading.memory.setdefault(self, reading.logits[:, self.start] > 0)
        reading.logits[np.ix_(posts[chosen[posts]], columns)] += 1

    def over(self, tokeniser):
        return self

    def export(self):
        return {"width": self.width}, {}

    @classmethod
    def restore(cls, settings, arrays, tokeniser, start):
        return cls(settings["width"], start)


@pytest.fixture(scope="module")
def small():
    """The shipped table alone, with its first three heads."""
    model = offenseval.load()
    return replace(model, scorers=(model.table,))


def boosted(model):
    return replace(model, scorers=(*model.scorers, Booster(model.table.width)))


def test_classify_reads_once_and_scores_a_head_only_where_it_applies(small, monkeypatch):
    model, readings, read = boosted(small), [], Tokeniser.read_batch
    monkeypatch.setattr(Tokeniser, "read_batch", lambda *given: readings.append(1) or read(*given))
    offenseval.classify(POSTS[:3], model)
    assert len(readings) == 1
    kind, target = (model.find_head(name).start for name in ("type", "target"))
    assert model.scorers[-1].calls == [
        ([0, 1, 2], [0]),
        ([1, 2], [kind]),
        ([2], [target, target + 1, target + 2]),
    ]


def test_a_head_scores_the_same_alone_as_with_the_others(small):
    model = boosted(small)
    together = model.logits(POSTS)
    assert np.isnan(together["target"][:2]).all()
    for name, logits in together.items():
        alone, applies = model.logits(POSTS, [name])[name], ~np.isnan(logits[:, 0])
        np.testing.assert_array_equal(alone[applies], logits[applies])
        gain = alone - small.logits(POSTS, [name])[name]
        np.testing.assert_allclose(gain[:, 0], small.predict_proba(POSTS)[:, 1] > 0.5, atol=1e-9)


def test_a_new_kind_of_scorer_is_stored_once_it_is_listed(small, tmp_path, monkeypatch):
    model = boosted(small)
    model.save(tmp_path / "m")
    with pytest.raises(InputError, match="booster"):
        offenseval.load(tmp_path / "m")
    monkeypatch.setitem(stored.KINDS, Booster.kind, Booster)
    assert offenseval.classify(POSTS, tmp_path / "m") == offenseval.classify(POSTS, model)


def test_an_unknown_head_is_refused_with_the_names_at_hand():
    with pytest.raises(InputError, match=r"label, .*type, target"):
        offenseval.load().explain("hello", head="kind")


def train(labels, groups):
    kinds = ["you idiot!", "nice day", "a red car", "you nice idiot"]
    posts = [f"{post} {number}" for number in range(3) for post in kinds]
    return OffenseClassifier(groups, "en", C=1, balanced=False).fit(posts, labels * 3).model_


def test_joined_models_keep_their_scores_through_a_file(tmp_path):
    first = train(["bad", "ok", "ok", "bad"], ["words", "lexical"])
    second = train(["a", "b", "c", "a"], ["chars", "lexical"])
    with pytest.raises(InputError, match="tokeniser"):
        join({"rude": first, "topic": second})
    models = {"rude": first, "topic": second.over(first.tokeniser)}
    join(models, {"topic": Condition("rude", "ok")}).save(tmp_path / "m")
    joined, posts = offenseval.load(tmp_path / "m"), ["you idiot!", "a red car", *POSTS]
    for name, model in (("rude", first), ("topic", second)):
        found = joined.head(name).predict_proba(posts)
        np.testing.assert_allclose(found, model.predict_proba(posts), atol=1e-6)
    rows = predict.run(posts[:2], model=tmp_path / "m")
    assert rows["rude"].tolist() == ["bad", "ok"]
    assert rows["topic"].fillna("").tolist() == ["", "c"]


def test_a_model_of_one_head_gets_its_type_and_target_from_the_shipped_one():
    own = train(["OFF", "NOT", "NOT", "OFF"], ["words"])
    verdicts = offenseval.classify(["nice day", "you idiot"], own)
    assert [verdict[2:] for verdict in verdicts] == [(None, None), ("TIN", "IND")]


def test_predict_gives_each_classs_probability():
    rows = predict.run(POSTS, task="C", probabilities=True)
    names = ["probability_GRP", "probability_IND", "probability_OTH"]
    assert list(rows.columns) == ["id", "label", "probability", *names]
    np.testing.assert_allclose(rows[names], offenseval.load(task="C").predict_proba(POSTS))
