"""Our own JSON interface."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import offenseval
from offenseval.server import limits

POSTS = ["have a nice day", "you absolute m0r0n", "", "👋 holy shit, what a day", "idiot " * 900]


def close_to(rows):
    return [pytest.approx(row, abs=1e-6) for row in rows]


def test_one_post_gets_what_analyze_gives_though_others_arrive_with_it(server):
    posts = POSTS * 8
    with ThreadPoolExecutor(8) as pool:
        rows = pool.map(lambda text: server.call("/v1/analyze", {"text": text}).json, posts)
    assert list(rows) == close_to(offenseval.analyze(posts))


@pytest.mark.parametrize("size", [0, 1, 1_000])
def test_a_batch_gets_what_analyze_gives_in_order(server, size):
    posts = [f"{POSTS[number % 4]} {number}" for number in range(size)]
    rows = server.call("/v1/batch", {"texts": posts}).json["results"]
    assert rows == close_to(offenseval.analyze(posts))


def test_explanations_add_up_and_masks_are_the_librarys(server):
    rows = server.call("/v1/batch", {"texts": POSTS, "explain": True, "mask": True}).json["results"]
    assert [row["masked"] for row in rows] == offenseval.mask(POSTS)
    for row in rows:
        why = row["explanation"]
        total = why["bias"] + sum(share["share"] for share in why["shares"])
        assert total == pytest.approx(why["score"], abs=1e-3)
        assert why["probability"] == pytest.approx(row["probability"], abs=1e-5)
    strongest = max(rows[1]["explanation"]["shares"], key=lambda share: share["share"])
    assert POSTS[1][strongest["start"] : strongest["end"]] == "m0r0n"


def test_an_attribute_can_be_explained(own_server):
    row = own_server.call("/v1/analyze", {"text": POSTS[1], "explain": "obscene"}).json
    assert row["explanation"]["probability"] == pytest.approx(row["obscene"], abs=1e-5)
    assert row["obscene"] != pytest.approx(row["probability"], abs=1e-3)


def test_a_requests_threshold_holds_for_that_request_alone(server):
    asked = {"text": "you absolute m0r0n"}
    strict = server.call("/v1/analyze", asked | {"threshold": 1 - 1e-12}).json
    assert (strict["label"], strict["type"]) == ("NOT", None)
    assert server.call("/v1/analyze", asked).json["label"] == "OFF"


def test_the_commands_model_threshold_and_word_lists_apply(own_server):
    model = own_server.call("/v1/model").json
    assert model["threshold"] == pytest.approx(0.8)
    assert "obscene" in model["attributes"]
    posts = ["a nice t3apot", "what a cretin"]
    rows = own_server.call("/v1/batch", {"texts": posts}).json["results"]
    assert [row["label"] for row in rows] == ["OFF", "NOT"]
    assert [verdict.label for verdict in offenseval.classify(posts)] == ["NOT", "OFF"]


def test_a_model_of_three_labels_gives_them_and_refuses_what_needs_two(serving, tmp_path):
    model = offenseval.load(task="C")
    heads = (replace(head, name=f"own_{head.name}", condition=None) for head in model.heads)
    replace(model, heads=tuple(heads)).save(tmp_path / "c.model")
    with serving("--model", tmp_path / "c.model") as server:
        row = server.call("/v1/analyze", {"text": "you are an idiot", "explain": True}).json
        assert row["label"] == row["explanation"]["towards"] == "IND"
        assert server.call("/v1/analyze", {"text": "hi", "threshold": 0.5}).status == 400
        asked = {"comment": {"text": "hi"}, "requestedAttributes": {"TOXICITY": {}}}
        assert server.call("/v1alpha1/comments:analyze", asked).status == 400


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("analyze", b"", 400, "not valid JSON"),
        ("analyze", b"text=hello", 400, "not valid JSON"),
        ("analyze", b'{"text": "caf\xe9"}', 400, "UTF-8"),
        ("analyze", b'{"text": "half \\ud83d an emoji"}', 400, "not valid JSON"),
        ("analyze", b"[" * 100_000, 400, "Expected `object`"),
        ("analyze", {}, 400, "`text`"),
        ("analyze", {"text": 7}, 400, "Expected `str`"),
        ("analyze", {"texts": ["hi"]}, 400, "/v1/batch"),
        ("analyze", {"text": "hi", "masked": True}, 400, "unknown field `masked`"),
        ("analyze", {"text": "hi", "explain": "mood"}, 400, "must be one of"),
        ("analyze", {"text": "hi", "threshold": 1}, 400, "threshold"),
        ("analyze", {"text": "a" * (limits.POST_CHARACTERS + 1)}, 400, "40000"),
        ("batch", {"texts": ["hi", None]}, 400, "texts[1]"),
        ("batch", {"texts": [""] * (limits.BATCH_POSTS + 1)}, 400, "10000"),
        ("batch", {"texts": ["a " * 10_000] * 26, "explain": True}, 413, "500,000"),
        ("nothing", {}, 404, "openapi.json"),
        ("analyze", None, 405, "openapi.json"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_message_that_names_the_cause(server, path, body, status, cause):
    response = server.call(f"/v1/{path}", body)
    assert response.status == response.json["error"]["code"] == status
    assert cause in response.json["error"]["message"]


def test_a_body_saved_with_a_byte_order_mark_is_read(server):
    assert server.call("/v1/analyze", '{"text": "café"}'.encode("utf-8-sig")).status == 200


@pytest.mark.parametrize(
    "options",
    [
        ["--exclude-path-regex", "v1alpha1", "--checks", "all"],
        # Perspective's interface is lenient, and its schema does not say which attributes exist.
        [
            *("--include-path-regex", "v1alpha1", "--checks", "all"),
            *("--exclude-checks", "negative_data_rejection,positive_data_acceptance"),
        ],
    ],
    ids=["ours", "perspective"],
)
def test_schemathesis_finds_no_fault(own_server, tmp_path, options):
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{own_server.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {own_server.key}", "--seed", "0"),
            *("--max-examples", "20", "--phases", "examples,coverage,fuzzing", *options),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "passed" in done.stdout


def test_each_post_goes_to_its_languages_model_unless_one_is_named(server):
    posts = [POSTS[1], "du bist ein dummes Arschloch", "je suis en retard"]
    rows = server.call("/v1/batch", {"texts": posts, "explain": True, "mask": True}).json["results"]
    assert [row["language"] for row in rows] == ["en", "de", "und"]
    assert [row["masked"] for row in rows] == offenseval.mask(posts)
    for row in rows:
        assert row["explanation"]["probability"] == pytest.approx(row["probability"], abs=1e-5)
    asked = {"text": posts[1], "threshold": 0.5}
    assert server.call("/v1/analyze", asked).json["language"] == "de"
    assert server.call("/v1/analyze", asked | {"language": "da"}).json["language"] == "da"
    assert (
        "en, ar" in server.call("/v1/analyze", asked | {"language": "fr"}).json["error"]["message"]
    )
    assert len(server.call("/v1/model").json["languages"]) == 9
