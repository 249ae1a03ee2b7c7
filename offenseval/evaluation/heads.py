"""Evaluate several heads of one model, each against its own column of gold labels."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from offenseval.data import columns
from offenseval.evaluation.comparison import compare, short_names
from offenseval.evaluation.predictions import Request, column_in, gather, holds_predictions
from offenseval.evaluation.scores import Evaluation, score, stack
from offenseval.evaluation.thresholds import Goal
from offenseval.model.english import load
from offenseval.model.head import MAIN
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)


def evaluate(
    request: Request,
    label_columns: Sequence[str],
    seed: int,
    goal: Goal | None = None,
    others: Sequence[Path | str] = (),
) -> Evaluation:
    """Score the heads that `label_columns` name, or else those that the gold labels have.

    Each gets the threshold that reaches `goal`. `others` are files to compare with the first.
    """
    files, wanted = [request.file, *others], list(dict.fromkeys(label_columns))
    requests = [_requests(replace(request, file=file), wanted) for file in files]
    parts = {}
    for of_one_head in zip(*requests, strict=True):
        scored = [score(gather(each), seed, goal) for each in of_one_head]
        whole = compare(short_names(files), scored, seed) if others else scored[0]
        parts[str(of_one_head[0].label_column)] = whole
    if len(parts) == 1:
        return whole
    made = {name: part.predictions for name, part in parts.items()}
    return replace(stack("head", list(parts), list(parts.values())), heads=made)


def _requests(request: Request, wanted: list[str]) -> list[Request]:
    """Return a request for each head, with its column of gold labels."""
    gold = request.gold or request.file
    if request.head or request.task:
        if len(wanted) > 1:
            raise InputError("--head and --task choose one head, so give one --label-column.")
        if request.head and not wanted:
            return [replace(request, label_column=column_in(gold, request.head))]
        return [replace(request, label_column=wanted[0] if wanted else None)]
    if request.model is None and not wanted:
        return [request]
    if request.model is None and request.gold and holds_predictions(request):
        # Each head's predictions lie in a column named as its gold labels' is.
        own = len(wanted) > 1 or column_in(request.file, f"{wanted[0]}_probability")
        return [replace(request, label_column=n, head=n if own else None) for n in wanted]
    names = load(request.model).head_names
    if not wanted and names[0] != MAIN:
        wanted = [name for name in (column_in(gold, head) for head in names) if name]
        if wanted and len(wanted) < len(names):
            logger.info(f"Of the model's {len(names)} heads, {len(wanted)} have gold labels.")
    requests = []
    for name in wanted:
        head = columns.find(names, [name], "the model")
        # One column may have any name, unless the model's heads were named after columns.
        if head is None and (len(wanted) > 1 or (names[0] != MAIN and len(names) > 1)):
            raise InputError(
                f"The model has no head for the column {name!r}. Its heads are {', '.join(names)}. "
                "For a column of another name, give it alone, with --head."
            )
        requests.append(replace(request, label_column=name, head=None if head == MAIN else head))
    return requests or [request]
