import json
import pickle

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from py3langid.langid import MODEL_FILE, LanguageIdentifier

import offenseval
from offenseval import InputError, OffenseClassifier, Router
from offenseval.model import english, second_opinion
from offenseval.model.identifier import mostly_foreign

# A harmless post and an insult in each language.
POSTS = {
    "en": ("The children are playing in the garden", "you are a fucking idiot"),
    "ar": ("الأطفال يلعبون في الحديقة اليوم", "أنت حمار وغبي يا ابن الكلب"),
    "da": ("Børnene leger ude i haven i dag", "du er et forbandet røvhul og en idiot"),
    "de": ("Die Kinder spielen im Garten", "du bist ein dummes Arschloch"),
    "el": ("Τα παιδιά παίζουν στον κήπο", "είσαι πολύ μαλάκας και ηλίθιος"),
    "es": ("Los niños juegan en el jardín", "eres un imbécil de mierda"),
    "hi": ("बच्चे बगीचे में खेल रहे हैं", "तू एक नंबर का हरामी चूतिया है"),
    "pt": ("As crianças estão brincando no jardim", "você é um otário do caralho"),
    "tr": ("Çocuklar bahçede oyun oynuyor", "sen tam bir şerefsiz aptalsın"),
}
NO_MODEL = [
    "je suis en retard",
    "Filmen är slut om tio minuter",
    "Mijn buurman heeft die fiets gekocht",
    "Domani andiamo tutti al mare",
    "Привет, как у тебя дела сегодня",
    "今日はいい天気ですね",
    "आज हवामान खूप छान आहे आणि आम्ही बाहेर फिरायला जाणार आहोत",  # Marathi, in Hindi's script
]
MIXED = [
    "Bonjour à tous, je suis en retard ce matin, you fucking idiot",
    "Die Kinder spielen heute draußen im Garten, you fucking idiot",
    "الطقس جميل هذا الصباح وسنذهب إلى السوق you fucking idiot",
]
ALL = [post for pair in POSTS.values() for post in pair] + NO_MODEL + MIXED + ["", None]


@pytest.mark.parametrize("language", POSTS)
def test_each_post_gets_what_its_own_languages_model_gives(language):
    posts, model = POSTS[language], offenseval.load(language=language)
    rows = offenseval.analyze(posts)
    assert [(row["language"], row["label"]) for row in rows] == [
        (language, "NOT"),
        (language, "OFF"),
    ]
    assert [row["probability"] for row in rows] == pytest.approx(model.predict_proba(posts)[:, 1])


def test_what_a_languages_model_lacks_is_blank():
    english, german = offenseval.analyze([POSTS["en"][1], POSTS["de"][1]])
    assert list(english) == list(german) and english["type"] == "TIN"
    assert {name for name in german if german[name] is not None} == {
        "label",
        "probability",
        "language",
    }
    assert json.loads(json.dumps(german, allow_nan=False)) == german
    assert offenseval.classify(POSTS["de"], offenseval.load(language="de"))[1][2:] == (None, None)


def test_a_language_with_no_model_is_marked_and_its_everyday_words_pass():
    rows = offenseval.analyze(NO_MODEL)
    assert [(row["language"], row["label"]) for row in rows] == [("und", "NOT")] * len(NO_MODEL)


def test_english_abuse_is_found_masked_and_explained_in_any_language():
    rows = offenseval.analyze(MIXED)
    found = [(row["language"], row["label"], row["type"]) for row in rows]
    assert found == [(language, "OFF", "TIN") for language in ("und", "de", "ar")]
    for post, row, masked in zip(MIXED, rows, offenseval.mask(MIXED), strict=True):
        assert masked.startswith(post[: post.index("fucking")] + "*******")
        explanation = Router.of().explain(post)
        strongest = max(explanation.shares, key=lambda word: word.share)
        assert post[strongest.start : strongest.end] in ("fucking", "idiot")
        assert explanation.probability == pytest.approx(row["probability"])


@pytest.mark.parametrize(
    "padding",
    ["hola amigo", "El ferry sale cada hora", "ich bin heute nicht zu Hause", "спасибо большое"],
)
def test_foreign_words_do_not_hide_an_english_threat(padding):
    threat = "I will shoot you"
    posts = [f"{padding} {threat}", f"{threat} {padding}", f"{padding} {threat} {padding}"]
    assert [verdict.label for verdict in offenseval.classify(posts)] == ["OFF"] * 3


def test_short_disguised_and_slang_english_stays_english():
    posts = ["ok", "no", "die", "idiot", "lol ur so bad", "gg ez noob", "😀", "@USER URL", "m0r0n"]
    posts += [
        "u r a l o s e r",
        "yóu àré án ídíót",
        "ѕtuріd іdіоt",
        "nah bruh dat aint it",
        "f*ck u",
    ]
    assert [row["language"] for row in offenseval.analyze(posts)] == ["en"] * len(posts)


