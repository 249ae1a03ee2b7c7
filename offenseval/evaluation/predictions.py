"""Pair gold labels with the predictions of a model, or with those in a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval.data import columns
from offenseval.data.gold import match_ids, require_labels, source_of, with_ids_of
from offenseval.data.posts import HEADLESS, read_posts
from offenseval.data.roles import Need
from offenseval.data.tables import iter_table, read_table
from offenseval.data.tasks import get_task, task_of
from offenseval.evaluation.labels import as_models, offensive_of, spelt_alike
from offenseval.model.bulk import adjust, note_language, note_without_model
from offenseval.model.english import NAME, path_of
from offenseval.model.routed import Routed
from offenseval.model.routing import Router
from offenseval.model.scorer import Floats
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError

SUREST = 1 - 1e-8  # the highest threshold that is ever chosen
_PREDICTED = ("prediction", "predicted", "predictedlabel", "pred")


@dataclass(frozen=True)
class Request:
    """What to evaluate.

    Parameters
    ----------
    file, gold : posts or predictions, and the gold labels if they are not in `file`.
    model, task, head : what labels the posts. By default, the shipped ones for the labels' task.
    by : a column whose values are each scored apart.
    threshold, allow, deny, language : as in `predict`.
    text_column, label_column : the columns of posts and of gold labels.
    positive : the gold labels that stand for the model's positive one.
    """

    file: Path | str
    gold: Path | str | None = None
    model: Path | str | None = None
    task: str | None = None
    by: str | None = None
    threshold: float | None = None
    allow: Sequence[Path | str] = ()
    deny: Sequence[Path | str] = ()
    text_column: str | None = None
    label_column: str | None = None
    head: str | None = None
    positive: Sequence[str] = ()
    language: str | None = None


@dataclass(frozen=True)
class Predictions:
    """Posts with their gold `label`, and for each its predicted label and its slice."""

    title: str
    posts: pd.DataFrame
    labels: "pd.Series[str]"
    classes: list[str]
    inputs: list[Path | str | None]
    slices: "pd.Series[str] | None" = None
    probabilities: NDArray[np.float64] | None = None  # a column for each of `classes`
    model: Model | None = None  # the one that read most posts
    logits: Floats | None = None  # of two classes: what a threshold is set against
    router: Router | None = None  # all the models

    @property
    def threshold(self) -> float | None:
        """The threshold that gave the labels, if a model of two classes did."""
        return self.model.threshold if self.model else None

    @property
    def positive(self) -> str | None:
        """The label that such a model gives above its threshold."""
        place = self.model.positive if self.model else None
        return None if place is None else self.classes[place]

    @property
    def gold_is_positive(self) -> NDArray[np.bool_]:
        """Whether that is each post's gold label."""
        return (self.posts["label"] == self.positive).to_numpy()

    @property
    def confidence(self) -> NDArray[np.float64] | None:
        """The probability of each predicted label."""
        if self.probabilities is None:
            return None
        chosen = pd.Index(self.classes).get_indexer(pd.Index(self.labels))
        return self.probabilities[np.arange(len(chosen)), chosen]


def gather(request: Request) -> Predictions:
    """Read the files, and run the model if the predictions are not among them."""
    start = _start(request.file, request.text_column)
    if request.gold is None:
        if "probability" in start and "label" in start and not request.label_column:
            raise InputError(
                f"{request.file} holds predictions. Give their gold labels with --gold."
            )
        if not request.text_column and not columns.find(start.columns, columns.TEXT, request.file):
            raise InputError(
                f"{request.file}: found no column of posts. {columns.listing(list(start.columns))} "
                "Name one with --text-column or, if these are predictions, give --gold."
            )
    elif request.model is None and holds_predictions(request):
        column = request.head or columns.find(start.columns, _PREDICTED, request.file)
        return _from_file(request, column)
    return _from_model(request)


def _start(path: Path | str, name: str | None) -> pd.DataFrame:
    return next(iter_table(path, names=[name] if name else (), headless=HEADLESS))


def column_in(path: Path | str, name: str) -> str | None:
    """Return a file's column of this name, if it has one."""
    return columns.find(_start(path, name).columns, [name], path)


def holds_predictions(request: Request) -> bool:
    """Say whether the file has labels to compare with the gold ones, and not just posts."""
    start = _start(request.file, request.text_column)
    names = (*_PREDICTED, *columns.LABEL, "subtask_a", "subtask_b", "subtask_c")
    label = columns.find(start.columns, names, request.file)
    if label is not None:
        return bool((start[label].str.strip() != "").any())
    return not request.text_column and not columns.find(start.columns, columns.TEXT, request.file)


def _from_file(request: Request, column: str | None) -> Predictions:
    if request.threshold is not None or request.allow or request.deny or request.language:
        raise InputError(
            f"{request.file} holds predictions, which --threshold, --allow, --deny and --language "
            f"cannot change. To score its posts anew, add --model ({NAME} for the shipped one)."
        )
    gold = _gold(request, request.task)
    scheme = task_of(gold["label"].unique())
    task = scheme.name if scheme else None
    given = _labelled(request, request.file, task, request.text_column, column)
    given = _joined(gold, given, request)
    right, labels = spelt_alike(gold, given, request.positive)
    gold = gold.assign(label=right)
    posts = gold.assign(text=given["text"].array if "text" in given else gold.get("text", ""))
    title = f"The labels of {Path(request.file).name} against {Path(source_of(gold)).name}"
    classes = sorted({*right.unique(), *labels.unique()})
    inputs = [request.file, request.gold]
    return Predictions(title, posts, labels, classes, inputs, _slices(request, gold, given))


