"""The server's only calls into the models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import offenseval
from offenseval.model.bulk import adjust
from offenseval.model.scoring import Model

Row = dict[str, Any]  # what `analyze` gives for one post

_NOT_ATTRIBUTES = ("label", "probability", "type", "target", "language")
_EXAMPLES = ["Have a nice day.", "You absolute m0r0n!"]


@dataclass(frozen=True, eq=False)
class Scoring:
    """A model as the server uses it.

    Parameters
    ----------
    chosen : the model, or None for the shipped ones as they come.
    """

    chosen: Model | None = None

    @classmethod
    def load(
        cls,
        model: Path | str | None,
        threshold: float | None,
        allow: Sequence[Path | str],
        deny: Sequence[Path | str],
    ) -> Self:
        """Read the files that the command's options name."""
        if model is None and threshold is None and not allow and not deny:
            return cls()
        scoring = cls(adjust(offenseval.load(model), threshold, allow, deny))
        scoring.analyze(_EXAMPLES)  # a model that cannot score here fails before any worker starts
        return scoring

    @property
    def model(self) -> Model:
        """The model whose labels, heads and threshold the server describes."""
        return self.chosen or offenseval.load()

    @cached_property
    def attributes(self) -> list[str]:
        """The names of the probabilities in a row, besides the main one."""
        [row] = self.analyze(_EXAMPLES[:1])
        further = (name for name in row if name not in _NOT_ATTRIBUTES)
        return [name for name in further if self.model.find_head(name).positive is not None]

    @cached_property
    def languages(self) -> list[str]:
        """The codes of the languages that can be scored."""
        return [self.model.language]

    def supports(self, language: str) -> bool:
        """Say whether posts in a language can be scored. A model that names none takes any."""
        return language in self.languages or self.model.language == "und"

    def at(self, threshold: float | None) -> "Scoring":
        """Return the same model with a request's own threshold, if it has one."""
        return self if threshold is None else _at(self, threshold)

    def speaking(self, language: str) -> "Scoring":
        """Return what reads every post as written in this supported language."""
        return self  # one model reads them all

    def analyze(self, texts: list[str]) -> list[Row]:
        """Return each post's label, probability, type, target, language and attributes."""
        return offenseval.analyze(texts, self.chosen)

    def mask(self, texts: list[str]) -> list[str]:
        """Return each post with its offending words starred."""
        return offenseval.mask(texts, self.chosen)

    def explain(self, text: str, attribute: str | None) -> dict[str, Any]:
        """Return the words' shares of a post's main score, or of an attribute's."""
        return self.model.explain(text, head=attribute).to_dict()

    def warm_up(self) -> None:
        """Compile and index now whatever a first request would wait for."""
        self.analyze(_EXAMPLES * 2_000)  # too much text to interpret
        for texts in (_EXAMPLES[1:], _EXAMPLES):
            self.analyze(texts)
            self.explain(texts[-1], None)
            if self.model.positive is not None:
                self.mask(texts)


@lru_cache(16)
def _at(scoring: Scoring, threshold: float) -> Scoring:
    return Scoring(scoring.model.adjusted(threshold))
