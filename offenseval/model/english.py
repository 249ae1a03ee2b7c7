"""Load a stored model, or a shipped one: by default, the English."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from offenseval.data.tasks import get_task
from offenseval.model.head import Condition
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError
from offenseval_features.text.characters import language_code

FOLDER = Path(__file__).with_name("weights")
NAME = "english"
PATH = FOLDER / f"{NAME}.model"
# The heads of tasks B and C.
CASCADE = {"type": Condition("label", "OFF"), "target": Condition("type", "TIN")}
ENGLISH, NO_MODEL = "en", "und"
LANGUAGES = (ENGLISH, "ar", "da", "de", "el", "es", "hi", "pt", "tr")  # those with a shipped model


def load(
    path: str | Path | None = None,
    task: str | None = None,
    head: str | None = None,
    fast: bool = False,
    language: str | None = None,
) -> Model:
    """Return a stored model. It reads every post as written in its own language.

    Parameters
    ----------
    path : a file that `train` or `Model.save` wrote. By default, the shipped English model.
        The strings `english`, `de` and so on name shipped models.
    task : A, B or C, to make the head with that task's labels the main one.
    head : the name of the head to make the main one, in place of `task`.
    fast : whether to leave out the context network, and score with the folded table alone.
    language : the code of a shipped model, such as `de`, in place of `path`.
    """
    if language is not None:
        if path is not None:
            raise InputError("A language chooses a shipped model, so give it or a model, not both.")
        return load(shipped_language(language), task, head, fast)
    if fast:
        return load(path, task, head).fast
    if head is not None:
        if task:
            raise InputError("Give a task or a head, not both.")
        return load(path).head(head)
    if path is None or path == NAME or path in LANGUAGES:
        return _shipped(path_of(path), get_task(task or "A").name)
    model = Model.read(path)
    return _for_task(model, task, path) if task else model


def shipped_language(language: str) -> str:
    """Return the code in a tag such as `pt-BR`, which must be that of a shipped model."""
    with suppress(InputError):
        if (code := language_code(language)) in LANGUAGES:
            return code
    raise InputError(
        f"No model ships for the language {language!r}. Choose from {', '.join(LANGUAGES)}, or "
        "train one: offenseval train FILE --language CODE --output MODEL"
    )


def path_of(model: str | Path | None) -> Path:
    """Return the file that `load` reads for this name or path."""
    if model is None or model in (NAME, ENGLISH):
        return PATH
    return FOLDER / f"{model}.model" if model in LANGUAGES else Path(model)


@cache
def _shipped(path: Path, task: str) -> Model:
    if task == "A":
        return Model.read(path)
    return _for_task(_shipped(path, "A"), task, f"The shipped model {path.stem!r}")


def _for_task(model: Model, task: str, path: str | Path) -> Model:
    for head in model.heads:
        if set(head.labels.tolist()) <= set(get_task(task).labels):
            return model.head(head.name)
    raise InputError(
        f"{path} gives the labels {', '.join(map(str, model.classes_))}, which are not those "
        f"of task {task}. Leave the task out, or choose another model."
    )
