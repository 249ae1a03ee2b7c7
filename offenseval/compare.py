"""`offenseval compare`: the methods of Mishra et al. and LinearSVC recipes, on the same folds."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.neural.methods import METHODS, Settings
from offenseval.report.terminal import show
from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    from offenseval.neural.comparison import Comparison

logger = logging.getLogger("offenseval.compare")

DEFAULT_METHODS = ("ws+cng", "augmented-ws+cng", "svm")
FOLDS = 10
SHOWN_POSTS = 5  # of those corrected, and of those broken
SHOWN_CHARACTERS = 60  # of each
CAPTIONS = {
    "scores": "Means over the folds, with 95% bootstrap intervals. seconds is the CPU time to "
    "train once; the one grid search adds search_seconds.",
    "classes": "Means over the folds.",
    "tests": "Two-sided paired t-tests of macro-F1, not corrected for their number.",
    "corrections": "base is the first method's label, and predicted is the last method's.",
}


@options.takes_encoding
def run(
    file: Path | str,
    methods: Iterable[str] = DEFAULT_METHODS,
    *,
    folds: int | None = None,
    split: float | None = None,
    first: int | None = None,
    seeds: int = 1,
    scatter_repeats: bool = False,
    task: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    output: Path | str | None = None,
    **settings: Any,
) -> "Comparison":
    """Cross-validate methods on a labelled file, resuming from the results that are cached.

    Parameters
    ----------
    file : posts with labels.
    methods : names in `offenseval.neural.methods.METHODS`, `svm`, or `svm:GROUP+GROUP`.
    folds, split : the number of folds (10), or else the share of posts that one split trains on.
    first : run only so many of the folds.
    seeds : repeat with so many seeds, each with folds of its own. See `Comparison.repeats`.
    scatter_repeats : let a repeated post be in both training and test parts, as the paper does.
    task, text_column, label_column : how to read `file`, as in `read_posts`.
    output : a folder for the report.
    settings : `encoding`, and the fields of `offenseval.neural.methods.Settings`.
    """
    from offenseval.data.posts import read_posts
    from offenseval.folds import make_folds
    from offenseval.neural.comparison import Comparison
    from offenseval.neural.cross_validation import CrossValidation, check_methods, for_language
    from offenseval.report.folder import check_folder
    from offenseval.seeds import further_seeds

    names = list(dict.fromkeys(m.lower() if m.lower() in METHODS else m for m in methods))
    check_methods(names)
    if folds is not None and split is not None:
        raise InputError("Give either --folds or --split, not both.")
    check_folder(output)
    chosen = Settings(**settings)
    posts = read_posts(
        file, task=task, text_column=text_column, label_column=label_column, labels="required"
    )
    if "label" not in posts:
        raise InputError(
            f"{file} has confidences and no labels. Turn them into labels first, "
            "with offenseval threshold --write FILE."
        )
    posts = posts.reset_index(drop=True)
    chosen = for_language(chosen, posts)
    runs = []
    for seed in (chosen.seed, *further_seeds(chosen.seed, seeds)):
        parts = make_folds(posts, folds or FOLDS, split, scatter_repeats, seed)
        results = CrossValidation(posts, parts, replace(chosen, seed=seed)).run(names, first)
        runs.append(Comparison(posts, list(results), seed))
    comparison = replace(runs[0], repeats=runs[1:])
    for caution in comparison.cautions:  # `fit` warns too, but a cached result skips it
        logger.warning(caution)
    if output is not None:
        division = {"folds": len(parts), "split": split, "scatter_repeats": scatter_repeats}
        recorded = {"methods": names, **division, "seeds": seeds, **asdict(chosen)}
        _report(comparison, file, output, recorded)
    return comparison


def _report(
    comparison: "Comparison", file: Path | str, folder: Path | str, settings: dict[str, Any]
) -> None:
    from offenseval.report import plots
    from offenseval.report.diagnostics import prediction_plots
    from offenseval.report.folder import write_report

    made = comparison.tables()
    best = comparison.methods[int(made["scores"]["macro_f1"].argmax())]
    answers, chances = comparison.answers(best), comparison.probabilities(best)
    figures = prediction_plots(
        answers["label"], answers["predicted"], comparison.labels, probabilities=chances
    )
    write_report(
        folder,
        f"Methods compared on {Path(file).name}",
        tables={name: table for name, table in made.items() if len(table)},
        figures={"scores": plots.scores(made["scores"]), **figures},
        settings=settings,
        inputs=[file],
        mistakes=comparison.mistakes(best),
        notes=[
            *(f"{name.capitalize()}: {CAPTIONS[name]}" for name in made if len(made[name])),
            *comparison.notes,
            f"The mistakes, and the plots of predictions, are those of the best method, {best}.",
        ],
    )


@command(
    example="offenseval compare posts.csv --methods ws,ws+cng,augmented-ws+cng,svm --folds 10\n"
    "offenseval compare posts.csv --methods svm:words,svm:words+chars --split 0.6"
)
@click.argument("file", type=options.FILE)
@options.names(
    "--methods",
    f"Any of {', '.join(METHODS)}; svm, the recipe of train; or svm:GROUP+GROUP.",
    default=[",".join(DEFAULT_METHODS)],
)
@click.option("--folds", type=click.IntRange(2, 100), metavar="K", help=f"[default: {FOLDS}]")
@click.option(
    "--split",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="In place of folds, train on this share of the posts and test on the rest.",
)
@click.option(
    "--first", type=click.IntRange(min=1), metavar="N", help="Run the first N folds only."
)
@options.seeds
@click.option(
    "--scatter-repeats",
    is_flag=True,
    help="Let a repeated post be in both training and test parts, as the paper does.",
)
@options.vectors
@options.language
@click.option(
    "--longest-ngram",
    type=click.IntRange(1, 8),
    default=Settings.longest_ngram,
    help="Of the methods with +cng. The paper has 4 for tweets and 5 for Wikipedia.",
)
@click.option(
    "--show",
    "shown",
    type=click.Choice(list(CAPTIONS)),
    help="Print this table alone, whole.  [default: all in brief; scores in JSON and CSV]",
)
@click.option("--task", type=options.TASK, help="The task, in a file that has several.")
@options.text_column
@options.label_column
@options.report
@options.seed
@options.jobs
@options.form
def main(form: str, shown: str | None, **arguments: Any) -> None:
    """Compare the methods of Mishra et al. (2018) and LinearSVC recipes on a labelled FILE.

    Each method's result on each fold is cached as it ends, so the same command resumes. The
    corrections are those of the last method over the first.
    """
    comparison = run(**arguments)
    made = comparison.tables()
    captions = CAPTIONS | {"scores": "\n".join([CAPTIONS["scores"], *comparison.notes])}
    if shown or form != "table":
        name = shown or "scores"
        show(made[name], form, name.capitalize(), captions[name])
        return
    counts = made["corrections"]["change"].value_counts()
    titles = {name: name.capitalize() for name in made}
    titles["corrections"] = (
        f"{counts.get('corrected', 0):,} posts corrected and {counts.get('broken', 0):,} broken"
    )
    some = made["corrections"].groupby("change").head(SHOWN_POSTS)
    made["corrections"] = some.assign(text=some["text"].map(_shortened))
    for name, table in made.items():
        if len(table):
            show(table, form, titles[name], captions[name])


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= SHOWN_CHARACTERS else f"{line[: SHOWN_CHARACTERS - 1]}…"


if __name__ == "__main__":
    main()