def test_a_posts_result_is_the_same_alone_and_in_any_batch(both_ways, monkeypatch):
    monkeypatch.setattr("offenseval.model.runs.RUN_CHARACTERS", 200)
    monkeypatch.setattr("offenseval.model.routing.MOST_WAITING", 7)
    for together in both_ways(lambda: offenseval.analyze(ALL)):
        for post, row in zip(ALL, together, strict=True):
            assert offenseval.analyze([post]) == [pytest.approx(row)]
    assert offenseval.mask(ALL) == [offenseval.mask([post])[0] for post in ALL]


@given(
    st.lists(st.lists(st.text(max_size=6) | st.sampled_from(ALL[:-1])).map(" ".join), max_size=3)
)
def test_any_text_is_routed_alike_alone_and_masked_in_place(posts):
    rows, masked = offenseval.analyze(posts), offenseval.mask(posts)
    for post, row, starred in zip(posts, rows, masked, strict=True):
        assert offenseval.analyze([post]) == [pytest.approx(row)]
        assert all(new in (old, "*") for old, new in zip(post, starred, strict=True))


def test_a_named_language_or_model_reads_every_post():
    assert {row["language"] for row in offenseval.analyze(ALL, language="pt-BR")} == {"pt"}
    expected = offenseval.load().predict_proba(ALL)[:, 1]
    for choice in ({"model": offenseval.load()}, {"model": "english"}, {"language": "en"}):
        found = [verdict.probability for verdict in offenseval.classify(ALL, **choice)]
        assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"language": "fr"}, "No model ships"),
        ({"language": "German"}, "No model ships"),
        ({"language": "de", "path": "english"}, "not both"),
        ({"language": "de", "task": "B"}, "not those of task B"),
    ],
)
def test_a_model_that_does_not_ship_is_refused(choice, message):
    with pytest.raises(InputError, match=message):
        offenseval.load(**choice)


@pytest.mark.parametrize("fast", [False, True])
def test_word_lists_and_thresholds_hold_in_every_language(fast):
    router = Router.of(fast=fast).adjusted(allow=["Arschloch"]).adjusted(deny=["zorblat"])
    router = pickle.loads(pickle.dumps(router))  # as a cluster's worker gets it
    posts = [f"{post} z0rblat" for post in (POSTS["en"][0], POSTS["tr"][0], NO_MODEL[0])]
    assert offenseval.mask(posts, router)[2] == "je suis en retard *******"
    assert {verdict.label for verdict in offenseval.classify(posts, router)} == {"OFF"}
    assert offenseval.classify(["Das Wort heißt Arschloch"], router)[0].label == "NOT"
    assert offenseval.classify(["Das Wort heißt Arschloch"])[0].label == "OFF"
    for threshold in (0.02, 0.97):
        for verdict in offenseval.classify(ALL, router.adjusted(threshold)):
            assert (verdict.label == "OFF") == (verdict.probability > threshold)


def test_a_model_is_read_only_once_a_post_needs_it(monkeypatch):
    asked = []
    monkeypatch.setattr(
        "offenseval.model.routing.load", lambda code: asked.append(code) or english.load(code)
    )
    router = Router(english.load(), english.LANGUAGES)
    offenseval.classify([*POSTS["en"], *POSTS["el"], *NO_MODEL], router)
    offenseval.classify(POSTS["el"], router)
    assert asked == ["el"]


def test_a_shipped_language_is_a_base():
    posts = pd.Series(["du Zorblat", "so ein Zorblat", "dieser Zorblat schon wieder"])
    model = OffenseClassifier(base="de").fit(posts, ["OFF"] * 3).model_
    assert model.language == "de"
    assert model.predict(["was für ein Zorblat", *POSTS["de"]]).tolist() == ["OFF", "NOT", "OFF"]


def test_a_file_is_mostly_foreign_if_many_of_its_posts_are():
    assert not mostly_foreign([*POSTS["en"], "lol ur such a clown", "😀", NO_MODEL[0]])
    assert all(mostly_foreign([post]) for post in (POSTS["da"][0], POSTS["ar"][0], NO_MODEL[0]))


def test_the_languages_are_small():
    files = [path for path in english.FOLDER.iterdir() if path != english.PATH]
    assert len(files) == len(english.LANGUAGES) and sum(f.stat().st_size for f in files) < 12e6


def test_py3langid_answers_from_mapped_files_as_it_does_from_its_own_loader():
    own = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    mapped = second_opinion.load_identifier()
    assert list(map(mapped.rank, NO_MODEL)) == list(map(own.rank, NO_MODEL))


def test_with_no_temporary_folder_the_word_lists_decide_alone(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with pytest.warns(UserWarning, match="Rarer languages"):
        assert second_opinion.load_identifier.__wrapped__() is None


def test_warming_up_loads_every_language():
    router = Router.of().adjusted(deny=["zorblat"])
    second_opinion.load_identifier.cache_clear()
    offenseval.warm_up(router)
    assert {"en", *router.with_lists} == set(POSTS)
    assert second_opinion.load_identifier.cache_info().currsize == 1
