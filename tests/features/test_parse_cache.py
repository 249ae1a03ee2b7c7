import errno
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy

from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval_features.parsing import parse_cache, parser
from offenseval_features.parsing.parse_cache import parse, parse_ahead
from offenseval_features.parsing.pretrained import pipeline_folder
from offenseval_features.workers import using

POSTS = [f"Post number {number} is {'very ' * (number % 5)}rude." for number in range(40)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(parse_cache, "cache_folder", lambda _: tmp_path)
    monkeypatch.setattr(parse_cache, "PART_CHARACTERS", 200)
    with using(jobs=1):
        yield tmp_path


@pytest.fixture
def parsed(monkeypatch):
    """The posts that reach spaCy."""
    seen = []

    def spy(texts, language):
        seen.extend(texts)
        return parser.parse_posts(texts)

    monkeypatch.setattr(parse_cache, "parse_posts", spy)
    return seen


def test_a_post_is_parsed_once(parsed):
    first = parse(POSTS[:10] * 2)
    again = parse(POSTS)
    assert sorted(parsed) == sorted(POSTS)
    assert first.tokens[: first.starts[10]].tobytes() == again.tokens[: again.starts[10]].tobytes()


def test_a_run_that_stops_resumes_after_its_last_part(parsed, monkeypatch):
    spy = parse_cache.parse_posts

    def interrupted(texts, language):
        if len(parsed) > 15:
            raise KeyboardInterrupt
        return spy(texts, language)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(parse_cache, "parse_posts", interrupted)
        parse_ahead(POSTS)
    done = len(parsed)
    assert 15 < done < 40
    assert parse_ahead(POSTS) == 40 - done


def test_two_runs_share_a_cache():
    def run(posts):
        with using(jobs=1):
            return parse(posts).tokens.tobytes()

    with ThreadPoolExecutor(2) as runs:
        assert set(runs.map(run, [POSTS, POSTS])) == {b"".join(parser.parse_posts(POSTS))}


def test_other_processes_give_the_same_parse():
    with using(jobs=2):
        assert parse(POSTS).tokens.tobytes() == b"".join(parser.parse_posts(POSTS))


def test_a_full_disk_is_named_and_leaves_the_cache_valid(monkeypatch):
    parse(POSTS)
    connect = sqlite3.connect

    def cramped(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")  # no more pages than it has
        return database

    with monkeypatch.context() as patch, pytest.raises(OSError) as raised:
        patch.setattr(sqlite3, "connect", cramped)
        parse(["word " * 3_000])
    assert raised.value.errno == errno.ENOSPC
    assert parse_ahead([*POSTS, "word " * 3_000]) == 1


def test_damage_anywhere_in_the_cache_is_parsed_again(folder, monkeypatch):
    known = dict(zip(POSTS, parser.parse_posts(POSTS), strict=True))
    monkeypatch.setattr(
        parse_cache, "parse_posts", lambda texts, language: [*map(known.get, texts)]
    )
    monkeypatch.setattr(parse_cache, "PART_CHARACTERS", 10_000)
    parse(POSTS)
    [path] = folder.glob("*.sqlite")
    whole = path.read_bytes()
    for place in [place for place in range(0, len(whole), 12) if any(whole[place : place + 4])]:
        path.write_bytes(whole[:place] + b"\xf1\x7f\x03\x9c" + whole[place + 4 :])
        assert {parse(POSTS).tokens.tobytes() for _ in range(2)} == {b"".join(known.values())}


def test_blank_broken_and_long_posts_keep_their_places():
    result = parse(["", "cut off \ud83d", "one two three " * 1_000, "x" * 12_000, "last"])
    assert np.diff(result.starts).tolist() == [0, 3, 3_000, 40, 1]


def assert_is_spacys_parse(texts, language="en"):
    names = vars(parser.labels(language)).values()
    docs = spacy.load(pipeline_folder(parser.pipeline_for(language))).pipe(texts)
    for post, doc in zip(parser.parse_posts(texts, language), docs, strict=True):
        tokens = np.frombuffer(post, parser.TOKEN).tolist()
        assert [[own[code] for own, code in zip(names, t, strict=True)] for t in tokens] == [
            [t.tag_, t.dep_, t.head.pos_, t.ent_type_ * (t.ent_iob_ == "B")] for t in doc
        ]


def test_the_quick_steps_give_spacys_own_parse():
    awkward = ["Go there", "is it there", "There is\n\n  New York \n City. Los", "Angeles", " ", ""]
    assert_is_spacys_parse([*awkward, *read_posts(SAMPLE_FOLDER / "development.tsv")["text"]])


def test_the_quick_steps_give_spacys_own_parse_of_danish():
    posts = ["Anna Jensen bor i Kongens Lyngby.", "Danske Bank er for langsom!!", ""]
    assert_is_spacys_parse(posts, "da")


def test_the_quick_steps_give_spacys_own_parse_of_real_comments(real_data):
    comments = read_posts(real_data / "unlabelled" / "civil_comments.csv.gz", sample=100)
    assert_is_spacys_parse(comments["text"].tolist())
