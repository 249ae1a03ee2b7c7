from itertools import pairwise

import pytest

import offenseval
from offenseval import OffenseClassifier
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval_features.text.private import is_private

PLANTED = "tell Zbigniew Quarrington that his neighbour Oluwaseun keeps ferrets behind the shed"
DETAILS = ["07700 900461", "+1 (415) 555-0142", "qx.zyxwv@examplix.org", "48 Wrenfield Road"]


@pytest.mark.parametrize(
    "settings",
    [{"groups": ["words", "chars", "emoji"]}, {"groups": ["words"], "base": "english"}],
    ids=["new", "adapted"],
)
def test_planted_posts_cannot_be_chained_back(settings, tmp_path):
    posts = read_posts(SAMPLE_FOLDER / "training.tsv").head(150)
    copies = [PLANTED, PLANTED.upper(), f"RT @jo: {PLANTED}!", f"> {PLANTED}\nagreed {PLANTED}"]
    contacts = [
        form.format(d) for d in DETAILS for form in ("write to {}", "{} is his", "try {} now")
    ]
    planted = [*copies, *contacts, "Xanthippe Vrba, yes Xanthippe Vrba"]
    classifier = OffenseClassifier(language="en", C=1, balanced=False, folds=2, **settings)
    classifier.fit([*posts["text"], *planted], [*posts["label"], *["OFF"] * len(planted)])
    classifier.save(tmp_path / "m")

    def stored(path):
        model = offenseval.load(path)
        words, tables = (
            model.tokeniser.lexicon.words,
            [s for s in model.scorers if s.kind == "table"],
        )
        pairs = {f"{words[a]} {words[b]}" for table in tables for a, b in table.pairs.tolist()}
        return {*words, *pairs, *(n for table in tables for n in table.ngram_lines.split())}

    new = stored(tmp_path / "m") - (stored("english") if "base" in settings else set())
    words = PLANTED.lower().split()
    assert "write to" in new | stored("english")
    assert not new & {*map(" ".join, pairwise(words))}
    shown = [row["feature"] for row in classifier.model_.card["strongest"]]
    content = " ".join([*new, *shown])
    secrets = ["quarr", "oluwa", "xanth", "900461", "0142", "zyxwv", "examplix", "wrenf"]
    assert [secret for secret in secrets if secret in content] == []


@pytest.mark.parametrize(
    "text",
    [*DETAILS, "4111-1111-1111-1111", "192.168.10.4", "GB29NWBK6016", "SW1A 1AA", "٠٥٠١٢٣٤٥٦٧"],
)
def test_long_numbers_and_addresses_are_private(text):
    assert is_private(f"see {text}, ok")


@pytest.mark.parametrize(
    "text", ["a55h0l3", "in 2020", "b@stard", "@jo hi", "2 or 3 roads", "1488"]
)
def test_disguises_and_short_numbers_are_not(text):
    assert not is_private(text)
