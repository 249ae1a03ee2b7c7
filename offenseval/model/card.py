"""What a model records about itself, as tables."""

import pandas as pd

from offenseval.model.scoring import Model


def recipe(model: Model) -> pd.DataFrame:
    """Return the model's labels, settings and training files, as `setting` and `value`."""
    settings = {"labels": model.classes_.tolist(), **model.card["recipe"]}
    if model.positive is not None:
        settings["positive"] = model.classes_.tolist()[model.positive]
        settings["decision threshold"] = model.threshold
    settings["known words"] = f"{len(model.tokeniser.lexicon):,}"
    rows = [(name, _spell(value)) for name, value in settings.items()]
    rows += [("data", f"{file['file']}, SHA-256 {file['sha256']}") for file in model.card["data"]]
    return pd.DataFrame(rows, columns=["setting", "value"])


def scores(model: Model) -> pd.DataFrame:
    """Return cross-validated macro-F1 with its interval, then each class's figures."""
    found = model.card["scores"]
    whole = {name: found.get(name) for name in ("macro_f1", "low", "high")}
    rows = [{"label": "all", "count": found["held_out"], **whole}]
    rows += [{**row, "label": str(row["label"])} for row in found.get("classes", [])]
    return pd.DataFrame(rows)


def strongest(model: Model, top: int = 10) -> pd.DataFrame:
    """Return the features with the largest weights, for each class and group."""
    features = pd.DataFrame(
        model.card["strongest"], columns=["label", "group", "feature", "weight"]
    )
    return features.groupby(["label", "group"], sort=False).head(top).reset_index(drop=True)


def describe(model: Model) -> str:
    """Say in a sentence or two how the model was made and what its scores are worth."""
    made, found = model.card["recipe"], model.card["scores"]
    text = f"{found['posts']:,} posts; {', '.join(made['groups'])}; language {made['language']}; "
    text += f"C = {made['C']:.3g}" + "; balanced classes" * made["balanced"]
    if model.positive is not None:
        text += f"; {model.classes_[model.positive]} above probability {model.threshold:.2f}"
    if "tuned_on" in found:
        text += f"; settings chosen on {found['tuned_on']:,} of the posts"
    if not found["held_out"]:
        return f"{text}.\nThere were too few posts of some class to hold any out."
    return f"{text}.\nThe same folds chose those settings, so the scores are a little optimistic."


def _spell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:.3g}" if isinstance(value, float) else str(value)
