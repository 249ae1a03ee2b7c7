"""The server's only calls into the models."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import offenseval
from offenseval.model.bulk import adjust
from offenseval.model.routing import Router
from offenseval.model.scoring import Model
from offenseval_features.forks import cached_property

Row = dict[str, Any]  # what `analyze` gives for one post

_NOT_ATTRIBUTES = ("label", "probability", "type", "target", "language")
_EXAMPLES = ["Have a nice day.", "You absolute m0r0n!"]


@dataclass(frozen=True, eq=False)
class Scoring:
    """The models as the server uses them.

    Parameters
    ----------
    router : by default, over the shipped models as they come.
    """

    router: Router = field(default_factory=Router.of)

    @classmethod
    def load(
        cls,
        model: Path | str | None,
        language: str | None,
        threshold: float | None,
        allow: Sequence[Path | str],
        deny: Sequence[Path | str],
    ) -> Self:
        """Read the files that the command's options name."""
        scoring = cls(adjust(Router.of(model, language), threshold, allow, deny))
        scoring.analyze(_EXAMPLES)  # a model that cannot score here fails before any worker starts
        return scoring

    @property
    def model(self) -> Model:
        """The model whose labels, heads and threshold the server describes."""
        return self.router.model_for(self.languages[0])

    @cached_property
    def attributes(self) -> list[str]:
        """The names of the probabilities in a row, besides the main one."""
        [row] = self.analyze(_EXAMPLES[:1])
        further = (name for name in row if name not in _NOT_ATTRIBUTES)
        heads = self.model.head_names
        return [n for n in further if n in heads and self.model.find_head(n).positive is not None]

    @cached_property
    def languages(self) -> list[str]:
        """The codes of the languages that can be scored."""
        return list(self.router.languages) or [self.router.model.language]

    def supports(self, language: str) -> bool:
        """Say whether posts in a language can be scored. A model that names none takes any."""
        return language in self.languages or self.model.language == "und"

    def at(self, threshold: float | None) -> "Scoring":
        """Return the same models with a request's own threshold, if it has one."""
        return self if threshold is None else _at(self, threshold)

    def speaking(self, language: str) -> "Scoring":
        """Return what reads every post as written in this supported language."""
        return _speaking(self, language) if len(self.languages) > 1 else self

    def analyze(self, texts: list[str]) -> list[Row]:
        """Return each post's label, probability, type, target, language and attributes."""
        return offenseval.analyze(texts, self.router)

    def mask(self, texts: list[str]) -> list[str]:
        """Return each post with its offending words starred."""
        return offenseval.mask(texts, self.router)

    def explain(self, text: str, attribute: str | None) -> dict[str, Any]:
        """Return the words' shares of a post's main score, or of an attribute's."""
        return self.router.explain(text, attribute).to_dict()

    def warm_up(self) -> None:
        """Compile and index now whatever a first request would wait for."""
        offenseval.warm_up(self.router)


@lru_cache(16)
def _at(scoring: Scoring, threshold: float) -> Scoring:
    return Scoring(scoring.router.adjusted(threshold))


@lru_cache(64)
def _speaking(scoring: Scoring, language: str) -> Scoring:
    return Scoring(scoring.router.speaking(language))
