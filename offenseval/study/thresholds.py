"""The paper's Figure 1: macro-F1 at each threshold, on both validation sets."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offenseval.data import official
from offenseval.data.discretise import PAPER_FILTERS, discretise
from offenseval.data.output import write_table
from offenseval.data.tasks import get_task
from offenseval.report.folder import write_report
from offenseval.seeds import describe_seeds, with_spread
from offenseval.study.features import FitPlan, TrainingFeatures
from offenseval.study.holdout import Outcome, describe_labelling
from offenseval.study.options import StudyOptions
from offenseval.study.sweep import best_range, distinct_plans, fit_sweeps, plan_sweep, score_fits
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

Span = tuple[float, float]  # the first and last threshold

DEVELOPMENT, OLID_TEST = "development", "olid-test"
BOUNDS = ("filter_low", "filter_high", "filter_max_std")
OPTIMISTIC = (
    "† is optimistic: the threshold was chosen on these posts. A tied range is in brackets."
)


def choose_tasks(options: StudyOptions, task: str | None) -> list[str]:
    """Return the task asked for, else A and B. A user's own files serve one task, by default A."""
    if task is not None:
        return [get_task(task).name]
    given = [Path(path).name.removesuffix(".gz") for path in (options.train, options.dev) if path]
    known = (*official.SOLID.items(), *official.DEVELOPMENT.items())
    named = [own for own, dataset in known if dataset.posts in given]
    return named[:1] or (["A"] if given else ["A", "B"])


class Sweep:
    """One task's training posts, validation sets and plans; after `run`, its fits and rows too."""

    def __init__(
        self, options: StudyOptions, task: str, strategies: Sequence[str], span: Span | None = None
    ) -> None:
        """Read and check everything, before any long work."""
        filter = options.filter_for(task)
        planned = {name: plan_sweep(task, name, span, filter) for name in strategies}
        training = options.training(task, "confidences")
        posts = training.posts.drop(columns="label", errors="ignore")
        official_sets = training.is_official or training.is_sample
        found = {
            DEVELOPMENT: options.development(task, training),
            OLID_TEST: options.olid_test(task) if official_sets else None,
        }
        self.validations = {name: held_out for name, held_out in found.items() if held_out}
        if not self.validations:
            raise InputError(
                f"Task {task} has no posts with gold labels to score thresholds on. Give some with "
                "--dev"
                + (", or run `offenseval fetch olid development`." if official_sets else ".")
            )
        self.plans = {name: distinct_plans(posts, task, own) for name, own in planned.items()}
        self.options, self.task, self.training = options, task, replace(training, posts=posts)
        self.sets = [self.training, *self.validations.values()]
        self.paths = [path for own in self.sets for path in own.paths]

    def __str__(self) -> str:
        sets = [f"{own.name} ({len(own.posts):,})" for own in self.validations.values()]
        trained = f"{self.training.name} ({len(self.training.posts):,} posts)"
        scored = f"Task {self.task}: trained on {trained}; scored on {' and '.join(sets)}."
        return " ".join([scored, *self.features.cautions])

    def run(self, groups: Iterable[str]) -> pd.DataFrame:
        """Fit and score every plan, on `groups` or else on the paper's, and return `rows`."""
        defaults = self.options.default_groups(self.training)
        made = self.options.make_groups(defaults.expand(groups) or defaults.paper, self.training)
        posts, *others = (own.posts for own in self.sets)
        self.features = TrainingFeatures(made, posts, self.task, others)
        self.fits = fit_sweeps(self.features, list(self.plans.values()))
        scores = {
            name: score_fits(self.features, self.fits, held_out)
            for name, held_out in self.validations.items()
        }
        kept = {plan.filter: int(plan.keeps(posts).sum()) for plan in self.fits}
        rows = []
        for strategy, plans in self.plans.items():
            curves = {name: [own[plan] for plan in plans] for name, own in scores.items()}
            compromise = best_range(np.mean(list(curves.values()), axis=0))[1]
            for name, curve in curves.items():
                best = best_range(curve)[1]
                for place, plan in enumerate(plans):
                    chosen = {"best": place == best, "compromise": place == compromise}
                    bounds = vars(plan.filter).values() if plan.filter else [np.nan] * 3
                    rows.append(
                        {"task": self.task, "strategy": strategy, "validation": name}
                        | {"threshold": _threshold(plan), "macro_f1": curve[place]}
                        | {"posts": kept[plan.filter], **dict(zip(BOUNDS, bounds, strict=True))}
                        | {**chosen, "optimistic": any(chosen.values()) and len(plans) > 1}
                    )
        self.rows = pd.DataFrame(rows)
        return self.rows

    def add_spread(self, others: Iterable[pd.DataFrame]) -> None:
        """Add each score's spread over this run and the `rows` of runs with other seeds."""
        keys = ["strategy", "validation", "threshold", *BOUNDS]
        tables = [self.rows, *others]
        self.rows = with_spread(tables, keys, ["macro_f1"])
        if len(tables) > 1:
            bests = pd.concat(tables).query("best").groupby(keys[:2])["threshold"]
            ends = bests.agg(best_threshold_min="min", best_threshold_max="max")
            self.rows = self.rows.join(ends, on=keys[:2])

    def choice(self) -> FitPlan:
        """Return the development set's best plan. OLID's test set never chooses."""
        if DEVELOPMENT not in self.validations:
            strategy = next(iter(self.plans))
            given = {plan.filter for plan in self.plans[strategy]}
            filter = given.pop() if len(given) == 1 else PAPER_FILTERS.get(self.task)
            only = {plan.threshold for plan in self.plans[strategy]}
            return FitPlan(threshold=only.pop() if len(only) == 1 else None, filter=filter)
        plans = [plan for own in self.plans.values() for plan in own]
        rows = self.rows[self.rows["validation"] == DEVELOPMENT]
        return plans[int(np.argmax(rows["macro_f1"].where(rows["best"], -1)))]

    def write_posts(self, path: Path) -> None:
        """Write the training posts as `choice` labels them."""
        plan, posts = self.choice(), self.training.posts
        labelled = discretise(posts, self.task, plan.threshold, plan.filter)
        write_table(labelled[["id", "text", "label"]], path, self.paths)
        rule = describe_labelling(posts, self.task, plan.threshold, plan.filter)
        logger.info(f"Wrote {len(labelled):,} posts to {path}, labelled by {rule}.")


