"""`classify`, `analyze` and `mask`: all that a model says of each post, from one reading."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offenseval.model.english import CASCADE, load
from offenseval.model.head import Head
from offenseval.model.masking import masked
from offenseval.model.scorer import Indices
from offenseval.model.scoring import Model
from offenseval_features.text.posts import as_texts, listed


class Verdict(NamedTuple):
    """A post's label and the probability of OFF, its type if OFF, and its target if TIN."""

    label: str
    probability: float
    type: str | None
    target: str | None


def classify(texts: Iterable[Any], model: Model | str | Path | None = None) -> list[Verdict]:
    """Label English posts for task A, then B if OFF, then C if TIN.

    Parameters
    ----------
    texts : the posts.
    model : a model or its path, such as `load().adjusted(...)`, in place of the shipped one.

    Examples
    --------
    >>> [verdict.label for verdict in classify(["have a nice day", "you absolute m0r0n"])]
    ['NOT', 'OFF']
    """
    columns = _columns(listed(texts), _model(model))
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return list(map(tuple.__new__, repeat(Verdict), rows))


def analyze(texts: Iterable[Any], model: Model | str | Path | None = None) -> list[dict[str, Any]]:
    """Return a plain dict for each post: what `classify` gives, `language`, and each attribute.

    An attribute's value is its probability, which `model.explain(text, attribute)` explains. A
    model's further heads count as attributes; one of more than two classes gives its label.

    Parameters
    ----------
    texts, model : as in `classify`.

    Examples
    --------
    >>> [post] = analyze(["you absolute m0r0n"])
    >>> post["label"], post["language"]
    ('OFF', 'en')
    """
    model, posts = _model(model), listed(texts)
    further = [head for head in model.reported[1:] if head.name not in CASCADE]
    columns = {name: values.tolist() for name, values in _columns(posts, model, further).items()}
    names = [*Verdict._fields, "language", *(head.name for head in further)]
    columns.setdefault("language", [model.language] * len(posts))
    rows = zip(*map(columns.get, names), strict=True)
    return list(map(dict, map(zip, repeat(names), rows)))


def mask(texts: Iterable[Any], model: Model | str | Path | None = None) -> list[str]:
    """Return each post with its offending words starred. A post that is not flagged is unchanged.

    Parameters
    ----------
    texts, model : as in `classify`.

    Examples
    --------
    >>> mask(["Thanks, you absolute m0r0n!", "have a nice day"])
    ['Thanks, you absolute *****!', 'have a nice day']
    """
    model, posts = _model(model), as_texts(texts)
    return masked(model, posts, model.judge(posts)[0] == model.positive)


def _model(model: Model | str | Path | None) -> Model:
    return model if isinstance(model, Model) else load(model)


def _columns(
    texts: list[Any], model: Model, further: Sequence[Head] = ()
) -> dict[str, NDArray[Any]]:
    """Return the fields of `Verdict`, and the `further` heads, as columns.

    If `model` has no heads for tasks B and C, the shipped ones judge the posts that it flags.
    """
    main, cascades = model.heads[0], set(CASCADE) <= set(model.head_names[1:])
    names = [main.name, *(CASCADE if cascades else ()), *(head.name for head in further)]
    logits = model.logits(texts, names)
    chosen, probabilities = main.judge(logits[main.name])
    columns = {"label": main.named(chosen), "probability": probabilities}
    rows: Indices | slice = slice(None)
    if not cascades:
        model, rows = load(), np.flatnonzero(chosen == main.positive)
        logits |= model.logits([texts[row] for row in rows], CASCADE)
    for head in map(model.find_head, CASCADE):
        columns[head.name] = np.empty(len(texts), object)
        columns[head.name][rows] = head.named(head.decide(logits[head.name]))
    for head in further:
        chosen, probabilities = head.judge(logits[head.name])
        columns[head.name] = head.named(chosen) if head.positive is None else probabilities
    return columns
