"""The scores of some posts, gathered from the models that read them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from offenseval.model.english import NO_MODEL
from offenseval.model.explanation import Explanation
from offenseval.model.head import MAIN, Head, probabilities, sigmoid
from offenseval.model.masking import masked
from offenseval.model.scorer import Floats, Indices
from offenseval.model.scoring import Model
from offenseval_features.forks import cached_property
from offenseval_features.text.posts import as_texts


class Part(NamedTuple):
    """What one model made of the posts at some ascending rows, or of their English words."""

    model: Model
    language: str
    rows: Indices
    texts: list[str]
    logits: dict[str, Floats]
    margins: Floats  # how far each post lies above the model's threshold

    @classmethod
    def of(
        cls, model: Model, language: str, rows: list[int], texts: list[str], heads: Sequence[str]
    ) -> Self:
        """Score the texts."""
        logits = model.logits(texts, heads)
        margins = logits[MAIN][:, 0] - model.heads[0].offsets[0]
        return cls(model, language, np.array(rows), texts, logits, margins)


@dataclass
class Routed:
    """Posts with their scores.

    Parameters
    ----------
    model, language : whose heads these are, and the language of each post that is in no part.
    texts : the posts.
    heads, matrix : the heads that were scored, and posts × the model's columns. A head has NaN
        where no model that read the post has it.
    chosen : the place of each post's label in the main head.
    parts : by language, the posts that are not all English.
    excerpts : the English words of such posts, as one part, if there are any.
    """

    model: Model
    texts: list[Any]
    language: str
    heads: Sequence[Head]
    matrix: Floats
    chosen: Indices
    parts: list[Part]
    excerpts: list[Part]

    @cached_property
    def logits(self) -> dict[str, Floats]:
        """Each head's columns of `matrix`."""
        return {head.name: self.matrix[:, head.columns] for head in self.heads}

    def give(self, part: Part) -> None:
        """Replace the scores of some posts by those of their own language's model."""
        for name, logits in self.logits.items():
            logits[part.rows] = part.logits.get(name, np.nan)
        self.chosen[part.rows] = part.margins > 0  # OFF is second in every shipped model
        self.parts.append(part)

    def add(self, english: Part) -> None:
        """Score a post by its English words where they lie further above their threshold."""
        margins = np.empty(len(self.texts))
        for part in self.parts:
            margins[part.rows] = part.margins
        wins, flagged = english.margins > margins[english.rows], english.margins > 0
        main = self.logits[MAIN]
        main[english.rows[wins]] = english.logits[MAIN][wins]
        rows = english.rows[flagged]
        self.chosen[rows] = 1
        for head in self.heads[1:]:
            logits = english.logits[head.name][flagged]
            capped = np.minimum(logits, main[rows]) if head.attribute else logits
            self.logits[head.name][rows] = capped
        self.excerpts.append(english)

    def languages(self) -> NDArray[np.object_]:
        """Return the code of each post's language, or `NO_MODEL`."""
        codes = np.empty(len(self.texts), object)
        codes.fill(self.language)
        for part in self.parts:
            codes[part.rows] = part.language
        return codes

    @property
    def without_model(self) -> int:
        """How many posts are in a language that has no model."""
        return sum(len(part.rows) for part in self.parts if part.language == NO_MODEL)

    def decide(self, head: Head) -> Indices:
        """Return the place of each post's label, or `NOT_APPLICABLE`."""
        main = head is self.model.heads[0]
        return self.chosen if main else head.decide(self.matrix[:, head.columns])

    def labels(self, head: Head) -> list[Any]:
        """Return each post's label, or None."""
        if len(self.texts) == 1 and math.isnan(self.matrix.item(head.start)):  # as for most posts
            return [None]
        labels: list[Any] = head.named(self.decide(head)).tolist()
        return labels

    def chances(self, head: Head) -> NDArray[Any]:
        """Return one probability for each post, as `Head.judge` does, or None if it has none."""
        return np.asarray(self.chances_of([head])[0])

    def chances_of(self, heads: Sequence[Head]) -> NDArray[Any]:
        """Return the `chances` of several heads, as heads × posts."""
        chances: NDArray[Any] = sigmoid(self.matrix.take([head.start for head in heads], 1)).T
        for place, head in enumerate(heads):
            if head.positive is None:
                chances[place] = head.judge(self.logits[head.name])[1]
        if self.parts and heads[-1] is not self.model.heads[0]:
            blank, chances = np.isnan(chances), chances.astype(object)
            chances[blank] = None
        return chances

    def probabilities(self, head: Head) -> Floats:
        """Return posts × the head's labels."""
        return probabilities(self.logits[head.name], head.positive)

    def masked(self) -> list[str]:
        """Return the posts, with the words starred for which any model flagged them."""
        flagged = self.chosen == self.model.positive
        for part in self.parts:
            flagged[part.rows] = False
        results = masked(self.model, as_texts(self.texts), flagged)
        for part in self.parts + self.excerpts:
            starred = masked(part.model, part.texts, part.margins > 0)
            for row, read, text in zip(part.rows.tolist(), part.texts, starred, strict=True):
                if text != read:
                    pairs = zip(results[row], text, strict=True)
                    results[row] = "".join(new if new == "*" else old for old, new in pairs)
        return results

    def explain(self, row: int, head: str | None = None) -> Explanation:
        """Return the words' shares of a post's score, from the model that gave the score."""
        places = ((part, part.rows.searchsorted(row)) for part in self.parts + self.excerpts)
        own = [(part, place) for part, place in places if row in part.rows[place : place + 1]]
        if not own:
            return self.model.explain(self.texts[row], head)
        part, place = max(own, key=lambda pair: pair[0].margins[pair[1]])
        if head not in (None, MAIN):  # the English words give the other heads, if they are flagged
            part, place = own[-1] if own[-1][0].margins[own[-1][1]] > 0 else own[0]
        return part.model.explain(part.texts[place], head)
