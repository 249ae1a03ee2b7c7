"""Google's batches: many HTTP requests as the parts of one, as `new_batch_http_request` sends."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from email.message import Message
from email.parser import BytesHeaderParser
from http import HTTPStatus
from secrets import token_hex
from typing import Any
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import Response

from offenseval.server.bodies import RequestError, read_body
from offenseval.server.limits import BATCH_CALLS, HEADER_BYTES

Endpoint = Callable[[Request], Awaitable[Response]]

_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_REQUEST_LINE = re.compile(rb"POST (?:https?://[^/\s]+)?(/[^?\s]*)\??(\S*)")


async def answer_batch(endpoints: Mapping[str, Endpoint], request: Request) -> Response:
    """Answer each part with the one of `endpoints` that its path names, which checks the key."""
    content_type = Message()
    content_type["Content-Type"] = request.headers.get("content-type", "")
    if not (boundary := content_type.get_boundary()):
        raise RequestError(
            "Expected Google's multipart/mixed batch. For a list of posts in JSON, use /v1/batch."
        )
    body = b"\n" + await read_body(request)
    parts = body.split(b"\n--" + boundary.encode(errors="replace"), BATCH_CALLS + 2)[1:]
    if len(parts) > BATCH_CALLS + 1:
        raise RequestError(f"A batch may hold {BATCH_CALLS:,} calls.", 413)
    if len(parts) < 2 or not parts.pop().startswith(b"--"):
        raise RequestError("The batch is empty, or lacks its closing boundary.")

    divider, answers = f"batch_{token_hex(16)}", []
    for part in parts:
        name = ""
        try:
            _, headers, content = _split(part)
            name = " ".join(str(headers.get("Content-ID", "")).split()).strip("<>")
            inner = _inner_request(content, request)
            if (endpoint := endpoints.get(inner.scope["path"])) is None:
                raise RequestError(f"A batch may call {' and '.join(endpoints)}.", 404)
            response = await endpoint(inner)
        except RequestError as error:
            response = error.response()
        status = HTTPStatus(response.status_code)
        head = (
            f"--{divider}\r\nContent-Type: application/http\r\nContent-ID: <response-{name}>\r\n"
            f"\r\nHTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: application/json\r\n\r\n"
        )
        answers += [head.encode(errors="replace"), response.body, b"\r\n"]
        await asyncio.sleep(0)
    answers.append(f"--{divider}--\r\n".encode())
    return Response(b"".join(answers), media_type=f"multipart/mixed; boundary={divider}")


def _split(message: bytes) -> tuple[bytes, Message, bytes]:
    """Return a message's first line, the headers after it, and its body."""
    if not (blank := _BLANK_LINE.search(message, 0, HEADER_BYTES)):
        raise RequestError("A part of the batch lacks a blank line after its headers.")
    first, _, headers = message[: blank.start()].partition(b"\n")
    return first, BytesHeaderParser().parsebytes(headers), message[blank.end() :]


def _inner_request(content: bytes, outer: Request) -> Request:
    """Return a part's request. The key may be its own or the whole batch's."""
    line, headers, body = _split(content)
    if not (target := _REQUEST_LINE.match(line)):
        raise RequestError("Each part of the batch must be a POST request.")
    keys = [
        (name.encode(), str(headers[name]).encode(errors="replace"))
        for name in ("authorization", "x-goog-api-key")
        if name in headers
    ]
    scope = {
        **outer.scope,
        "path": unquote(target[1].decode("latin-1")),
        "query_string": outer.scope["query_string"] + b"&" + target[2],
        "headers": [*keys, *outer.scope["headers"]],
    }

    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return Request(scope, receive)
