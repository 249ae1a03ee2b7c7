"""`offenseval serve`: score posts over HTTP, through our own interface or Perspective's."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval_features.exceptions import InputError


def run(
    *,
    host: str = "127.0.0.1",
    port: int = 8080,
    workers: int = 1,
    model: Path | str | None = None,
    language: str | None = None,
    threshold: float | None = None,
    allow: Sequence[Path | str] = (),
    deny: Sequence[Path | str] = (),
    key: str | None = None,
    no_key: bool = False,
    trust_host: Sequence[str] = (),
    trust_origin: Sequence[str] = (),
) -> None:
    """Serve until SIGTERM or Ctrl-C. The parameters are the command's options."""
    from offenseval.server import process
    from offenseval.server.access import Access, is_loopback
    from offenseval.server.app import create_app
    from offenseval.server.scoring import Scoring

    if key is not None:
        key = key.strip()  # a secret from a file often ends with a line break
        if no_key:
            raise InputError("Give a key or --no-key, not both.")
        if not re.fullmatch("[!-~]+", key):
            raise InputError("A key needs one or more ASCII characters, and no spaces.")
    hosts, origins = frozenset(map(_host, trust_host)), frozenset(map(_origin, trust_origin))
    with process.bind(host, port) as listener:
        loopback = is_loopback(listener.getsockname()[0])
        if not loopback and key is None and not no_key:
            raise InputError(
                f"Other computers can reach {host}. Set a key in OFFENSEVAL_KEY, or give "
                "--no-key to let anyone use the server."
            )
        scoring = Scoring.load(model, language, threshold, allow, deny)
        access = Access(key, loopback, hosts, origins)
        process.serve(partial(create_app, scoring, access), listener, workers)


def _host(given: str) -> str:
    from offenseval.server.access import host_name

    if "*" in given or not host_name(given):
        raise InputError(f"Expected a name such as scores.example.org, got {given!r}.")
    return host_name(given)


def _origin(given: str) -> str:
    """Return a site's address as browsers give it in `Origin`."""
    if not re.fullmatch(r"[a-z-]+://[^/*\s]+", origin := given.lower().removesuffix("/")):
        raise InputError(f"Expected a site such as https://forum.example.org, got {given!r}.")
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin)


@command(
    example="offenseval serve --port 8080 --threshold 0.7 --deny words.txt\n"
    "OFFENSEVAL_KEY=secret offenseval serve --host 0.0.0.0 --workers 4"
)
@click.option("--host", default="127.0.0.1", help="The address. Any but loopback needs a key.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="0 takes a free one.")
@click.option("--workers", type=click.IntRange(1, 256), default=1, help="Processes, one a core.")
@options.model
@options.shipped_language
@options.probability_threshold
@options.allow
@options.deny
@click.option("--key", envvar="OFFENSEVAL_KEY", show_envvar=True, help="What clients must send.")
@click.option("--no-key", is_flag=True, help="Let anyone who can reach --host use the server.")
@click.option(
    "--trust-host",
    multiple=True,
    metavar="NAME",
    help="A name under which a proxy offers the server.",
)
@click.option(
    "--trust-origin", multiple=True, metavar="URL", help="A site whose pages may call the server."
)
def main(**settings: Any) -> None:
    """Score posts over HTTP: in JSON, as Perspective did, or on a page.

    /openapi.json describes the interface, and /health answers once the model is warm.
    """
    run(**settings)


if __name__ == "__main__":
    main()
