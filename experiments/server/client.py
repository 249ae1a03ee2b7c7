"""A load generator for loopback that costs much less a request than the server does."""

import math
import selectors
import socket
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle

import httptools
import msgspec


@dataclass
class Outcome:
    """`errors` are answers other than 200, and `broken` requests whose connection was lost."""

    seconds: float = 0.0
    latencies: list[float] = field(default_factory=list)
    errors: int = 0
    broken: int = 0

    @property
    def faults(self):
        return self.errors + self.broken

    @property
    def rate(self):
        return len(self.latencies) / self.seconds


def encoded(path, bodies):
    """Return an HTTP request for each of these JSON values."""
    head = (
        b"POST %b HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        b"Content-Length: %d\r\n\r\n%b"
    )
    return [head % (path.encode(), len(body), body) for body in map(msgspec.json.encode, bodies)]


class _Connection:
    def __init__(self, port, selector):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.settimeout(None)
        self.parser = httptools.HttpResponseParser(self)
        self.due, self.answered = None, False
        selector.register(self.socket, selectors.EVENT_READ, self)

    def on_message_complete(self):
        self.answered = True

    def receive(self):
        """Read what has come. Return False if the connection is lost."""
        try:
            data = self.socket.recv(1 << 18)
        except ConnectionError:
            return False
        self.parser.feed_data(data)
        return bool(data)

    def send(self, request, due):
        self.due, self.answered = due, False
        with suppress(ConnectionError):  # the next `receive` reports it
            self.socket.sendall(request)


def load(port, requests, connections, seconds, count=math.inf, rate=None):
    """Send `requests` round and round, for at most so many seconds and so many requests.

    Without a `rate`, each connection sends as soon as it has its answer. With one, requests are
    due at even intervals, and a latency counts from then, so that a stall shows in full.
    """
    outcome, requests, sent = Outcome(), cycle(requests), 0
    with selectors.SelectSelector() as selector:  # epoll rounds a wait up to a millisecond
        idle = deque(_Connection(port, selector) for _ in range(connections))
        start = now = time.perf_counter()
        while (sending := now - start < seconds and sent < count) or len(idle) < connections:
            if now - start > seconds + 60:
                raise TimeoutError("The server has stopped answering.")
            due = start + sent / rate if rate else now
            while sending and idle and due <= now and sent < count:
                idle.popleft().send(next(requests), due)
                sent += 1
                due = start + sent / rate if rate else now
            for key, _ in selector.select(max(0, due - now) if sending and idle else 1):
                connection = key.data
                if not connection.receive():
                    selector.unregister(connection.socket)
                    connection.socket.close()
                    if connection in idle:
                        idle.remove(connection)
                    else:
                        outcome.broken += 1
                    idle.append(_Connection(port, selector))
                elif connection.answered:
                    outcome.latencies.append(time.perf_counter() - connection.due)
                    outcome.errors += connection.parser.get_status_code() != 200
                    idle.append(connection)
            now = time.perf_counter()
        outcome.seconds = now - start
        for connection in idle:
            connection.socket.close()
    return outcome
