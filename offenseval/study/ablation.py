"""The paper's Table 2: add each feature group to a base, and take each from the whole."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from offenseval.data.discretise import PAPER_THRESHOLDS
from offenseval.data.official import DEVELOPMENT
from offenseval.metrics import interval, paired_difference
from offenseval.seeds import describe_seeds, further_seeds, with_spread
from offenseval.study.groups import EMBEDDINGS, DefaultGroups, Groups
from offenseval.study.holdout import GroupFits, Holdout, choose_holdout
from offenseval_features.composer.known import is_shipped
from offenseval_features.exceptions import MissingExtraError, require_extra

FIGURES = ("macro_f1", "low", "high", "difference", "difference_low", "difference_high")


@dataclass(frozen=True)
class Ablation:
    """The base, the `studied` groups that make "all" with it, and `further` ones to add."""

    base: Groups
    studied: Groups
    further: Groups

    @property
    def whole(self) -> Groups:
        return self.base + self.studied

    def without(self, group: str) -> Groups:
        return tuple(name for name in self.whole if name != group)


def plan_ablation(
    groups: Iterable[str] = (), base: Iterable[str] = (), defaults: DefaultGroups | None = None
) -> Ablation:
    """Choose the sets to fit. The default base is the vector groups, or else the first group."""
    defaults = defaults or DefaultGroups()
    whole, base = defaults.expand(groups), defaults.expand(base)
    further: Groups = ()
    if not whole:
        whole, base = defaults.paper, base or defaults.base
        further = tuple(name for name in defaults.further if name not in base)
    elif whole == defaults.paper:
        base = base or defaults.base
    vectors = tuple(name for name in whole if name in EMBEDDINGS)
    base = base or (vectors if 0 < len(vectors) < len(whole) else whole[:1])
    return Ablation(base, tuple(name for name in whole if name not in base), further)


def ablate(
    holdout: Holdout, named: Iterable[str], base: Iterable[str], folds: int | None, seeds: int
) -> pd.DataFrame:
    """Return a row for each set of groups, and write the report if asked."""
    options, task = holdout.options, holdout.task
    others = further_seeds(options.seed, seeds, options.is_random or not holdout.development)
    defaults = options.default_groups(holdout.training)
    plan = plan_ablation(named, base, defaults)
    left_out = _left_out(plan.further, holdout)

    first = _fit(holdout, plan, left_out)
    tables = [_table(first, plan, left_out, defaults)]
    for seed in others:
        drawn = choose_holdout(replace(options, seed=seed), task, folds)
        tables.append(_table(_fit(drawn, plan, left_out), plan, left_out, defaults))
    table = with_spread(tables, ["study", "features"], ["macro_f1", "difference"])
    notes = _notes(holdout, defaults.name(plan.whole)) + describe_seeds(options.seed, seeds)
    table.attrs = {"title": f"Ablation, task {task}", "notes": notes + first.features.cautions}
    if options.output is not None:
        from offenseval.report import plots
        from offenseval.study.record import report_fits

        scored, filled = table.dropna(subset="macro_f1"), table.dropna(axis="columns", how="all")
        figures = {"ablation": plots.ablation(scored), "differences": plots.differences(scored)}
        report_fits(first, plan.whole, "ablation", filled, 'of "all"', figures, seeds=seeds)
    return table


def _left_out(further: Groups, holdout: Holdout) -> dict[str, str]:
    """Return the default rows that get no score here, each with the reason."""
    reasons = {}
    if "composer" in further and not is_shipped(holdout.options.composer_vectors(holdout.training)):
        try:
            require_extra("neural", "The composer", "torch")
        except MissingExtraError as error:
            reasons["composer"] = str(error)
    if "context" in further and holdout.training.is_official and not holdout.development:
        reasons["context"] = (
            f"context is not scored, as it has learnt from these posts of {holdout.training.name}."
        )
    return reasons


def _fit(holdout: Holdout, plan: Ablation, left_out: dict[str, str]) -> GroupFits:
    further = [name for name in plan.further if name not in left_out]
    added = [plan.base, *((*plan.base, name) for name in plan.studied)]
    taken = [plan.whole, *map(plan.without, plan.studied)]
    chains = [[(*plan.base, name)] for name in further]
    chains += [added, [names for names in taken if names not in added]]
    return GroupFits(holdout, (*plan.whole, *further), chains)


def _table(
    fits: GroupFits, plan: Ablation, left_out: dict[str, str], defaults: DefaultGroups
) -> pd.DataFrame:
    gold, seed = fits.holdout.scored["label"].to_numpy(), fits.holdout.options.seed

    def row(study: str, name: str, groups: Groups, base: Groups) -> dict[str, Any]:
        found: dict[str, Any] = {"study": study, "features": name}
        if groups not in fits.outcomes:
            return found | {"note": left_out[groups[-1]]}
        predicted, before = fits.outcomes[groups].predicted, fits.outcomes[base].predicted
        found |= interval(gold, predicted, seed).named("macro_f1")
        if groups != base:
            found |= paired_difference(gold, predicted, before, seed).named("difference")
        caution = " ".join(fits.features.cautions) if "context" in groups else ""
        return found | {"note": caution or None}

    additive = [plan.base, *((*plan.base, name) for name in plan.studied + plan.further)]
    rows = [row("additive", defaults.name(own), own, plan.base) for own in additive]
    if plan.studied:
        taken = {"all": plan.whole} | {f"all - {g}": plan.without(g) for g in plan.studied}
        rows += [row("subtractive", name, own, plan.whole) for name, own in taken.items()]
    return pd.DataFrame(rows, columns=["study", "features", *FIGURES, "note"])


def _notes(holdout: Holdout, whole: str) -> list[str]:
    notes = [str(holdout), f'"all" is {whole}.']
    task, development = holdout.task, holdout.development
    if (
        development is not None
        and task in DEVELOPMENT
        and development.paths[0].name == DEVELOPMENT[task].posts
        and holdout.labelling == f"threshold {PAPER_THRESHOLDS[task]:g}"
    ):
        notes.append("The paper chose this threshold on these posts, so the scores are optimistic.")
    return notes