def _from_model(request: Request) -> Predictions:
    english = request.model is None or str(request.model) == NAME
    if english and not request.head:
        gold = _gold(request, request.task)
        scheme = task_of(gold["label"].unique())
        task = request.task or (scheme.name if scheme else _main_task(gold))
        router = Router.of(request.model, request.language, task)
        name = f"The shipped model for task {task.upper()}"
    else:
        router = Router.of(request.model, request.language, request.task, request.head)
        name = "The shipped model" if english else path_of(request.model).name
        scheme = task_of(router.model.classes_)
        gold = _gold(request, scheme.name if scheme else None)
    router = adjust(router, request.threshold, request.allow, request.deny)
    classes = [str(label) for label in router.model.classes_.tolist()]
    labels = as_models(gold, router.model, request.positive, strict=english)
    given = gold
    if request.gold is not None:
        given = read_posts(request.file, text_column=request.text_column, labels="ignored")
        given = _joined(gold, given, request)
    texts = given["text"].tolist()
    routed = router.score(texts)
    languages = routed.languages() if router.languages else None
    slices = _slices(request, gold, given, languages)
    if english and not (router.languages or request.language):
        note_language(texts)
    note_without_model(routed.without_model, len(texts))
    commonest = "" if languages is None else Counter(languages).most_common(1)[0][0]
    paths = [path_of(code) for code in router.languages or [request.model]]
    return Predictions(
        f"{name} on {Path(request.file).name}",
        gold.assign(label=labels, text=given["text"].array),
        pd.Series(pd.array(classes, "str").take(routed.chosen)),
        classes,
        [request.file, request.gold, *paths, *request.allow, *request.deny],
        slices,
        routed.probabilities(router.model.heads[0]).astype(np.float64),
        router.model_for(commonest),
        _for_any_threshold(router, routed),
        router,
    )


def _for_any_threshold(router: Router, routed: Routed) -> Floats | None:
    """Return logits to compare with any threshold. A post with a denied word is above all."""
    head = router.model.heads[0]
    if head.positive is None:
        return None
    # Under one threshold, the higher of a post's own score and its English words' score counts.
    if head.deny or routed.excerpts:
        routed = router.adjusted(SUREST).score(routed.texts)
    return routed.logits[head.name][:, 0]


def _main_task(gold: pd.DataFrame) -> str:
    """Return the task of the commonest label, so that the odd one out is the one reported."""
    scheme = task_of(gold["label"].mode()[:1])
    return scheme.name if scheme else "A"


def _gold(request: Request, task: str | None) -> pd.DataFrame:
    path = request.gold or request.file
    return _labelled(request, path, task, _gold_text_column(request), request.label_column)


def _labelled(
    request: Request, path: Path | str, task: str | None, text: str | None, label: str | None
) -> pd.DataFrame:
    """Read a task's labels, or labels of no task that may stand for them, such as 0 and 1."""
    read = partial(read_posts, path, text_column=text, label_column=label, labels="required")
    texts: Need = "optional" if request.gold else "required"
    try:
        posts = read(task=task, texts=texts)
    except InputError:
        if task is None:
            raise
        scheme = get_task(task)
        if not label and scheme.column in _start(path, text):
            raise  # the fault is in the task's own column, and no other may stand in for it
        posts = read(texts=texts)
        require_labels(posts)
        labels = posts["label"].unique()
        tasks = {task_of([one]) for one in labels} - {None}
        paired = request.positive or offensive_of(labels) is not None
        if tasks and not (paired and tasks == {scheme}):
            raise
    require_labels(posts)
    return posts


def _gold_text_column(request: Request) -> str | None:
    """Return `text_column`, unless the gold labels are in a file of their own that lacks it."""
    name = request.text_column
    return column_in(request.gold, name) if name and request.gold else name


def _joined(gold: pd.DataFrame, given: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Return the row of `given` for each gold label. Posts that the gold file leaves blank go."""
    if len(given) > len(gold) and request.gold is not None:
        name = _gold_text_column(request)
        listed = read_posts(request.gold, text_column=name, labels="ignored", texts="optional")
        given = with_ids_of(listed, given)
        given = given[~given["id"].isin(listed["id"][~listed["id"].isin(gold["id"])])]
    return match_ids(gold, given)


def _slices(
    request: Request,
    gold: pd.DataFrame,
    given: pd.DataFrame,
    languages: NDArray[np.object_] | None = None,
) -> "pd.Series[str] | None":
    """Return the column `by`, from whichever file has it. `language` may be the one found."""
    if request.by is None:
        return None
    for posts in (gold, given):
        table = read_table(source_of(posts), names=[request.by], headless=HEADLESS)
        if (name := columns.find(table.columns, [request.by], source_of(posts))) is not None:
            break
    if name is None and request.by == "language" and languages is not None:
        return pd.Series(languages, gold.index, "str", request.by)
    return table[name or columns.require(table.columns, request.by, request.file)].loc[posts.index]
