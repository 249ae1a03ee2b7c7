"""`classify`, `analyze` and `mask`: all that a model says of each post, from one reading."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from offenseval.model.english import CASCADE, ENGLISH, load
from offenseval.model.head import Head
from offenseval.model.routed import Routed
from offenseval.model.routing import Router
from offenseval.model.scoring import Model

Chosen: TypeAlias = Router | Model | str | Path | None


class Verdict(NamedTuple):
    """A post's label and the probability of OFF, its type if OFF, and its target if TIN."""

    label: str
    probability: float
    type: str | None
    target: str | None


def classify(
    texts: Iterable[Any], model: Chosen = None, language: str | None = None
) -> list[Verdict]:
    """Label posts for task A, each in its language. English ones get B if OFF, then C if TIN.

    Parameters
    ----------
    texts : the posts.
    model : a model or its path, such as `load().adjusted(...)`, which then reads every post;
        or a `Router`.
    language : the code of the one shipped model that is to read every post, such as `de`.

    Examples
    --------
    >>> [verdict.label for verdict in classify(["have a nice day", "you absolute m0r0n"])]
    ['NOT', 'OFF']
    """
    _, columns = _columns(texts, Router.of(model, language))
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return list(map(tuple.__new__, repeat(Verdict), rows))


def analyze(
    texts: Iterable[Any], model: Chosen = None, language: str | None = None
) -> list[dict[str, Any]]:
    """Return a plain dict for each post: what `classify` gives, `language`, and each attribute.

    An attribute's value is its probability, which `model.explain(text, attribute)` explains. A
    model's further heads count as attributes; one of more than two classes gives its label.
    What a language's model lacks is None, and `language` is `und` if there is no such model.

    Parameters
    ----------
    texts, model, language : as in `classify`.

    Examples
    --------
    >>> [post] = analyze(["you absolute m0r0n"])
    >>> post["label"], post["language"]
    ('OFF', 'en')
    """
    router = Router.of(model, language)
    further = [head for head in router.model.reported[1:] if head.name not in CASCADE]
    routed, columns = _columns(texts, router, further)
    names = [*Verdict._fields, "language", *(head.name for head in further)]
    columns.setdefault("language", routed.languages())
    rows = zip(*(columns[name].tolist() for name in names), strict=True)
    return list(map(dict, map(zip, repeat(names), rows)))


def mask(texts: Iterable[Any], model: Chosen = None, language: str | None = None) -> list[str]:
    """Return each post with its offending words starred. A post that is not flagged is unchanged.

    Parameters
    ----------
    texts, model, language : as in `classify`.

    Examples
    --------
    >>> mask(["Thanks, you absolute m0r0n!", "have a nice day"])
    ['Thanks, you absolute *****!', 'have a nice day']
    """
    return Router.of(model, language).score(texts).masked()


def _columns(
    texts: Iterable[Any], router: Router, further: Sequence[Head] = ()
) -> tuple[Routed, dict[str, NDArray[Any]]]:
    """Score posts, and return the fields of `Verdict` and the `further` heads as columns.

    If an English model has no heads for tasks B and C, the shipped ones judge the posts it flags.
    """
    model = router.model
    main, cascades = model.heads[0], set(CASCADE) <= set(model.head_names[1:])
    routed = router.score(texts, [*(CASCADE if cascades else ()), *(h.name for h in further)])
    chosen = routed.chosen
    columns = {"label": main.named(chosen), "probability": routed.chances(main)}
    if cascades:
        for head in map(model.find_head, CASCADE):
            columns[head.name] = head.named(routed.decide(head))
    else:
        columns |= {name: np.empty(len(chosen), object) for name in CASCADE}
    if not cascades and model.language == ENGLISH:
        rows = np.flatnonzero(chosen == main.positive)
        for name, logits in load().logits([routed.texts[row] for row in rows], CASCADE).items():
            head = load().find_head(name)
            columns[name][rows] = head.named(head.decide(logits))
    for head in further:
        binary = head.positive is not None
        columns[head.name] = routed.chances(head) if binary else head.named(routed.decide(head))
    return routed, columns
