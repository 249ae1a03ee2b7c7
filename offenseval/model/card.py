"""What a model records about itself, as tables."""

from collections.abc import Callable, Sequence

import pandas as pd

from offenseval.model.head import Head
from offenseval.model.scoring import Model

_ADAPTATIONS = {
    "sample": "The posts were taken for a fair sample, so the model may now judge any post "
    "differently. If they were picked, give --corrections.",
    "corrections": "The posts were taken for corrections, so the model changed only on their rarer "
    "words. The scores are for further posts picked in the same way, not for posts in general.",
}
_AGAINST_THE_BASE = (
    "On these posts the base model has macro-F1 {base_macro_f1:.3f}. Of its {mistakes:,} mistakes, "
    "{learnt:,} are now right."
)


def by_head(
    table_of: Callable[[Head], pd.DataFrame], model: Model, heads: Sequence[str]
) -> pd.DataFrame:
    """Stack some heads' tables. If there are several, a last column names each row's."""
    tables = [table_of(model.find_head(name)).assign(head=name) for name in heads]
    stacked = pd.concat(tables, ignore_index=True)
    return stacked if len(heads) > 1 else stacked.drop(columns="head")


def recipe(head: Head, model: Model, name_heads: bool) -> pd.DataFrame:
    """Return a head's labels, settings and training files, as `setting` and `value`."""
    settings = {"labels": head.labels.tolist(), **head.card.get("recipe", {})}
    if head.positive is not None:
        settings["positive"] = head.labels.tolist()[head.positive]
        settings["decision threshold"] = head.threshold
    settings["known words"] = f"{len(model.tokeniser.lexicon):,}"
    extras = {"allowed": model.allow, "denied": head.deny, "heads": model.head_names * name_heads}
    settings |= {name: list(values) for name, values in extras.items() if values}
    rows = [(name, _spell(value)) for name, value in settings.items()]
    files = head.card.get("data", [])
    rows += [("data", f"{file['file']}, SHA-256 {file['sha256']}") for file in files]
    return pd.DataFrame(rows, columns=["setting", "value"])


def scores(head: Head) -> pd.DataFrame:
    """Return a head's cross-validated macro-F1 with its interval, then each class's figures."""
    found = head.card.get("scores", {})
    whole = {name: found.get(name) for name in ("macro_f1", "low", "high")}
    rows = [{"label": "all", "count": found.get("held_out", 0), **whole}]
    rows += [{**row, "label": str(row["label"])} for row in found.get("classes", [])]
    return pd.DataFrame(rows)


def strongest(head: Head, top: int) -> pd.DataFrame:
    """Return a head's features with the largest weights, for each class and group."""
    columns = ["label", "group", "feature", "weight"]
    features = pd.DataFrame(head.card.get("strongest", []), columns=columns)
    return features.groupby(["label", "group"], sort=False).head(top)


def describe(model: Model, heads: Sequence[str]) -> str:
    """Say how some heads were made, and what their scores are worth."""
    lines, tuned = [], False
    for head in map(model.find_head, heads):
        made, found = head.card["recipe"], head.card["scores"]
        prefix = f"{head.name}: " * (len(heads) > 1)
        parts = [
            f"{found['posts']:,} posts",
            _spell(made["groups"]),
            f"language {made['language']}",
        ]
        if "C" in made:
            parts.append(f"C = {made['C']:.3g}" + "; balanced classes" * made["balanced"])
        if head.positive is not None:
            parts.append(f"{head.labels[head.positive]} above probability {head.threshold:.2f}")
        if "tuned_on" in found:
            parts.append(f"settings chosen on {found['tuned_on']:,} of the posts")
        if 0 < found["held_out"] < found["posts"]:
            parts.append(f"scored on {found['held_out']:,} of them")
        lines.append(f"{prefix}{'; '.join(parts)}.")
        if "adaptation" in made:
            lines += [_ADAPTATIONS[made["adaptation"]], _AGAINST_THE_BASE.format(**found)]
        if not found["held_out"]:
            lines.append(f"{prefix}There is no score: some class has too few distinct posts.")
        tuned |= bool(found["held_out"]) and "C" in made
    if tuned:
        lines.append("The same folds chose those settings, so the scores are a little optimistic.")
    return "\n".join(lines)


def _spell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:.3g}" if isinstance(value, float) else str(value)
