"""A user's own posts meet no English data, vectors or parser that does not belong with them."""

from itertools import product

import pandas as pd
import pytest

from offenseval import OffenseClassifier, ablate, compare, compose, errors, submit, threshold
from offenseval.study.ablation import plan_ablation
from offenseval.study.holdout import choose_holdout
from offenseval.study.options import StudyOptions
from offenseval_features.exceptions import InputError

WORDS = {
    "da": ("hvorfor hvordan altid aldrig igen", "søde kære venlige", "dumme åndssvage klamme"),
    "en": ("always never really today still", "kind good nice", "stupid bad crazy"),
}
NOUNS = {"da": "mennesker naboer", "en": "people friends"}


def write(path, language):
    starts, kind, rude = map(str.split, WORDS[language])
    texts = product(starts, kind + rude, NOUNS[language].split())
    rows = [(" ".join(words), "OFF" if words[1] in rude else "NOT") for words in texts]
    posts = pd.DataFrame(rows, columns=["text", "label"]).assign(std=0.1)
    posts["id"] = posts.index + (100 if language == "en" else 500)
    posts["average"] = posts["label"].map({"OFF": 0.9, "NOT": 0.1})
    posts.to_csv(path, sep="\t", index=False)
    return posts


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    for language in WORDS:
        write(f"{language}.tsv", language)
    write("data/task_a_distant.tsv", "en")
    (tmp_path / "data/ThresholdGold.tsv").write_text(
        "id\ttext\tlabels\n100\tgood morning\tNOT\n9\tyou fool\tOFF\n"
    )


@pytest.mark.parametrize("train", ["da.tsv", "en.tsv"])
def test_ones_own_file_is_cross_validated_whole_whatever_data_is_at_hand(train):
    holdout = choose_holdout(StudyOptions("data", train), "A")
    assert holdout.development is None and len(holdout.scored) == 60
    with pytest.raises(InputError, match=r"Give some with --dev\.$"):
        threshold.run("A", data="data", train=train)


def test_the_official_file_is_scored_on_the_development_set_however_it_is_given():
    holdout = choose_holdout(StudyOptions("data", "data/task_a_distant.tsv"), "A")
    assert (len(holdout.training.posts), len(holdout.scored)) == (59, 2)
    write("task_a_distant.tsv", "da")
    assert choose_holdout(StudyOptions("data", "task_a_distant.tsv"), "A").development is None


@pytest.mark.parametrize("language", [None, "fo"])
def test_a_language_with_no_pipeline_gets_groups_that_need_none(language):
    rows = ablate.run(train="da.tsv", data="data", language=language)
    assert rows["features"].tolist() == [
        *("words + chars", "words + chars + lexical", "words + chars + emoji"),
        *("all", "all - lexical"),
    ]
    assert (rows["macro_f1"] == 1).all()
    assert "words + chars" in errors.run(group="emoji", train="da.tsv").attrs["notes"][1]


def test_a_study_takes_an_encoding(tmp_path):
    (tmp_path / "old.tsv").write_text((tmp_path / "da.tsv").read_text("utf-8"), "cp865")
    found = errors.run(group="chars", base=["emoji"], train="old.tsv", encoding="cp865")
    assert {"søde", "åndssvage"} & set(" ".join(found["text"]).split())


def test_danish_gets_table_2_from_the_danish_pipeline():
    rows = ablate.run(train="da.tsv", language="da-DK", folds=2)
    linguistic = ["entities", "pos", "lexical", "dependency"]
    assert rows["features"].tolist() == [
        "words + chars",
        *(f"words + chars + {group}" for group in [*linguistic, "embeddings", "emoji"]),
        *("all", *(f"all - {group}" for group in linguistic)),
    ]
    assert rows["macro_f1"][0] == 1
    options = StudyOptions(train="da.tsv", language="da")
    training = options.training("A")
    defaults = options.default_groups(training)
    assert plan_ablation(["all"], [], defaults).studied == tuple(linguistic)
    groups = options.make_groups(defaults.expand(["embeddings", "all"]), training)
    assert groups["word2vec"].vectors == "da_core_news_md" and "glove" not in groups
    assert "NOUN" in groups["pos"].fit(training.posts["text"]).terms_  # it has no fine tags


@pytest.mark.parametrize(("language", "vectors"), [("da", "da_core_news_md"), ("fo", "posts")])
def test_the_neural_methods_get_vectors_of_the_language(language, vectors, caplog):
    caplog.set_level("INFO", "offenseval")
    found = compare.run("da.tsv", ["hs"], language=language, gru_units=8, max_epochs=1, split=0.5)
    assert len(found.answers("hs")) == 30 and f"get --vectors {vectors}." in caplog.text


def test_danish_can_have_vectors_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))
    (tmp_path / "da.vec").write_text("dumme 1 0\nåndssvage 1 0\nklamme 1 0\nsøde 0 1\n", "utf-8")
    assert ablate.run(train="da.tsv", groups=["glove"], glove="da.vec")["macro_f1"][0] == 1
    found = compare.run("da.tsv", ["svm:glove"], split=0.5, vectors="da.vec", language="da")
    assert found.scores()["macro_f1"][0] == 1


def submitted(**options):
    return submit.run("A", "da.tsv", "a.zip", **options)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (lambda: ablate.run(train="da.tsv", groups=["embeddings"]), "glove uses English vectors"),
        (lambda: ablate.run(train="da.tsv", groups=["composer"]), "composer uses English"),
        (
            lambda: errors.run(train="da.tsv", group="pos", language="ru"),
            "parser for the language ru",
        ),
        (lambda: ablate.run(data="data", dev="da.tsv"), "da.tsv are not English"),
        (lambda: ablate.run(data="data", language="da"), "with --train"),
        (lambda: submitted(data="data"), "the test set are not English"),
        (lambda: submitted(model="english"), "the model is English"),
        (lambda: errors.run(model="english", dev="da.tsv"), "the model is English"),
        (lambda: compare.run("da.tsv", ["svm:words", "ws"]), "ws uses English vectors"),
        (lambda: compare.run("da.tsv", ["svm:words+glove"]), "glove uses English vectors"),
        (lambda: compare.run("da.tsv", ["svm:pos"]), "no parser for the language und"),
        (lambda: ablate.run(train="da.tsv", groups=["words", "context"]), "context reads English"),
        (lambda: compare.run("da.tsv", ["svm:context"], language="da"), "context reads English"),
        (lambda: compose.run(input="da.tsv"), "compose uses English vectors"),
    ],
)
def test_what_is_english_is_refused_for_danish(study, message):
    with pytest.raises(InputError, match=message):
        study()


def test_a_danish_model_is_not_given_the_english_development_set():
    posts = write("da.tsv", "da")
    classifier = OffenseClassifier(["words"], language="da", C=1, balanced=False, folds=2)
    classifier.fit(posts["text"], posts["label"]).save("da.model")
    with pytest.raises(InputError, match="Give some with --dev"):
        errors.run(model="da.model", data="data")
    assert submitted(model="da.model").posts == 60
