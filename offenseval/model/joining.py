"""Join models that share a tokeniser into one model with all their heads."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from offenseval.model.head import Condition, Head
from offenseval.model.scorer import Scorer
from offenseval.model.scoring import Model
from offenseval.model.table import Table
from offenseval_features.exceptions import InputError


def join(models: Mapping[str, Model], conditions: Mapping[str, Condition] | None = None) -> Model:
    """Return one model whose heads score as these models do. Their tables become one.

    Parameters
    ----------
    models : models of one head each, under the names that their heads are to have. The first
        becomes the main head. Give them one tokeniser first, with `Model.over`.
    conditions : for the heads that apply to some posts only. Each names an earlier head.
    """
    first = next(iter(models.values()))
    heads: list[Head] = []
    parts: list[tuple[Any, int]] = []
    for name, model in models.items():
        if model.tokeniser is not first.tokeniser or model.allow != first.allow:
            raise InputError(f"The model for {name} has another tokeniser or other allowed words.")
        if len(model.heads) > 1:
            raise InputError(f"The model for {name} has several heads already.")
        start = heads[-1].columns.stop if heads else 0
        condition = (conditions or {}).get(name)
        heads.append(replace(model.heads[0], name=name, start=start, condition=condition))
        parts += [(scorer, start) for scorer in model.scorers]
    return Model(first.tokeniser, _placed(parts), tuple(heads), first.allow)


def _placed(parts: list[tuple[Any, int]]) -> tuple[Scorer, ...]:
    """Move each scorer to its first column. Tables side by side become one, with one index."""
    (first, _), *rest = parts
    others = []
    for scorer, start in rest:
        tables = isinstance(first, Table) and isinstance(scorer, Table)
        if tables and first.norm == scorer.norm and first.width == start:
            first = first.beside(scorer)
        else:
            others.append(replace(scorer, start=start))
    return (first, *others)
