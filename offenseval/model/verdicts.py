"""`classify`, `analyze` and `mask`: all that a model says of each post, from one reading."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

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
    _, columns = _columns(texts, Router.of(model, language), attributes=False)
    return list(map(tuple.__new__, repeat(Verdict), zip(*columns, strict=True)))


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
    names, columns = _columns(texts, Router.of(model, language), attributes=True)
    return list(map(dict, map(zip, repeat(names), zip(*columns, strict=True))))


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


class _Plan(NamedTuple):
    """The heads that a call reports. Working this out takes as long as scoring a post."""

    cascade: list[Head]  # those of tasks B and C, or none
    rated: list[Head]  # the main one, and then the attributes
    scored: list[str]  # the names of all but the main one
    keys: list[str]
    named: list[tuple[int, Head]]  # the attributes of more than two classes, with their places


@lru_cache(64)
def _plan(heads: tuple[Head, ...], attributes: bool) -> _Plan:
    others = {head.name: head for head in heads[1:] if not head.hidden}
    cascade = [others[name] for name in CASCADE] if others.keys() >= CASCADE.keys() else []
    further = {name: others[name] for name in others if attributes and name not in CASCADE}
    scored = [*(head.name for head in cascade), *further]
    keys = [*Verdict._fields, "language", *further]
    named = [(place, head) for place, head in enumerate(further.values()) if head.positive is None]
    return _Plan(cascade, [heads[0], *further.values()], scored, keys, named)


def _columns(
    texts: Iterable[Any], router: Router, attributes: bool
) -> tuple[list[str], list[list[Any]]]:
    """Score posts. Return the keys of `analyze`, and the values of its or of `Verdict`'s."""
    plan = _plan(router.model.heads, attributes)
    routed = router.score(texts, plan.scored)
    probability, *further = routed.chances_of(plan.rated).tolist()
    cascade = map(routed.labels, plan.cascade) if plan.cascade else _borrowed(routed)
    columns = [routed.labels(plan.rated[0]), probability, *cascade]
    if attributes:
        for place, head in plan.named:
            further[place] = routed.labels(head)
        same = not routed.parts
        columns += [[routed.language] * len(probability) if same else routed.languages().tolist()]
    return plan.keys, columns + further


def _borrowed(routed: Routed) -> list[list[Any]]:
    """Let the shipped heads for tasks B and C judge the posts that another English model flags."""
    columns = {name: np.empty(len(routed.chosen), object) for name in CASCADE}
    if routed.model.language == ENGLISH:
        rows = np.flatnonzero(routed.chosen == routed.model.positive)
        for name, logits in load().logits([routed.texts[row] for row in rows], CASCADE).items():
            head = load().find_head(name)
            columns[name][rows] = head.named(head.decide(logits))
    return [column.tolist() for column in columns.values()]
