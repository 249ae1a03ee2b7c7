"""Name the full install when this project imports a library that the small install leaves out."""

from inspect import currentframe

LEFT_OUT = frozenset(
    {
        *("emoji", "filelock", "gensim", "jinja2", "joblib", "matplotlib", "openpyxl", "pandas"),
        *("pyarrow", "rattler", "requests", "rich", "scipy", "sklearn", "spacy", "thinc"),
    }
)
_OWN_PACKAGES = ("offenseval", "offenseval_features")


class FullInstallError(ModuleNotFoundError):
    """A feature needs a library that only the full install has."""


class MissingLibraryFinder:
    """Goes last in `sys.meta_path`, so Python asks it only for modules that are missing."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        # Other libraries' imports, and the probes of `importlib.util.find_spec`, fail as usual.
        if name in LEFT_OUT and _importer().partition(".")[0] in _OWN_PACKAGES:
            raise FullInstallError(
                f"This needs the full install of offenseval, which has {name}. In the project's "
                "folder, run: pip uninstall -y offenseval-lite && pip install .",
                name=name,
            )


def _importer() -> str:
    """Return the name of the module whose `import` statement is running."""
    frame = currentframe()
    while frame and (
        frame.f_globals is globals() or frame.f_code.co_filename.startswith("<frozen importlib._")
    ):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")) if frame else ""
