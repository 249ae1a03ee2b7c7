"""The discovery document, from which Google's client libraries build their methods."""

from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from offenseval import __version__
from offenseval.server.bodies import RequestError, json_response
from offenseval.server.perspective import messages

DISCOVERY_PATHS = ("/$discovery/rest", "/discovery/v1/apis/commentanalyzer/v1alpha1/rest")
VERSION = "v1alpha1"
METHODS = {
    messages.ANALYZE_PATH: (messages.AnalyzeCommentRequest, messages.AnalyzeCommentResponse),
    messages.SUGGEST_PATH: (
        messages.SuggestCommentScoreRequest,
        messages.SuggestCommentScoreResponse,
    ),
}


async def discover(request: Request) -> Response:
    """Answer with a document that points to the address at which the client found the server."""
    if request.query_params.get("version", VERSION) != VERSION:
        raise RequestError(f"The only version is {VERSION}.", 404)
    secure = request.headers.get("x-forwarded-proto", "").startswith("https")
    root = f"{'https' if secure else 'http'}://{request.headers.get('host', 'localhost')}/"
    forms = [form for pair in METHODS.values() for form in pair]
    _, schemas = msgspec.json.schema_components(forms, ref_template="{name}")
    text = {"type": "string", "location": "query"}
    return json_response(
        {
            "kind": "discovery#restDescription",
            "discoveryVersion": "v1",
            "id": f"commentanalyzer:{VERSION}",
            "name": "commentanalyzer",
            "version": VERSION,
            "revision": __version__,
            "title": "Perspective's interface to offenseval",
            "protocol": "rest",
            "rootUrl": root,
            "baseUrl": root,
            "servicePath": "",
            "basePath": "",
            "batchPath": messages.BATCH_PATH[1:],
            "parameters": dict.fromkeys(("key", "alt", "fields", "quotaUser"), text)
            | {"prettyPrint": text | {"type": "boolean"}},
            "schemas": {name: {"id": name, **schema} for name, schema in schemas.items()},
            "resources": {
                "comments": {"methods": {path.partition(":")[2]: _method(path) for path in METHODS}}
            },
        }
    )


def _method(path: str) -> dict[str, Any]:
    request, response = METHODS[path]
    return {
        "id": f"commentanalyzer.comments.{path.partition(':')[2]}",
        "description": request.__doc__,
        "httpMethod": "POST",
        "path": path[1:],
        "flatPath": path[1:],
        "parameters": {},
        "parameterOrder": [],
        "request": {"$ref": request.__name__},
        "response": {"$ref": response.__name__},
    }
