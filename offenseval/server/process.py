"""Listen on an address, and run the application under uvicorn in one process or several."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from starlette.applications import Starlette
from uvicorn.supervisors import Multiprocess

from offenseval.server.connection import Connection
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 25  # for the requests in hand; Kubernetes kills after 30
HUNG_SECONDS = 30  # a worker that is silent for so long is replaced
KEEP_ALIVE_SECONDS = 75  # longer than proxies keep an idle connection, so that they close it

AppFactory = Callable[[Path | None], Starlette]  # takes the folder that workers share


def bind(host: str, port: int) -> socket.socket:
    """Reserve an address. Connections are refused until a warm worker listens."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP)
        family, kind, protocol, _, address = min(found)  # IPv4, if the name has both
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}. "
            "Choose another --host or --port."
        ) from error
    return listener


def serve(factory: AppFactory, listener: socket.socket, workers: int) -> None:
    """Answer requests until SIGTERM or Ctrl-C, and then finish those in hand."""
    host, port = listener.getsockname()[:2]
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    logger.info(f"Starting at {address}, which answers once the model is warm. Ctrl-C stops it.")
    if workers > 1:
        with TemporaryDirectory(prefix="offenseval-") as folder:
            config = _config(partial(_start_worker, factory, Path(folder)), workers)
            Multiprocess(config, sockets=[listener]).run()
        return
    # Exit at once: no request is open yet, and an exception raised while compiling can get lost.
    _on_stop_signals(lambda *_: os._exit(0))
    app = factory(None)
    server = uvicorn.Server(_config(lambda: app, workers))
    _on_stop_signals(server.handle_exit)  # uvicorn raises the signal again once it has stopped
    logger.info("Ready.")
    server.run([listener])


def _on_stop_signals(handler: Callable[..., None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _config(factory: Callable[[], Starlette], workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        http=Connection,
        ws="none",
        lifespan="on",
        access_log=False,  # Perspective's clients put the key in the URL
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=HUNG_SECONDS,
    )


def _start_worker(factory: AppFactory, folder: Path) -> Starlette:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    return factory(folder)


def _stop_with_parent() -> None:
    """Stop this worker if its supervisor is killed, so that the port is free again."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
