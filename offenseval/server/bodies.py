"""Read requests' bodies, and write answers and errors."""

from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from offenseval.server.limits import BODY_BYTES

MESSAGE_CHARACTERS = 400  # a message may quote a name from the request
_STATUS_NAMES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    405: "UNIMPLEMENTED",
    500: "INTERNAL",
}


class RequestError(Exception):
    """A request that cannot be answered. Both interfaces report it in Google's form.

    Parameters
    ----------
    message : the cause and the cure.
    code : the HTTP status.
    details : further fields for programs, such as Perspective's `errorType`.
    headers : headers for the response.
    """

    def __init__(
        self,
        message: str,
        code: int = 400,
        details: dict[str, Any] | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message[:MESSAGE_CHARACTERS])
        self.code, self.details, self.headers = code, details, headers

    def response(self) -> Response:
        """Return the error as the client gets it."""
        status = _STATUS_NAMES.get(self.code, "INVALID_ARGUMENT")
        error: dict[str, Any] = {"code": self.code, "message": str(self), "status": status}
        if self.details:
            error["details"] = [self.details]
        body = msgspec.json.encode({"error": error})
        return Response(body, self.code, self.headers, "application/json")


def json_response(content: Any) -> Response:
    """Return an answer with this content as JSON."""
    return Response(msgspec.json.encode(content), media_type="application/json")


async def read_body(request: Request) -> bytes:
    """Return a request's body. One that is too large is refused before the rest is read."""
    # The HTTP parser has checked that the length is a number.
    declared, size, chunks = int(request.headers.get("content-length", 0)), 0, []
    if declared <= BODY_BYTES:
        async for chunk in request.stream():
            size += len(chunk)
            if size > BODY_BYTES:
                break
            chunks.append(chunk)
        else:
            return b"".join(chunks).removeprefix(b"\xef\xbb\xbf")
    raise RequestError(f"The body is over the limit of {BODY_BYTES:,} bytes. Send less.", 413)


PARSING_ERRORS = (msgspec.MsgspecError, UnicodeError, RecursionError)


def parsing_message(error: Exception) -> str:
    """Say what one of `PARSING_ERRORS` means for the body."""
    if isinstance(error, msgspec.ValidationError):
        return f"Invalid request: {error}."
    if isinstance(error, UnicodeError):
        return "The body is not in UTF-8."
    if isinstance(error, RecursionError):
        return "The body's JSON is nested too deeply."
    return f"The body is not valid JSON in UTF-8: {error}."
