"""A stored model's surest mistakes, which are often wrong labels."""

from pathlib import Path
from typing import Any

import pandas as pd

import offenseval
from offenseval.data import official
from offenseval.data.gold import require_labels
from offenseval.data.labels import label_key
from offenseval.data.posts import read_posts
from offenseval.data.tasks import task_of
from offenseval.study.setting import Setting
from offenseval_features.exceptions import InputError

SHIPPED = "english"
WORDS_SHOWN = 3


def find_model_errors(setting: Setting, task: str | None, source: Path | str) -> pd.DataFrame:
    """Return the model's mistakes on `dev`, or else on the paper's development set."""
    from offenseval.report.mistakes import find_mistakes

    model = offenseval.load(task=task or "A") if source == SHIPPED else offenseval.load(source)
    scheme = task_of(model.classes_)
    task = task or (scheme.name if scheme else None)
    if setting.dev is not None:
        name = str(setting.dev)
        columns: dict[str, Any] = {c: getattr(setting, c) for c in ("text_column", "label_column")}
        posts = read_posts(setting.dev, task=task, labels="required", **columns)
        require_labels(posts)
    elif task in official.DEVELOPMENT and (
        found := setting.labelled(official.DEVELOPMENT[task], task)
    ):
        name, posts = found.name, found.posts
    else:
        raise InputError("There are no labelled posts to find mistakes in. Give some with --dev.")

    spellings = {label_key(str(label)): label for label in model.classes_}
    gold = posts["label"].map(lambda label: spellings.get(label_key(label)))
    if gold.isna().any():
        line = gold.isna().idxmax()
        raise InputError(
            f"{name}, line {line}: the model has no label {posts['label'][line][:40]!r}, only "
            f"{', '.join(map(str, model.classes_))}. Give posts of the model's task."
        )
    predicted = model.predict(posts["text"])
    chances = model.predict_proba(posts["text"])
    chance = chances[range(len(posts)), pd.Index(model.classes_).get_indexer(predicted)]
    table = find_mistakes(
        posts.assign(label=gold), predicted, confidence=chance, explain=model.explain
    )
    words = [_strongest(*row) for row in zip(table["text"], table.pop("shares"), strict=True)]
    table.insert(4, "words", pd.Series(words, dtype=str))
    table = table.rename(columns={"confidence": "probability"})
    table.attrs = {
        "title": f"The surest mistakes of {source}",
        "notes": [
            f"{len(table):,} of the {len(posts):,} posts of {name} are mistakes.",
            "The probability and each word's share are those of the predicted label.",
        ],
    }
    return table


def _strongest(text: str, spans: tuple[tuple[int, int, float], ...]) -> str:
    strongest = sorted(spans, key=lambda span: -span[2])[:WORDS_SHOWN]
    return ", ".join(
        f"{text[start:end]} {share:+.2f}" for start, end, share in strongest if share > 0
    )