def _threshold(plan: FitPlan) -> float:
    """In task C, a row's threshold is the least confidence that its filter keeps."""
    if plan.threshold is not None:
        return plan.threshold
    return plan.filter.high if plan.filter else np.nan


def curves_side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    """Return one task's scores, with a row for each threshold and a column for each curve."""
    rows = rows[rows["strategy"] != "search"]
    names = rows["strategy"] + ", " + rows["validation"]
    table = rows.assign(name=names).pivot(index="threshold", columns="name", values="macro_f1")
    return table.rename(index=_written).reset_index()


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each validation set's best threshold with its tied range, and their compromise."""
    summary = []
    for (task, strategy), own in rows.groupby(["task", "strategy"], sort=False):
        curves = {str(name): curve for name, curve in own.groupby("validation", sort=False)}
        scores = {name: curve["macro_f1"].to_numpy() for name, curve in curves.items()}
        choosers = dict(scores)
        if len(scores) > 1:
            choosers["compromise"] = np.mean(list(scores.values()), axis=0)
        plans = next(iter(curves.values())).to_dict("records")
        for chooser, values in choosers.items():
            first, middle, last = best_range(values.tolist())
            chosen = plans[middle]
            threshold = _written(chosen["threshold"])
            if first < last and strategy != "search":
                ends = (_written(plans[end]["threshold"]) for end in (first, last))
                threshold += f" ({'–'.join(ends)})"
            row = {"task": task, "strategy": strategy, "best on": chooser, "threshold": threshold}
            for name, curve in scores.items():
                selected = len(curve) > 1 and chooser in (name, "compromise")
                row[name] = f"{curve[middle]:.3f}{'†' * selected}"
            if "seeds" in own and chooser in curves:
                row |= _over_seeds(curves[chooser].iloc[middle])
            bounds = [f"{chosen[bound]:g}" for bound in BOUNDS if not np.isnan(chosen[bound])]
            summary.append(row | {"filter": ",".join(bounds), "posts": chosen["posts"]})
    return pd.DataFrame(summary)


def _over_seeds(row: "pd.Series[Any]") -> dict[str, str]:
    ends = (_written(row[f"best_threshold_{end}"]) for end in ("min", "max"))
    return {
        "mean ± std": f"{row['macro_f1_mean']:.3f} ± {row['macro_f1_std']:.3f}",
        "the seeds' best thresholds": "–".join(ends),
    }


def _written(threshold: float) -> str:
    return "none" if np.isnan(threshold) else f"{threshold:.6f}".rstrip("0").ljust(4, "0")


def report(sweeps: Sequence[Sweep], rows: pd.DataFrame, seeds: int) -> None:
    """Write Figure 1, the sweeps' rows, and the mistakes of each task's choice."""
    from offenseval.report.plots import threshold_curves
    from offenseval.study.record import diagnose, provenance

    curves = rows[rows["strategy"] != "search"].dropna(subset="threshold")
    figures = {f"thresholds_{task}": threshold_curves(own) for task, own in curves.groupby("task")}
    mistakes = []
    for sweep in sweeps:
        if development := sweep.validations.get(DEVELOPMENT):
            fit, posts = sweep.fits[sweep.choice()], development.posts
            outcome = Outcome.of([fit], sweep.features.blocks(posts["text"]))
            plots, own = diagnose(sweep.features, posts, outcome)
            figures |= {f"{name}_{sweep.task}": plot for name, plot in plots.items()}
            mistakes.append(own)
    options, sets = sweeps[0].options, [own for sweep in sweeps for own in sweep.sets]
    swept = {"tasks": [s.task for s in sweeps], "strategies": [*sweeps[0].plans], "seeds": seeds}
    write_report(
        str(options.output),
        "Thresholds",
        tables={"best": summarise(rows), "thresholds": rows},
        figures=figures,
        **provenance(options, sweeps[0].features, sets, **swept),
        mistakes=pd.concat(mistakes, ignore_index=True) if mistakes else None,
        notes=[
            *map(str, sweeps),
            *describe_seeds(options.seed, seeds),
            OPTIMISTIC,
            "Mistakes are those of the development set's best.",
        ],
    )
