"""Perspective's interface, mostly through Google's own client."""

import json

import httplib2
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError
from hypothesis import given
from hypothesis import strategies as st

import offenseval
from offenseval.server.perspective.sentences import sentences

ANALYZE = "/v1alpha1/comments:analyze"
RUDE = "you absolute m0r0n"
TOXICITY = {"TOXICITY": {}}


def client_of(server, key="the key that Google gave"):
    return discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=key,
        discoveryServiceUrl=f"{server.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        http=httplib2.Http(proxy_info=None),
    )


@pytest.fixture(scope="module")
def client(server):
    with client_of(server) as client:
        yield client


def request(client, text=RUDE, attributes=TOXICITY, **fields):
    body = {"comment": {"text": text}, "requestedAttributes": attributes, **fields}
    return client.comments().analyze(body=body)


def score(text, field="probability", model=None):
    value = offenseval.analyze([text], model)[0][field]
    return {"value": pytest.approx(value, abs=1e-6), "type": "PROBABILITY"}


def test_the_answer_has_perspectives_form(client):
    assert request(client, clientToken="comment-7", doNotStore=True).execute() == {
        "attributeScores": {
            "TOXICITY": {
                "summaryScore": score(RUDE),
                "spanScores": [{"begin": 0, "end": 18, "score": score(RUDE)}],
            }
        },
        "languages": ["en"],
        "detectedLanguages": ["en"],
        "clientToken": "comment-7",
    }


def test_each_of_perspectives_names_gives_our_attribute_if_the_model_has_it(client):
    ours = {
        "SEVERE_TOXICITY": "severe",
        "IDENTITY_ATTACK": "identity_attack",
        "INSULT": "insult",
        "PROFANITY": "profanity",
        "THREAT": "threat",
        "SEXUALLY_EXPLICIT": "sexual",
    }
    answer = request(client, RUDE, {name: {} for name in ours}, dropUnsupportedAttributes=True)
    found = {name: of["summaryScore"] for name, of in answer.execute()["attributeScores"].items()}
    [row] = offenseval.analyze([RUDE])
    assert found == {name: score(RUDE, field) for name, field in ours.items() if field in row}


def test_a_users_head_answers_to_its_name_in_capitals(own_server, own_model):
    with client_of(own_server, own_server.key) as client:
        answer = request(client, attributes={"OBSCENE": {}}).execute()
    expected = score(RUDE, "obscene", offenseval.load(own_model))
    assert answer["attributeScores"]["OBSCENE"]["summaryScore"] == expected


def test_spans_are_sentences_in_utf16_units(client):
    parts = ["Nice 👋 work, Dr. Who!", "You absolute m0r0n.", "See you at 3.30"]
    text = f" {parts[0]}  {parts[1]}\r\n{parts[2]} "
    answer = request(client, text, spanAnnotations=True).execute()
    assert answer["attributeScores"]["TOXICITY"] == {
        "summaryScore": score(text),
        "spanScores": [
            {"begin": 1, "end": 23, "score": score(parts[0])},
            {"begin": 25, "end": 44, "score": score(parts[1])},
            {"begin": 46, "end": 61, "score": score(parts[2])},
        ],
    }


@given(st.text(" \n\r\t\u2028.!?。\"')aZ👋é"))
def test_sentences_hold_all_but_the_space_and_lie_where_they_say(text):
    units, found = text.encode("utf-16-le"), sentences(text)
    assert "".join("".join(each.text for each in found).split()) == "".join(text.split())
    for each in found:
        assert units[2 * each.begin : 2 * each.end].decode("utf-16-le") == each.text
        assert each.text == each.text.strip()


def test_scores_below_the_score_threshold_are_left_out(client):
    above = {"TOXICITY": {"scoreThreshold": 0.5, "scoreType": "PROBABILITY"}}
    assert request(client, "have a nice day", above).execute()["attributeScores"] == {}
    answer = request(client, f"Good morning. {RUDE}", above, spanAnnotations=True).execute()
    assert [span["begin"] for span in answer["attributeScores"]["TOXICITY"]["spanScores"]] == [14]


def test_snake_case_strings_for_booleans_and_nulls_are_read(server):
    asked = {
        "comment": {"text": "Hello. Idiot.", "type": None},
        "requested_attributes": {"TOXICITY_EXPERIMENTAL": {"score_threshold": "0"}, "SPAM": None},
        "span_annotations": "true",
        "drop_unsupported_attributes": "true",
        "languages": "en-GB",
        "client_token": "t",
        "sessionId": None,
        "context": {"entries": [{"text": "an article"}]},
    }
    answer = server.call(ANALYZE, asked).json
    assert list(answer["attributeScores"]) == ["TOXICITY_EXPERIMENTAL"]
    assert len(answer["attributeScores"]["TOXICITY_EXPERIMENTAL"]["spanScores"]) == 2
    assert (answer["languages"], answer["clientToken"]) == (["en-GB"], "t")


