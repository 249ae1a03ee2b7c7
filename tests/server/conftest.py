"""Real servers, each a separate process on loopback."""

import json
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from pathlib import Path

import pytest

import offenseval


def _eventually(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition was never met"
        time.sleep(0.05)
    return result


@dataclass
class Server:
    process: subprocess.Popen
    log: Path
    key: str | None
    port: int = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def call(self, path, body=None, headers=None, method=None, keyed=True):
        """Return the response, with its body as `content` and, if it is JSON, as `json`."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        key = {"Authorization": f"Bearer {self.key}"} if keyed and self.key else {}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            method = method or ("GET" if body is None else "POST")
            connection.request(method, path, body, key | (headers or {}))
            response = connection.getresponse()
            response.content = response.read()
        if response.content and response.getheader("Content-Type") == "application/json":
            response.json = json.loads(response.content)
        return response

    def is_healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        if found := re.search(r"http://127.0.0.1:(\d+)", self.log.read_text()):
            self.port = int(found[1])
            with suppress(ConnectionError):
                return self.call("/health").status == 200
        return False


@pytest.fixture(scope="session")
def eventually():
    """Wait until a function returns something true, and return that."""
    return _eventually


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """Run `offenseval serve` with these options, for the length of a `with` block."""

    @contextmanager
    def start(*options, key=None):
        log = tmp_path_factory.mktemp("server") / "log"
        command = [sys.executable, "-m", "offenseval", "serve", "--port", "0", *map(str, options)]
        with log.open("wb") as file:
            process = subprocess.Popen(
                [*command, *(["--key", key] if key else [])], stdout=file, stderr=file
            )
        try:
            server = Server(process, log, key)
            _eventually(server.is_healthy)
            yield server
        finally:
            process.terminate()
            process.wait(60)

    return start


@pytest.fixture(scope="package")
def server(serving):
    """The server as it comes."""
    with serving() as server:
        yield server


@pytest.fixture(scope="package")
def own_model(tmp_path_factory):
    """A user's model: the shipped table, with task B's head posing as the attribute `obscene`."""
    shipped = offenseval.load()
    obscene = replace(shipped.find_head("type"), name="obscene", condition=None, attribute=True)
    heads = [obscene if head.name == "type" else head for head in shipped.heads]
    heads = [replace(head, condition=None) for head in heads]
    path = tmp_path_factory.mktemp("model") / "own.model"
    replace(shipped, heads=tuple(heads)).save(path)
    return path


@pytest.fixture(scope="package")
def own_server(serving, own_model):
    """A server with every option: a model, word lists, a key, a proxy's name and a trusted site."""
    (deny := own_model.with_name("deny.txt")).write_text("teapot\n")
    (allow := own_model.with_name("allow.txt")).write_text("cretin\n")
    with serving(
        *("--model", own_model, "--threshold", 0.8, "--deny", deny, "--allow", allow),
        *("--trust-host", "Scores.example", "--trust-origin", "https://forum.example:443/"),
        key="s3cret+key",
    ) as server:
        yield server
