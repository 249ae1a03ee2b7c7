"""A command that prints notes to standard error, and a user's mistake as one message."""

import errno
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from offenseval.data.escape import printable
from offenseval_features.exceptions import InputError
from offenseval_features.full_install import FullInstallError

LOGGERS = ("offenseval", "offenseval_features")


class _Mistake(click.ClickException):
    exit_code = 2


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(printable(record.getMessage()), err=True)


class _Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        for name in LOGGERS:
            logger = logging.getLogger(name)
            logger.handlers = [_Notes()]
            logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except (InputError, FullInstallError) as error:
            raise _Mistake(printable(str(error))) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                # The reader has what it wanted. Python would report the pipe again as it exits.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                return None
            place = f"{error.filename}: " if error.filename else ""
            raise _Mistake(printable(f"{place}{error.strerror or error}.")) from error


def command(example: str) -> Callable[[Callable[..., None]], click.Command]:
    """Make a function the `main` of a command module. `example` closes its `--help`."""
    epilog = "\b\nExample:\n" + "\n".join(f"  {line}" for line in example.splitlines())
    settings = {
        "show_default": True,
        "max_content_width": 100,
        "help_option_names": ["-h", "--help"],
    }
    return click.command(cls=_Command, epilog=epilog, context_settings=settings)
