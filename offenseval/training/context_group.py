"""The `context` group: a post's vector from the shipped model's context network."""

import json
import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from offenseval.model import english, stored
from offenseval.model.context import Context
from offenseval.model.dense import LARGEST
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError
from offenseval_features.group import Arrays, FeatureGroup, Matrix
from offenseval_features.text.tokeniser import batches

logger = logging.getLogger(__name__)

CAUTION = (
    "The group context has learnt from OLID's training file, SOLID, Jigsaw, Wikipedia talk pages, "
    "HateXplain and the other sets in the model card. On any of their posts, its score is too high."
)


class ContextStates(FeatureGroup):
    """The network's last hidden layer, for English posts: each unit's highest in any passage.

    A model that uses the group stores its own copy of the network, so that a later release of the
    shipped one leaves its scores as they are.

    Parameters
    ----------
    scale : whether the columns' variances add up to 1.
    warn : whether `fit` logs which posts the network has learnt from.
    """

    def __init__(self, scale: bool = True, warn: bool = True) -> None:
        self.scale = scale
        self.warn = warn

    def prepare_for_model(self, language: str) -> None:
        """Refuse any language but English."""
        if language != "en":
            raise InputError(
                "The group context reads English, and the posts are not English. Leave it out. "
                "If they are English, give --language en."
            )

    def _fit(self, texts: list[str]) -> None:
        if self.warn:
            logger.warning(CAUTION)
        self._adopt(english.load())

    def _adopt(self, model: Model) -> None:
        self.model_ = model
        [context] = (scorer for scorer in model.scorers if isinstance(scorer, Context))
        self._hidden = context.giving_hidden_layer()

    def _transform(self, texts: list[str]) -> Matrix:
        table, blocks = self.model_.fast.passes((self.model_.heads[0].name,)), []
        for part in batches(texts):
            blocks.append(self._hidden.read(table.read(part), np.arange(len(part))).outputs)
        return np.vstack(blocks, dtype=np.float32) / LARGEST  # from 16-bit integers

    def _columns(self) -> Iterable[str]:
        return (f"unit {number}" for number in range(self._hidden.width))

    def _export(self) -> Arrays:
        model = self.model_
        heads = tuple(replace(head, card={}) for head in model.heads)
        return stored.as_arrays(stored.Contents(model.tokeniser, model.scorers, heads, ()))

    def _restore(self, arrays: Arrays) -> None:
        self._adopt(Model(*stored.assemble(json.loads(str(arrays["header"])), dict(arrays))))
