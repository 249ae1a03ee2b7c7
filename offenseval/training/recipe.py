"""The feature groups of a model, and which of two labels is the positive one."""

from collections.abc import Sequence
from typing import Any

from offenseval.data.labels import label_key, polarity
from offenseval_features.exceptions import InputError
from offenseval_features.group import FeatureGroup
from offenseval_features.groups import make_group


def make_groups(
    names: Sequence[str] | None, language: str, vectors: str | None
) -> dict[str, FeatureGroup]:
    """Return unfitted groups, set so that all which can fold do.

    The default is words and characters, with GloVe for English or with the `vectors` given.
    """
    if isinstance(names, str):
        raise InputError(f"Expected a list of feature groups, got one string. Pass [{names!r}].")
    if names is None:
        names = ["words", "chars"] + ["glove"] * bool(vectors or language == "en")
    groups = {name: make_group(name) for name in names}
    if not groups:
        raise InputError("Expected at least one feature group, such as words or chars.")
    for name, group in groups.items():
        if not isinstance(group, FeatureGroup):
            raise InputError(
                f"A model's groups must export what they learn, and {name} cannot. Make it a "
                "subclass of offenseval_features.group.FeatureGroup."
            )
    takers = [group for group in groups.values() if "vectors" in group.get_params()]
    if vectors and not takers:
        raise InputError("None of the groups uses vectors. Add glove to them, or give no vectors.")
    for group in groups.values():
        group.prepare_for_model(language)
    if vectors:
        takers[0].set_params(vectors=str(vectors))
    return groups


def positive_class(labels: list[Any], counts: Sequence[float], chosen: Any) -> int | None:
    """Return the place of the positive one of two labels: as chosen, by its name, or the rarer."""
    keys = [label_key(label) for label in labels]
    if chosen is not None:
        if len(labels) != 2 or label_key(chosen) not in keys:
            raise InputError(
                f"The positive label must be one of two, and {chosen!r} is not: the labels are "
                f"{', '.join(map(str, labels[:10]))}."
            )
        return keys.index(label_key(chosen))
    if len(labels) != 2:
        return None
    first, second = map(polarity, labels)
    return int(second > first if first != second else counts[1] <= counts[0])
