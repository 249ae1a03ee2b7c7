"""The table of feature groups."""

from __future__ import annotations

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    from offenseval_features.group import FeatureGroup

_VECTORS = "offenseval_features.groups.document_vectors:DocumentVectors"
# Each class is named, not imported, so that a group's libraries load only when it is used.
GROUPS: dict[str, tuple[str, dict[str, Any]]] = {
    "glove": (_VECTORS, {"vectors": "glove"}),
    "word2vec": (_VECTORS, {"vectors": "word2vec"}),
    "lexical": ("offenseval_features.groups.lexical:Lexical", {}),
    "paper-lexical": ("offenseval_features.groups.paper_lexical:PaperLexical", {}),
    "pos": ("offenseval_features.groups.parsed:PartsOfSpeech", {}),
    "dependency": ("offenseval_features.groups.parsed:Dependencies", {}),
    "entities": ("offenseval_features.groups.entities:Entities", {}),
    "entity-flags": ("offenseval_features.groups.entities:Entities", {"tfidf": False}),
    "entity-tfidf": ("offenseval_features.groups.entities:Entities", {"flags": False}),
    "chars": ("offenseval_features.groups.chars:CharNgrams", {}),
    "words": ("offenseval_features.groups.words:WordNgrams", {}),
    "typed": ("offenseval_features.groups.typed:TypedNgrams", {}),
    "emoji": ("offenseval_features.groups.emoji:EmojiWords", {}),
    "composer": ("offenseval_features.composer.group:ComposedVectors", {}),
}
ENTRY_POINTS = "offenseval.groups"


def known_groups() -> dict[str, tuple[str, dict[str, Any]]]:
    """Return the project's groups, and those that installed packages add by entry point."""
    return {point.name: (point.value, {}) for point in entry_points(group=ENTRY_POINTS)} | GROUPS


def make_group(name: str, **parameters: Any) -> FeatureGroup:
    """Return the unfitted group of that name, or of a class given as `module:Class`."""
    if ":" in name:
        try:
            outside: type[FeatureGroup] = resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"The feature group {name} cannot be imported ({error}). "
                "Install its module, or add its folder to PYTHONPATH."
            ) from error
        return outside(**parameters)
    table = GROUPS if name in GROUPS else known_groups()
    if name not in table:
        raise InputError(f"There is no feature group {name!r}. Choose from: {', '.join(table)}.")
    target, defaults = table[name]
    group: FeatureGroup = resolve_name(target)(**{**defaults, **parameters})
    return group
