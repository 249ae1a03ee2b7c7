"""Join models that share a tokeniser into one model with all their heads."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from offenseval.model.head import Condition, Head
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
    scorers: list[Any] = []
    for name, model in models.items():
        if model.tokeniser is not first.tokeniser or model.allow != first.allow:
            raise InputError(f"The model for {name} has another tokeniser or other allowed words.")
        if len(model.heads) > 1:
            raise InputError(f"The model for {name} has several heads already.")
        start = heads[-1].columns.stop if heads else 0
        condition = (conditions or {}).get(name)
        heads.append(replace(model.heads[0], name=name, start=start, condition=condition))
        for scorer in cast(tuple[Any, ...], model.scorers):
            tables = start and isinstance(scorers[0], Table) and isinstance(scorer, Table)
            if tables and scorers[0].norm == scorer.norm and scorers[0].width == start:
                scorers[0] = scorers[0].beside(scorer)
            else:
                scorers.append(replace(scorer, start=start) if start else scorer)
    return Model(first.tokeniser, tuple(scorers), tuple(heads), first.allow)
