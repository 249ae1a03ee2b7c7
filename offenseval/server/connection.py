"""uvicorn's fast HTTP connection, with limits on slow clients and on the size of headers."""

import asyncio
import re
from time import monotonic

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from offenseval.server import limits

_HTTP2_OFFER = re.compile(rb"\r\nupgrade: *h2c(?=\r\n|\Z)", re.IGNORECASE)


class Connection(HttpToolsProtocol):
    """One client's connection."""

    _header_bytes: int | None = 0  # received so far; None while a body arrives
    _receiving = True

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._since = monotonic()  # when the server began to wait for the client
        self._check_pace()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_check.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if not self._receiving:
            self._receiving, self._since = True, monotonic()
        if self._header_bytes is not None:
            headers, end, rest = bytes(data).partition(b"\r\n\r\n")
            self._header_bytes += len(headers)
            if self._header_bytes > limits.HEADER_BYTES:
                self.send_400_response(f"The headers are over {limits.HEADER_BYTES:,} bytes.")
                return
            # Java's client offers HTTP/2 by default, and the parser would then skip the body.
            if b"h2c" in headers:
                data = _HTTP2_OFFER.sub(b"", headers) + end + rest
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._header_bytes, self._receiving = 0, False
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._since = monotonic()
        super().on_response_complete()

    def _check_pace(self) -> None:
        self._next_check = self.loop.call_later(limits.REQUEST_SECONDS / 10, self._check_pace)
        waiting = self._receiving or self.transport.get_write_buffer_size()
        if waiting and monotonic() - self._since > limits.REQUEST_SECONDS:
            self.transport.abort()
