"""Say when a study scores posts that the `context` group may have learnt from."""

import logging
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from offenseval.data import official
from offenseval.data.gold import source_of
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.training.context_group import CAUTION, ContextStates

logger = logging.getLogger(__name__)

# The shipped model's recipe removes these posts, and their near twins, from all that it learns.
_HELD_OUT = {
    dataset.posts.lower()
    for kind in (official.DEVELOPMENT, official.OLID_TEST, official.TEST_2020)
    for dataset in kind.values()
}


def caution_about(groups: Iterable[object], scored: Iterable[pd.DataFrame]) -> list[str]:
    """Log and return the caution, unless no group needs it or all scored posts are held out."""
    if not any(isinstance(group, ContextStates) for group in groups) or all(map(_unseen, scored)):
        return []
    logger.warning(CAUTION)
    return [CAUTION]


def _unseen(posts: pd.DataFrame) -> bool:
    path = Path(source_of(posts))
    return path.parent == SAMPLE_FOLDER or path.name.lower().removesuffix(".gz") in _HELD_OUT
