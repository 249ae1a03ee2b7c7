"""The OpenAPI description, which names the attributes of the model being served."""

from typing import Any

import msgspec

from offenseval import __version__
from offenseval.server import limits
from offenseval.server.api import ManyPosts, OnePost
from offenseval.server.perspective import messages
from offenseval.server.perspective.discovery import METHODS
from offenseval.server.scoring import Scoring

Schema = dict[str, Any]

_SCHEMAS = "#/components/schemas/{name}"
_ERRORS = {
    "400": "The request breaks its schema, or asks for what the model cannot give.",
    "401": "The key is missing or wrong.",
    "403": "The request comes from another site's page.",
    "413": "The body, or a batch to explain, is too large.",
}
_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
}
_STRING, _INTEGER, _NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
_LABEL: Schema = {"type": ["string", "number", "boolean"]}
_PROBABILITY: Schema = {"type": "number", "minimum": 0, "maximum": 1}


def describe(scoring: Scoring, needs_key: bool) -> Schema:
    """Return the description of a server with this model."""
    forms = [OnePost, ManyPosts, *(form for pair in METHODS.values() for form in pair)]
    _, schemas = msgspec.json.schema_components(forms, ref_template=_SCHEMAS)
    for form in (OnePost, ManyPosts):
        _narrow_choices(schemas[form.__name__]["properties"], scoring)
    schemas["AnalyzeCommentRequest"]["examples"] = [
        {"comment": {"text": "you absolute m0r0n"}, "requestedAttributes": {"TOXICITY": {}}}
    ]
    warm = "Answer once the model is warm."
    paths = {
        "/v1/analyze": _post("analyze", "Score one post.", "OnePost", "Result"),
        "/v1/batch": _post("batch", "Score many posts.", "ManyPosts", "Results"),
        "/v1/model": _path("get", "model", "Describe the model.", _json("Model")),
        messages.ANALYZE_PATH: _post(
            "analyzeComment",
            "Score a comment, as Perspective did.",
            *(form.__name__ for form in METHODS[messages.ANALYZE_PATH]),
        ),
        messages.SUGGEST_PATH: _post(
            "suggestCommentScore",
            "Accept a suggested score, and store nothing.",
            *(form.__name__ for form in METHODS[messages.SUGGEST_PATH]),
        ),
        "/health": _path("get", "health", warm, _json("Health"), security=[]),
        "/metrics": _path("get", "metrics", "Give Prometheus's metrics.", {"text/plain": {}}),
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "offenseval",
            "version": __version__,
            "description": f"Find offensive language. A body may have {limits.BODY_BYTES:,} "
            f"bytes, and a batch to explain {limits.EXPLAINED_CHARACTERS:,} characters.",
        },
        "paths": paths,
        "security": [{name: []} for name in _KEYS] if needs_key else [],
        "components": {"schemas": schemas | _answers(scoring), "securitySchemes": _KEYS},
    }


def _narrow_choices(properties: Schema, scoring: Scoring) -> None:
    """Leave only the choices that this model can meet."""
    named = [_STRING | {"enum": scoring.attributes}] if scoring.attributes else []
    properties["explain"]["anyOf"] = [{"type": "boolean"}, *named]
    properties["language"]["anyOf"] = [_STRING | {"enum": scoring.languages}, {"type": "null"}]
    if scoring.model.positive is None:
        properties |= {"mask": {"const": False}, "threshold": {"type": "null"}}


def _answers(scoring: Scoring) -> dict[str, Schema]:
    share = _object(word=_STRING, start=_INTEGER, end=_INTEGER, share=_NUMBER)
    explanation = _object(
        label=_LABEL,
        towards=_LABEL,
        probability=_PROBABILITY,
        score=_NUMBER,
        bias=_NUMBER,
        shares=_list(share),
    ) | {
        "description": "`score` is `bias` plus the shares, and positive shares speak for "
        "`towards`. `start` and `end` count Unicode code points, with `end` excluded."
    }
    fields = {"label": _LABEL, "probability": _PROBABILITY}
    fields |= dict.fromkeys(("type", "target", "language"), _or_null(_STRING))
    result = _object(**fields | dict.fromkeys(scoring.attributes, _or_null(_PROBABILITY)))
    result["properties"] |= {"explanation": _or_null(explanation), "masked": _STRING}
    error = _object(code=_INTEGER, message=_STRING, status=_STRING)
    error["properties"]["details"] = _list({"type": "object"})
    return {
        "Result": result,
        "Results": _object(results=_list(_reference("Result"))),
        "Model": _object(
            version=_STRING,
            labels=_list(_LABEL),
            positive=_or_null(_LABEL),
            threshold=_or_null(_PROBABILITY),
            attributes=_list(_STRING),
            languages=_list(_STRING),
            max_characters=_INTEGER,
        ),
        "Health": _object(status=_STRING),
        "Error": _object(error=error),
    }


def _post(name: str, summary: str, request: str, response: str) -> Schema:
    body = {"required": True, "content": _json(request)}
    return _path("post", name, summary, _json(response), requestBody=body)


def _path(method: str, name: str, summary: str, content: Schema, **more: Any) -> Schema:
    errors = {
        code: {"description": meaning, "content": _json("Error")}
        for code, meaning in _ERRORS.items()
    }
    responses = {"200": {"description": "The answer.", "content": content}, **errors}
    return {method: {"operationId": name, "summary": summary, "responses": responses, **more}}


def _json(name: str) -> Schema:
    return {"application/json": {"schema": _reference(name)}}


def _reference(name: str) -> Schema:
    return {"$ref": _SCHEMAS.format(name=name)}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}
