"""The paper's Table 2: add each feature group to a base, and take each from the whole."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from offenseval.data.discretise import PAPER_THRESHOLDS, Filter
from offenseval.data.official import DEVELOPMENT
from offenseval.metrics import interval, paired_difference
from offenseval.study.features import TrainingFeatures
from offenseval.study.groups import EMBEDDINGS, DefaultGroups, Groups
from offenseval.study.holdout import Holdout, Outcome, choose_holdout, try_groups
from offenseval.study.options import StudyOptions
from offenseval.study.record import diagnose, record_settings
from offenseval.study.seeds import describe_seeds, further_seeds, with_spread
from offenseval_features.composer.known import is_shipped
from offenseval_features.exceptions import MissingExtraError, require_extra

COLUMNS = (
    *("study", "features", "macro_f1", "low", "high"),
    *("difference", "difference_low", "difference_high", "note"),
)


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
    """Where `groups` are not the paper's, the base is their vector groups, or else the first."""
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
    options: StudyOptions,
    task: str,
    named: Iterable[str] = (),
    base: Iterable[str] = (),
    threshold: float | None = None,
    filter: Filter | None = None,
    folds: int | None = None,
    seeds: int = 1,
    output: Path | str | None = None,
) -> pd.DataFrame:
    """Return a row for each set of groups, and write the report if asked."""
    holdout = choose_holdout(options, task, threshold, filter, folds)
    others = further_seeds(options.seed, seeds, options.is_random or not holdout.development)
    defaults = options.default_groups(holdout.training)
    plan = plan_ablation(named, base, defaults)
    left_out = _left_out(plan.further, options, holdout)

    first = _Run.of(options, holdout, plan, left_out)
    tables = [first.table(defaults)]
    for seed in others:
        own = replace(options, seed=seed)
        drawn = choose_holdout(own, task, threshold, filter, folds)
        tables.append(_Run.of(own, drawn, plan, left_out).table(defaults))
    table = with_spread(tables, ["study", "features"], ["macro_f1", "difference"])
    notes = _notes(holdout, defaults.name(plan.whole)) + describe_seeds(options.seed, seeds)
    table.attrs = {"title": f"Ablation, task {task}", "notes": notes + first.features.cautions}
    if output is not None:
        _report(output, table, first, seeds)
    return table


def _left_out(further: Groups, options: StudyOptions, holdout: Holdout) -> dict[str, str]:
    """Return the default rows that get no score here, each with the reason."""
    reasons = {}
    if "composer" in further and not is_shipped(options.composer_vectors(holdout.training)):
        try:
            require_extra("neural", "The composer", "torch")
        except MissingExtraError as error:
            reasons["composer"] = str(error)
    if "context" in further and holdout.training.is_official and not holdout.development:
        reasons["context"] = (
            f"context is not scored, as it has learnt from these posts of {holdout.training.name}."
        )
    return reasons


@dataclass(frozen=True)
class _Run:
    """An ablation's fits with one seed."""

    options: StudyOptions
    holdout: Holdout
    plan: Ablation
    left_out: dict[str, str]
    features: TrainingFeatures
    outcomes: dict[Groups, Outcome]

    @classmethod
    def of(
        cls, options: StudyOptions, holdout: Holdout, plan: Ablation, left_out: dict[str, str]
    ) -> Self:
        further = [name for name in plan.further if name not in left_out]
        groups = options.make_groups([*plan.whole, *further], holdout.training)
        features = TrainingFeatures(groups, holdout.training.posts, holdout.task, [holdout.scored])
        added = [plan.base, *((*plan.base, name) for name in plan.studied)]
        taken = [plan.whole, *map(plan.without, plan.studied)]
        chains = [[(*plan.base, name)] for name in further]
        chains += [added, [names for names in taken if names not in added]]
        return cls(
            options, holdout, plan, left_out, features, try_groups(features, holdout, chains)
        )

    def table(self, defaults: DefaultGroups) -> pd.DataFrame:
        plan = self.plan
        additive = [plan.base, *((*plan.base, name) for name in plan.studied + plan.further)]
        rows = [("additive", defaults.name(own), *self._row(own, plan.base)) for own in additive]
        if plan.studied:
            taken = {"all": plan.whole} | {f"all - {g}": plan.without(g) for g in plan.studied}
            rows += [("subtractive", n, *self._row(own, plan.whole)) for n, own in taken.items()]
        return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[2:-1], float))

    def _row(self, groups: Groups, base: Groups) -> tuple[object, ...]:
        """Return macro-F1, its difference from the base's, their intervals, and a note."""
        if groups not in self.outcomes:
            return *[None] * 6, self.left_out[groups[-1]]
        gold, seed = self.holdout.scored["label"].to_numpy(), self.options.seed
        predicted = self.outcomes[groups].predicted
        score = astuple(interval(gold, predicted, seed))
        note = " ".join(self.features.cautions) if "context" in groups else ""
        if groups == base:
            return *score, *[None] * 3, note or None
        change = paired_difference(gold, predicted, self.outcomes[base].predicted, seed)
        return *score, *astuple(change), note or None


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


def _report(output: Path | str, table: pd.DataFrame, run: _Run, seeds: int) -> None:
    from offenseval.report import plots
    from offenseval.report.folder import write_report

    options, holdout, features = run.options, run.holdout, run.features
    figures, mistakes = diagnose(features, holdout.scored, run.outcomes[run.plan.whole])
    scored = table.dropna(subset="macro_f1")
    write_report(
        output,
        table.attrs["title"],
        tables={"ablation": table.dropna(axis="columns", how="all")},
        figures={"ablation": plots.ablation(scored), "differences": plots.differences(scored)}
        | figures,
        settings=record_settings(
            options, features, task=holdout.task, labels=holdout.labelling, seeds=seeds
        ),
        inputs=[*holdout.paths, *options.vector_files()],
        mistakes=mistakes,
        notes=[*table.attrs["notes"], 'The mistakes and their plots are those of "all".'],
    )
