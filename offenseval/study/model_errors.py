"""A stored model's surest mistakes, which are often wrong labels."""

from pathlib import Path

import pandas as pd

from offenseval.data import official
from offenseval.data.tasks import task_of
from offenseval.evaluation.predictions import Request, gather
from offenseval.languages import ENGLISH
from offenseval.model.english import load
from offenseval.report.folder import write_report
from offenseval.report.mistakes import find_mistakes
from offenseval.study.options import StudyOptions
from offenseval_features.exceptions import InputError

WORDS_SHOWN = 3


def find_model_errors(options: StudyOptions, task: str | None, model: Path | str) -> pd.DataFrame:
    """Return the model's mistakes on `dev`, or else on the paper's development set."""
    file = options.dev
    if file is None:
        loaded = load(model, task)
        scheme = task_of(loaded.classes_)
        if scheme and scheme.name in official.DEVELOPMENT and loaded.language == ENGLISH:
            file = official.find(official.DEVELOPMENT[scheme.name].posts, options.data)
    if file is None:
        raise InputError("There are no labelled posts to find mistakes in. Give some with --dev.")
    text, label = options.text_column, options.label_column
    found = gather(Request(file, options.gold, model, task, text_column=text, label_column=label))
    options.require_model_language(found.model, found.posts, file)
    explain = found.model.explain if found.model else None
    mistakes = find_mistakes(
        found.posts, found.labels, confidence=found.confidence, explain=explain
    ).reset_index(drop=True)
    words = [_strongest(*row) for row in zip(mistakes["text"], mistakes["shares"], strict=True)]
    table = mistakes.drop(columns="shares")
    table.insert(4, "words", pd.Series(words, dtype=str))
    table = table.rename(columns={"confidence": "probability"})
    table.attrs = {
        "title": f"{found.title}: its surest mistakes",
        "notes": [
            f"{len(table):,} of the {len(found.posts):,} posts are mistakes.",
            "The probability and each word's share are those of the predicted label.",
        ],
    }
    if options.output is not None:
        write_report(
            options.output,
            table.attrs["title"],
            tables={"errors": table},
            settings={"model": model, "task": task, **options.record()},
            inputs=[file, options.gold, model if Path(model).is_file() else None],
            mistakes=mistakes,
            notes=table.attrs["notes"],
        )
    return table


def _strongest(text: str, spans: tuple[tuple[int, int, float], ...]) -> str:
    strongest = sorted(spans, key=lambda span: -span[2])[:WORDS_SHOWN]
    return ", ".join(
        f"{text[start:end]} {share:+.2f}" for start, end, share in strongest if share > 0
    )
