"""Start a server on loopback for an experiment, and stop it afterwards."""

import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection

SERVE = [sys.executable, "-m", "offenseval", "serve"]
START_SECONDS = 180


def call(port, path, body=None):
    """Return the status and the body of one answer."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body)
        response = connection.getresponse()
        return response.status, response.read()


@contextmanager
def running(command):
    """Run a command with `--port N`, and yield its process and N once /health has answered."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen([*command, "--port", str(port)])
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _healthy(port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{' '.join(command)} did not start.")
            time.sleep(0.02)
        yield process, port
    finally:
        process.terminate()
        process.wait(60)


def _healthy(port):
    with suppress(ConnectionError):
        return call(port, "/health")[0] == 200
    return False
