"""Posts as Python callers pass them."""

from collections.abc import Iterable, Mapping
from typing import Any

from offenseval_features.exceptions import InputError

MAX_POST_LENGTH = 1_000_000  # characters; spaCy's own limit


def listed(posts: Iterable[Any]) -> list[Any]:
    """Return a list, array, Series, Arrow array or generator of posts as a list."""
    if type(posts) is list:
        return posts
    if isinstance(posts, str | bytes):
        raise InputError("Expected several posts, got one string. Put it in a list: [text].")
    if isinstance(posts, Mapping) or getattr(posts, "ndim", 1) != 1:
        raise InputError(
            f"Expected one column of posts, got a {type(posts).__name__} with several dimensions "
            "or keys. Pass the text column alone."
        )
    if hasattr(posts, "column_names"):
        raise InputError("Expected one column of posts, got a table. Pass the text column alone.")
    if hasattr(posts, "to_pylist"):  # Arrow's arrays, chunked or not
        return list(posts.to_pylist())
    return list(posts.tolist() if hasattr(posts, "tolist") else posts)


def as_texts(posts: Iterable[Any]) -> list[str]:
    """Return posts as a list of strings. Missing values are blank."""
    texts = listed(posts)
    if set(map(type, texts)) - {str}:
        texts = [_as_text(post) for post in texts]
    if texts and (longest := max(map(len, texts))) > MAX_POST_LENGTH:
        raise InputError(
            f"A post has {longest:,} characters, and the limit is {MAX_POST_LENGTH:,}. Split it."
        )
    return texts


def _as_text(post: Any) -> str:
    if isinstance(post, str):
        return str(post)
    if post is None or type(post).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(post, int | float) or getattr(post, "dtype", None) in ("float32", "int64"):
        return str(post) if post == post else ""
    raise InputError(f"Expected each post to be a string, got a {type(post).__name__}.")
