"""Work out the language of a study's posts, and keep English parts away from other languages."""

import logging
from collections.abc import Iterable
from typing import Any

from offenseval.model.identifier import mostly_foreign
from offenseval_features.exceptions import InputError
from offenseval_features.parsing.pretrained import VECTORS
from offenseval_features.text.characters import language_code
from offenseval_features.text.text_column import TextColumn

logger = logging.getLogger(__name__)

ENGLISH, UNDETERMINED = "en", "und"
FEWEST_POSTS = 20  # a handful of short English posts can look foreign


def language_of(texts: Iterable[Any], stated: str | None = None) -> str:
    """Return the code of the `stated` language, or else `en` or `und` as the posts look."""
    if stated is not None:
        return language_code(stated)
    if not mostly_foreign(TextColumn(texts)):
        return ENGLISH
    logger.info("The posts do not look like English. --language adds the rules of their language.")
    return UNDETERMINED


def require_english(texts: Iterable[Any], name: object, reason: str, stated: str | None) -> None:
    """Refuse the posts called `name` if they are not English, as they must be for `reason`."""
    posts = TextColumn(texts)
    if stated is None:
        foreign = len(posts) >= FEWEST_POSTS and mostly_foreign(posts)
    else:
        foreign = language_code(stated) != ENGLISH
    if foreign:
        raise InputError(
            f"The posts of {name} are not English, and {reason}. Train on posts in their "
            "language. If they are English, give --language en."
        )


def require_suited_vectors(user: str, vectors: object, language: str, option: str) -> None:
    """Refuse a named set of vectors, which is English, for posts in another language.

    `user` is the group or method that would use them, and `option` the one that gives others.
    """
    if language != ENGLISH and vectors in VECTORS:
        raise InputError(
            f"{user} uses English vectors, and the posts are not English. Give {option} a file of "
            "vectors for their language. If they are English, give --language en."
        )
