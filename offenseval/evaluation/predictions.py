"""Pair gold labels with the predictions of a model, or with those in a file."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offenseval.data import columns
from offenseval.data.formats.stream import place
from offenseval.data.gold import match_ids, require_labels, source_of, with_ids_of
from offenseval.data.labels import label_key
from offenseval.data.posts import HEADLESS, read_posts
from offenseval.data.tables import iter_table, read_table
from offenseval.data.tasks import task_of
from offenseval.model.bulk import adjust, note_language
from offenseval.model.english import NAME, PATH, load
from offenseval.model.head import probabilities
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

_PREDICTED = ("prediction", "predicted", "predictedlabel", "pred")


@dataclass(frozen=True)
class Request:
    """What to evaluate: the options of `offenseval evaluate`."""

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
    model: Model | None = None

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


def holds_predictions(request: Request) -> bool:
    """Say whether the file has labels to compare with the gold ones, and not just posts."""
    start = _start(request.file, request.text_column)
    names = (*_PREDICTED, *columns.LABEL, "subtask_a", "subtask_b", "subtask_c")
    label = columns.find(start.columns, names, request.file)
    if label is not None:
        return bool((start[label].str.strip() != "").any())
    return not request.text_column and not columns.find(start.columns, columns.TEXT, request.file)


def _from_file(request: Request, column: str | None) -> Predictions:
    if request.threshold is not None or request.allow or request.deny:
        raise InputError(
            f"{request.file} holds predictions, which --threshold, --allow and --deny cannot "
            f"change. To score its posts anew, add --model ({NAME} for the shipped one)."
        )
    gold = _gold(request, request.task)
    scheme = task_of(gold["label"].unique())
    given = read_posts(
        request.file,
        task=scheme.name if scheme else None,
        text_column=request.text_column,
        label_column=column,
        labels="required",
        texts="optional",
    )
    require_labels(given)
    given = _joined(gold, given, request)
    classes = sorted(gold["label"].unique())
    labels = _respelt(given, classes, "the gold labels", strict=False)
    posts = gold.assign(text=given["text"].array if "text" in given else gold.get("text", ""))
    title = f"The labels of {Path(request.file).name} against {Path(source_of(gold)).name}"
    classes = sorted({*classes, *labels.unique()})
    inputs = [request.file, request.gold]
    return Predictions(title, posts, labels, classes, inputs, _slices(request, gold, given))


def _from_model(request: Request) -> Predictions:
    english = request.model is None or str(request.model) == NAME
    if english and not request.head:
        gold = _gold(request, request.task)
        scheme = task_of(gold["label"].unique())
        task = request.task or (scheme.name if scheme else _main_task(gold))
        model, path, name = load(task=task), PATH, f"The shipped model for task {task.upper()}"
    else:
        model = load(request.model, request.task, request.head)
        path = PATH if english else Path(str(request.model))
        name = "The shipped model" if english else path.name
        scheme = task_of(model.classes_)
        gold = _gold(request, scheme.name if scheme else None)
    model = adjust(model, request.threshold, request.allow, request.deny)
    classes = [str(label) for label in model.classes_.tolist()]
    labels = _respelt(gold, classes, "the model's labels", strict=english or len(classes) == 2)
    given = gold
    if request.gold is not None:
        given = read_posts(request.file, text_column=request.text_column, labels="ignored")
        given = _joined(gold, given, request)
    slices = _slices(request, gold, given)
    texts = given["text"].tolist()
    if english:
        note_language(texts)
    chosen, chances = _judge(model, texts)
    return Predictions(
        f"{name} on {Path(request.file).name}",
        gold.assign(label=labels, text=given["text"].array),
        pd.Series(pd.array(classes, "str").take(chosen)),
        classes,
        [request.file, request.gold, path, *request.allow, *request.deny],
        slices,
        chances,
        model,
    )


def _judge(model: Model, texts: list[str]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return each label's place among the classes, and every class's probability."""
    head = model.heads[0]
    logits = model.logits(texts, [head.name])[head.name]
    return head.choose(logits), probabilities(logits, head.positive).astype(np.float64)


def _main_task(gold: pd.DataFrame) -> str:
    """Return the task of the commonest label, so that the odd one out is the one reported."""
    scheme = task_of(gold["label"].mode()[:1])
    return scheme.name if scheme else "A"


def _gold(request: Request, task: str | None) -> pd.DataFrame:
    gold = read_posts(
        request.gold or request.file,
        task=task,
        text_column=_gold_text_column(request),
        label_column=request.label_column,
        labels="required",
        texts="optional" if request.gold else "required",
    )
    require_labels(gold)
    return gold


def _gold_text_column(request: Request) -> str | None:
    """Return `text_column`, unless the gold labels are in a file of their own that lacks it."""
    name = request.text_column
    if name is None or request.gold is None:
        return name
    return columns.find(_start(request.gold, name).columns, [name], request.gold)


def _joined(gold: pd.DataFrame, given: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Return the row of `given` for each gold label. Posts that the gold file leaves blank go."""
    if len(given) > len(gold) and request.gold is not None:
        name = _gold_text_column(request)
        listed = read_posts(request.gold, text_column=name, labels="ignored", texts="optional")
        given = with_ids_of(listed, given)
        given = given[~given["id"].isin(listed["id"][~listed["id"].isin(gold["id"])])]
    return match_ids(gold, given)


def _respelt(
    posts: pd.DataFrame, classes: Iterable[str], whose: str, strict: bool
) -> "pd.Series[str]":
    """Return labels as `classes` spells them. Unless `strict`, some may be of other classes."""
    spellings = {label_key(label): label for label in classes}
    found: dict[Any, str | None] = {
        label: spellings.get(label_key(label)) for label in posts["label"].unique()
    }
    labels = posts["label"].map(found)
    other = posts["label"][labels.isna()]
    if len(other):
        fault = (
            f"{place(source_of(posts), other.index[0])}: the label {other.iloc[0][:40]!r} is not "
            f"among {whose} ({', '.join(list(spellings.values())[:12])})."
        )
        if strict or len(other) == len(posts):
            raise InputError(f"{fault} Give both the same labels, or choose another --model.")
        logger.info(f"{fault} {len(other):,} such posts count as mistakes.")
    return labels.fillna(posts["label"]).astype("str")


def _slices(request: Request, gold: pd.DataFrame, given: pd.DataFrame) -> "pd.Series[str] | None":
    """Return the column `by`, from whichever file has it."""
    if request.by is None:
        return None
    for posts in (gold, given):
        table = read_table(source_of(posts), names=[request.by], headless=HEADLESS)
        if (name := columns.find(table.columns, [request.by], source_of(posts))) is not None:
            break
    return table[name or columns.require(table.columns, request.by, request.file)].loc[posts.index]