@pytest.mark.parametrize(
    ("fields", "kind", "message"),
    [
        ({"text": ""}, "COMMENT_EMPTY", "Comment must be non-empty."),
        ({"text": "é" * 10_240 + "!"}, "COMMENT_TOO_LONG", "Comment text too long."),
        ({"attributes": {}}, "NO_REQUESTED_ATTRIBUTES", "Missing requested_attributes"),
        ({"attributes": {"SPAM": {}}}, "INVALID_REQUEST", "Unknown requested attribute: SPAM"),
        (
            {"attributes": {"TOXCITY": {}}, "dropUnsupportedAttributes": True},
            "INVALID_REQUEST",
            "Unknown requested attribute: TOXCITY",
        ),
        ({"attributes": {"TOXICITY": {"scoreType": "RAW"}}}, "INVALID_REQUEST", "score type RAW"),
        ({"comment": {"text": "<b>", "type": "HTML"}}, "INVALID_REQUEST", "only 'PLAIN_TEXT'"),
        ({"comment": "hello"}, "INVALID_REQUEST", "Expected `object`"),
        (
            {"languages": ["en", "ja"]},
            "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
            "Attribute TOXICITY does not support request languages: en, ja",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_have_perspectives_types(client, fields, kind, message):
    with pytest.raises(HttpError) as raised:
        request(client, **fields).execute()
    error = json.loads(raised.value.content)["error"]
    assert (raised.value.status_code, error["status"]) == (400, "INVALID_ARGUMENT")
    assert message in raised.value.reason
    assert error["details"][0]["errorType"] == kind
    assert error["details"][0]["@type"].endswith("google.commentanalyzer.v1alpha1.Error")


def test_the_longest_comment_is_scored(client):
    assert request(client, "é" * 10_240, languages=["en"]).execute()["attributeScores"]


def test_a_comments_language_is_detected_and_its_english_abuse_is_always_scored(client):
    german, french = "du bist ein dummes Arschloch", "je suis vraiment en retard ce matin"
    answer = request(client, german).execute()
    assert answer["detectedLanguages"] == ["de"]
    assert answer["attributeScores"]["TOXICITY"]["summaryScore"] == score(german)
    answer = request(client, german, languages=["es"]).execute()
    assert answer["attributeScores"]["TOXICITY"]["summaryScore"] == score(german, model="es")
    with pytest.raises(HttpError, match="does not support request languages: und"):
        request(client, french).execute()
    answer = request(client, f"{french}. You fucking idiot", spanAnnotations=True).execute()
    spans = answer["attributeScores"]["TOXICITY"]["spanScores"]
    assert [span["score"]["value"] > 0.5 for span in spans] == [False, True]


def test_an_unsupported_language_can_be_dropped_and_is_never_a_zero(client):
    answer = request(client, languages=["ja"], dropUnsupportedAttributes=True).execute()
    assert answer["attributeScores"] == {}


def test_deeply_nested_json_is_refused(server):
    assert server.call(ANALYZE, b'{"context":' + b"[" * 100_000).status == 400


def test_a_suggestion_is_accepted_and_not_stored(client):
    body = {
        "comment": {"text": RUDE},
        "attributeScores": {"TOXICITY": {"summaryScore": {"value": 0}}},
        "clientToken": "comment-7",
    }
    answer = client.comments().suggestscore(body=body).execute()
    assert (answer["clientToken"], answer["stored"]) == ("comment-7", False)


def test_a_wrong_key_is_an_http_error(own_server):
    with client_of(own_server, "wrong") as client, pytest.raises(HttpError, match="key is missing"):
        request(client).execute()


def test_each_call_of_a_google_batch_gets_its_own_answer_and_needs_the_key(own_server):
    answers = {}

    def keep(name, answer, error):
        answers[name] = error.status_code if error else answer

    with client_of(own_server, own_server.key) as client, client_of(own_server, "x") as stranger:
        batch = client.new_batch_http_request(keep)
        batch.add(request(client, "Grüße, du Idiot", clientToken="ü", languages=["en"]), None, "a")
        batch.add(request(client, ""), request_id="an id so long that its header is folded " * 3)
        batch.add(request(stranger), request_id="c")
        batch.execute()
        alone = request(client, "Grüße, du Idiot", clientToken="ü", languages=["en"]).execute()
    assert list(answers.values()) == [alone, 400, 401]


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 400), (b"--b\n\nPOST /x", 400), (b"--b\n\n\n" * 1_001 + b"--b--", 413)],
    ids=["empty", "cut short", "too many"],
)
def test_a_broken_google_batch_is_refused(server, body, status):
    headers = {"Content-Type": "multipart/mixed; boundary=b"}
    assert server.call("/batch", body, headers).status == status


def test_discovery_points_to_the_address_that_a_proxy_offers(own_server):
    headers = {"Host": "scores.example", "X-Forwarded-Proto": "https"}
    document = own_server.call("/$discovery/rest?version=v1alpha1", headers=headers).json
    assert document["rootUrl"] == "https://scores.example/"
