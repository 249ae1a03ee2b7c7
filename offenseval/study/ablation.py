"""The paper's Table 2: add each feature group to a base, and take each from the whole."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from offenseval.data.discretise import PAPER_THRESHOLDS, Filter
from offenseval.data.official import DEVELOPMENT
from offenseval.metrics import interval, paired_difference
from offenseval.study.features import TrainingFeatures
from offenseval.study.holdout import Holdout, Outcome, choose_holdout, try_groups
from offenseval.study.options import EMBEDDINGS, DefaultGroups, Groups, StudyOptions, expand
from offenseval.study.record import diagnose, record_settings
from offenseval_features.exceptions import MissingExtraError, require_extra

logger = logging.getLogger(__name__)

COLUMNS = (
    *("study", "features", "macro_f1", "low", "high"),
    *("difference", "difference_low", "difference_high", "note"),
)


@dataclass(frozen=True)
class Ablation:
    """The groups of the base, those that complete "all", and those that are only added."""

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
    """The base is the vector groups among `groups`, or else the first of them."""
    defaults, whole, base = defaults or DefaultGroups(), expand(groups), expand(base)
    further: Groups = ()
    if not whole:
        whole, base = defaults.paper, base or defaults.base
        further = tuple(name for name in defaults.further if name not in base)
    vectors = tuple(name for name in whole if name in EMBEDDINGS)
    base = base or (vectors if 0 < len(vectors) < len(whole) else whole[:1])
    return Ablation(base, tuple(name for name in whole if name not in base), further)


def name_groups(groups: Groups) -> str:
    """Return the name of a set of groups in a table."""
    return " + ".join(groups).replace(" + ".join(EMBEDDINGS), "embeddings")


def ablate(
    options: StudyOptions,
    task: str,
    named: Iterable[str],
    base: Iterable[str],
    threshold: float | None,
    filter: Filter | None,
    folds: int | None,
    output: Path | str | None,
) -> pd.DataFrame:
    """Return a row for each set of groups, and write the report if asked."""
    holdout = choose_holdout(options, task, threshold, filter, folds)
    plan = plan_ablation(named, base, options.default_groups(holdout.training))
    lacking = {}
    if "composer" in plan.further:
        try:
            require_extra("neural", "The composer", "torch")
        except MissingExtraError as error:
            lacking["composer"] = str(error)
    further = [name for name in plan.further if name not in lacking]
    groups = options.make_groups([*plan.whole, *further], holdout.training)
    features = TrainingFeatures(groups, holdout.training.posts, task, [holdout.scored])

    added = [plan.base, *((*plan.base, name) for name in plan.studied)]
    taken = [plan.whole, *map(plan.without, plan.studied)]
    chains = [added, [names for names in taken if names not in added]]
    outcomes = try_groups(features, holdout, [*([(*plan.base, name)] for name in further), *chains])

    gold = holdout.scored["label"].to_numpy()

    def row(study: str, name: str, names: Groups, base: Groups) -> tuple[object, ...]:
        if names not in outcomes:
            return study, name, *[None] * 6, lacking[names[-1]]
        predicted = outcomes[names].predicted
        score = vars(interval(gold, predicted, options.seed)).values()
        if names == base:
            return study, name, *score, *[None] * 4
        change = paired_difference(gold, predicted, outcomes[base].predicted, options.seed)
        return study, name, *score, *vars(change).values(), None

    additive = [*added, *((*plan.base, name) for name in plan.further)]
    rows = [row("additive", name_groups(names), names, plan.base) for names in additive]
    if plan.studied:
        rows.append(row("subtractive", "all", plan.whole, plan.whole))
    rows += [row("subtractive", f"all - {g}", plan.without(g), plan.whole) for g in plan.studied]
    table = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[2:-1], float))
    table.attrs = {"title": f"Ablation, task {task}", "notes": _notes(holdout, plan)}
    if output is not None:
        _report(output, table, options, holdout, features, outcomes[plan.whole])
    return table


def _notes(holdout: Holdout, plan: Ablation) -> list[str]:
    notes = [str(holdout), f'"all" is {name_groups(plan.whole)}.']
    task, development = holdout.task, holdout.development
    if (
        development is not None
        and task in DEVELOPMENT
        and development.paths[0].name == DEVELOPMENT[task].posts
        and holdout.labelling == f"threshold {PAPER_THRESHOLDS[task]:g}"
    ):
        notes.append("The paper chose this threshold on these posts, so the scores are optimistic.")
    return notes


def _report(
    output: Path | str,
    table: pd.DataFrame,
    options: StudyOptions,
    holdout: Holdout,
    features: TrainingFeatures,
    outcome: Outcome,
) -> None:
    from offenseval.report import plots
    from offenseval.report.folder import write_report

    figures, mistakes = diagnose(features, holdout.scored, outcome)
    scored = table.dropna(subset="macro_f1")
    write_report(
        output,
        table.attrs["title"],
        tables={"ablation": table.dropna(axis="columns", how="all")},
        figures={"ablation": plots.ablation(scored), "differences": plots.differences(scored)}
        | figures,
        settings=record_settings(options, features, task=holdout.task, labels=holdout.labelling),
        inputs=[*holdout.paths, *options.vector_files()],
        mistakes=mistakes,
        notes=[*table.attrs["notes"], 'The mistakes and their plots are those of "all".'],
    )
