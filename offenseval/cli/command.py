"""What all commands share: notes, errors, signals, standard streams, and `--encoding`."""

import errno
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from glob import glob
from typing import Any

import click

from offenseval.cli import options
from offenseval.data.escape import printable
from offenseval_features.exceptions import InputError
from offenseval_features.full_install import FullInstallError

LOGGERS = ("offenseval", "offenseval_features")


class _Mistake(click.ClickException):
    exit_code = 2


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # the work goes on if nobody reads the notes
            click.echo(printable(record.getMessage()), err=True)


class Program(click.Command):
    """A command, or a group of them, that a shell starts."""

    def main(self, *args: Any, **settings: Any) -> Any:
        _prepare_streams()
        with _cleaning_up_on_signals():
            # On Windows, click would replace the post f*** with the files that begin with f.
            return super().main(*args, **{"windows_expand_args": False, **settings})


class _Command(Program):
    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        names = [param.name for param in self.params]
        if "text_column" in names:  # it reads tables
            self.params.insert(names.index("text_column") + 1, options.encoding)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_files = any(p.nargs == -1 and isinstance(p.type, click.Path) for p in self.params)
        if takes_files and sys.platform == "win32":  # its shells leave *.csv to the program
            args = [name for arg in args for name in sorted(glob(arg)) or [arg]]  # noqa: PTH207
        self._refuse_repeats(ctx, args)
        return super().parse_args(ctx, args)

    def _refuse_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """Refuse two values for an option that takes one, where click would keep the last."""
        params = list(map(copy, self.params))
        single = [
            p for p in params if isinstance(p, click.Option) and not (p.multiple or p.is_flag)
        ]
        for option in single:
            option.multiple = True
        given = click.Command(None, params=params).make_parser(ctx).parse_args(list(args))[0]
        for option in single:
            if len(set(given.get(str(option.name), ()))) > 1:
                raise _Mistake(f"{option.opts[0]} is given more than once. Give it one value.")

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
            closed = error.errno == errno.EBADF and not error.filename
            if closed or _is_closed_pipe(error):
                with suppress(OSError):  # Python would report the stream again as it exits
                    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                if closed:
                    raise _Mistake("Standard input or output is closed.") from error
                return None  # the reader, such as `head`, has what it wanted
            place = f"{error.filename}: " if error.filename else ""
            raise _Mistake(printable(f"{place}{error.strerror or error}.")) from error


def _is_closed_pipe(error: OSError) -> bool:
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return error.errno == errno.EPIPE or on_windows


def _prepare_streams() -> None:
    """Make standard output UTF-8, and stand in for the streams that were closed at the start."""
    # Opened the wrong way round, a stream fails with EBADF only if it is used. Notes are dropped.
    for name, mode, access in (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, encoding="utf-8"))
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it could write no emoji
        sys.stdout.reconfigure(encoding="utf-8")


@contextmanager
def _cleaning_up_on_signals() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that partial files are removed."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in numbers if main and signal.getsignal(number) == signal.SIG_DFL]

    def restore() -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)

    def stop(number: int, _: object) -> None:
        restore()  # a second signal ends the process at once
        sys.exit(128 + number)

    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        restore()


def command(example: str) -> Callable[[Callable[..., None]], click.Command]:
    """Make a function the `main` of a command module. `example` closes its `--help`."""
    epilog = "\b\nExample:\n" + "\n".join(f"  {line}" for line in example.splitlines())
    settings = {
        "show_default": True,
        "max_content_width": 100,
        "help_option_names": ["-h", "--help"],
    }
    return click.command(cls=_Command, epilog=epilog, context_settings=settings)
