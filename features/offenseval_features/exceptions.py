"""The errors that a user can fix."""

from importlib.util import find_spec


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause and the fix."""


class MissingExtraError(InputError):
    """A feature needs an optional dependency that is not installed."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise `MissingExtraError`, with the install command, unless `modules` can be imported."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"{purpose} needs {module}. In the project's folder, run: "
                f"pip install -c constraints.txt '.[{extra}]'"
            )
