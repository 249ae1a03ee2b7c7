"""`offenseval NAME`: find a command's module and run it."""

from importlib import import_module

import click

from offenseval import __version__
from offenseval.cli.command import Program

COMMANDS = (
    "predict",
    "serve",
    "train",
    "evaluate",
    "inspect",
    "adjust",
    "errors",
    "ablate",
    "threshold",
    "submit",
    "compare",
    "compose",
    "annotate",
    "agreement",
    "fetch",
    "cache",
)


class _Commands(Program, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"offenseval.{cmd_name}").main if cmd_name in COMMANDS else None


@click.group(cls=_Commands, epilog='Example: offenseval predict "have a nice day"')
@click.version_option(__version__)
def main() -> None:
    """Find offensive language with linear models that people can inspect."""


if __name__ == "__main__":
    main()
