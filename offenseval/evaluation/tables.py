"""An evaluation's tables as people read them, in the terminal or in a report."""

import shlex
from typing import NamedTuple

import pandas as pd

from offenseval.evaluation.scores import Evaluation
from offenseval.model.head import MAIN


class Captioned(NamedTuple):
    """Rows, with what to say above and below them."""

    rows: pd.DataFrame
    title: str
    caption: str = ""


def tables(evaluation: Evaluation) -> dict[str, Captioned]:
    """Return each table that has rows, by name."""
    base = next(iter(evaluation.files), "")
    choices = _columns(evaluation.scores, "threshold", "too_few")
    found = {
        "scores": Captioned(evaluation.summary, evaluation.title),
        "comparison": Captioned(
            _columns(evaluation.scores, "difference", "broken", "slice"),
            f"Macro-F1 less that of {base}",
            "An interval that holds 0 means that these posts cannot tell the two apart.",
        ),
        "classes": Captioned(evaluation.classes, "By class"),
        "confusion": Captioned(
            evaluation.confusion, "Posts by gold label (rows) and predicted label (columns)"
        ),
        "differences": Captioned(
            evaluation.differences, f"Posts labelled otherwise than in {base}"
        ),
        "thresholds": Captioned(
            evaluation.thresholds,
            "At each threshold",
            "Precision and recall are the positive label's, and flagged is its share of all posts.",
        ),
        "choice": Captioned(
            _choice(choices),
            "The chosen threshold, and what it gives",
            _advice(evaluation, choices),
        ),
    }
    if evaluation.files and all(made.slices is None for made in evaluation.files.values()):
        for name in ("scores", "comparison"):
            found[name] = found[name]._replace(rows=found[name].rows.drop(columns="slice"))
    return {
        name: table._replace(rows=_names_first(table.rows))
        for name, table in found.items()
        if len(table.rows)
    }


def _columns(scores: pd.DataFrame, first: str, last: str, *more: str) -> pd.DataFrame:
    """Return a run of columns, for the rows that have them."""
    if first not in scores:
        return pd.DataFrame()
    run = scores.columns[scores.columns.slice_indexer(first, last)]
    return scores.dropna(subset=first).filter([*more, *run, "file", "head"])


def _choice(choices: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for choice in choices.to_dict("records"):
        for figure in ("threshold", "precision", "recall", "flagged"):
            # A rounded threshold would flag other posts.
            value = str(choice[figure]) if figure == "threshold" else f"{choice[figure]:.3f}"
            bounds = {end: choice.get(f"{figure}_{end}") for end in ("low", "high")}
            head = {"head": choice["head"]} if "head" in choice else {}
            rows.append({"figure": figure, "value": value, **bounds, **head})
    return pd.DataFrame(rows)


def _advice(evaluation: Evaluation, choices: pd.DataFrame) -> str:
    lines = []
    for made, row in zip(evaluation.each_head.values(), choices.to_dict("records"), strict=False):
        head = made.model.heads[0].name if made.model else MAIN
        options = (
            f"--head {shlex.quote(head)} " * (head != MAIN) + f"--threshold {row['threshold']}"
        )
        doubt = " The labels are too few to trust it." * row["too_few"]
        lines.append(f"Give `predict` {options}, with the same model and word lists.{doubt}")
    return "\n".join(lines)


def _names_first(rows: pd.DataFrame) -> pd.DataFrame:
    names = [name for name in ("head", "file") if name in rows]
    return rows[[*names, *rows.columns.drop(names)]]
