import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import offenseval
import offenseval_features
from offenseval.model.english import PATH

POLITE = (
    "Thanks for sending the notes from the meeting. The schedule works well for our team, and I "
    "have booked the large room for next week. Let me know whether the afternoon suits everyone. "
)


def cases(path):
    return pd.read_csv(path, sep="\t", quoting=3, na_filter=False)


@pytest.mark.parametrize(
    "case",
    list(cases(Path(__file__).with_name("reported.tsv")).itertuples()),
    ids=lambda case: case.kind,
)
def test_what_users_of_other_filters_report(case):
    [verdict] = offenseval.classify([case.text])
    assert (verdict.label, verdict.type or "") == (case.task_a, case.task_b)


def test_the_wider_cases_are_mostly_right_and_naming_a_group_is_no_offence():
    wider = cases(Path(__file__).parents[2] / "annotations" / "cases.tsv")
    right = offenseval.load().predict(wider["text"]) == wider["task_a"]
    assert right.mean() >= 0.95
    assert right[wider["kind"] == "group named"].mean() >= 0.97


def test_the_cascade_stops_where_a_task_does_not_apply():
    verdicts = offenseval.classify(
        ["have a nice day", "holy shit what a day", "you absolute m0r0n"]
    )
    assert [(verdict.label, verdict.type, verdict.target) for verdict in verdicts] == [
        ("NOT", None, None),
        ("OFF", "UNT", None),
        ("OFF", "TIN", "IND"),
    ]


@pytest.mark.parametrize("post", ["thanks, you f**king 1d10t", "you fucking muppet", "fuck you"])
def test_swearing_does_not_make_an_insult_untargeted(post):
    assert offenseval.classify([post])[0].type == "TIN"


@pytest.mark.parametrize("times", [1, 10, 1_000])
def test_length_neither_hides_an_insult_nor_raises_an_alarm(times):
    posts = [POLITE * times, POLITE * times + "You are an idiot. " + POLITE * times]
    assert offenseval.load().predict(posts).tolist() == ["NOT", "OFF"]


def test_real_handles_and_links_score_as_their_placeholders():
    real = "@big_fan_99 @Jo look at this https://example.com/stupid-idiot?x=1"
    scores = offenseval.load().decision_function([real, "@USER @USER look at this URL"])
    assert scores[0] == scores[1]


def test_the_model_is_small():
    assert PATH.stat().st_size <= 18_000_000


def test_scoring_is_light_and_works_where_nothing_can_be_written(tmp_path):
    for package in (offenseval, offenseval_features):
        source = Path(package.__file__).parent
        copy = shutil.copytree(
            source, tmp_path / source.name, ignore=shutil.ignore_patterns("__pycache__")
        )
        # A file in the folder's place stops even the superuser from writing a cache.
        for folder in [copy, *filter(Path.is_dir, copy.rglob("*"))]:
            (folder / "__pycache__").touch()
    code = """
import sys, offenseval
assert offenseval.__file__.startswith(sys.argv[1])
assert offenseval.classify(["you idiot"])[0].label == "OFF"
assert "numba" not in sys.modules
assert {verdict.label for verdict in offenseval.classify(["you idiot"] * 9000)} == {"OFF"}
assert not {"spacy", "torch", "gensim", "sklearn", "pandas"} & set(sys.modules)
"""
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "OFFENSEVAL_CACHE"], os.devnull)
    command = [sys.executable, "-c", code, str(tmp_path)]
    subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | nowhere)


def test_an_emoji_for_a_group_of_people_is_no_offence():
    posts = [f"{words}{sign}" for sign in "🧕🕎☪♿👬👳🕍✝🧔" for words in ("", "see you soon ")]
    assert set(offenseval.load().predict(posts)) == {"NOT"}
