"""Perspective's requests, answers and errors."""

import re
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from offenseval.server.bodies import PARSING_ERRORS, RequestError, parsing_message

ANALYZE_PATH = "/v1alpha1/comments:analyze"
SUGGEST_PATH = "/v1alpha1/comments:suggestscore"
BATCH_PATH = "/batch"
MOST_ENTRIES = 100  # fields of a message, attributes or languages


class Message(Struct, rename="camel", omit_defaults=True):
    """A message whose JSON has names in camel case. Unknown fields are ignored."""


class TextEntry(Message):
    """The comment."""

    text: str = ""
    type: str = "PLAIN_TEXT"


class AttributeParameters(Message):
    """Options for one attribute."""

    score_type: str = "PROBABILITY"
    score_threshold: float = 0.0


class AnalyzeCommentRequest(Message):
    """A comment, and the attributes to score."""

    comment: TextEntry = msgspec.field(default_factory=TextEntry)
    requested_attributes: dict[str, AttributeParameters] = {}
    languages: Annotated[list[str], Meta(max_length=MOST_ENTRIES)] = []
    span_annotations: bool = False
    drop_unsupported_attributes: bool = False
    do_not_store: bool = False
    client_token: str = ""


class Score(Message):
    """A probability."""

    value: float
    type: str


class SpanScore(Message):
    """The score of a part of the comment, in UTF-16 units, with `end` excluded."""

    begin: int
    end: int
    score: Score


class AttributeScores(Message):
    """One attribute's scores."""

    span_scores: list[SpanScore] = []
    summary_score: Score | msgspec.UnsetType = msgspec.UNSET


class AnalyzeCommentResponse(Message):
    """A comment's scores."""

    attribute_scores: dict[str, AttributeScores]
    languages: list[str]
    detected_languages: list[str]
    client_token: str = ""


class SuggestCommentScoreRequest(Message):
    """A client's own scores for a comment. This server stores nothing."""

    comment: TextEntry = msgspec.field(default_factory=TextEntry)
    client_token: str = ""


class SuggestCommentScoreResponse(Message):
    """The answer to a suggestion."""

    stored: bool
    message: str
    client_token: str = ""


M = TypeVar("M", bound=Message)


def error(message: str, kind: str = "INVALID_REQUEST", **details: Any) -> RequestError:
    """Return an error with Perspective's `errorType`."""
    schema = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
    return RequestError(message, 400, {"@type": schema, "errorType": kind, **details})


def parse(body: bytes, form: type[M]) -> M:
    """Read a request as leniently as Google did.

    Names may be in snake case, null stands for the default, numbers and booleans may be strings,
    and a single language needs no list.
    """
    try:
        fields = _camel_case(msgspec.json.decode(body, type=dict[str, Any]))
        if "comment" in fields:
            fields["comment"] = _camel_case(fields["comment"])
        if isinstance(attributes := fields.get("requestedAttributes"), dict):
            _check_size(attributes)
            for name, parameters in attributes.items():
                attributes[name] = {} if parameters is None else _camel_case(parameters)
        if isinstance(fields.get("languages"), str):
            fields["languages"] = [fields["languages"]]
        return msgspec.convert(fields, form, strict=False)
    except PARSING_ERRORS as cause:
        raise error(parsing_message(cause)) from None


def _camel_case(fields: Any) -> Any:
    if not isinstance(fields, dict):
        return fields  # msgspec will name the mistake
    _check_size(fields)
    return {
        re.sub("_([a-z])", lambda found: found[1].upper(), name[:50])
        if "_" in name
        else name: value
        for name, value in fields.items()
        if value is not None
    }


def _check_size(entries: dict[str, Any]) -> None:
    if len(entries) > MOST_ENTRIES:
        raise error(f"An object in the request has over {MOST_ENTRIES} fields.")
