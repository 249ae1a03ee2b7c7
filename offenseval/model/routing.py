"""Send each post to the shipped model of its language, and its English parts to the English one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from offenseval.model.english import ENGLISH, LANGUAGES, NO_MODEL, load, shipped_language
from offenseval.model.explanation import Explanation
from offenseval.model.head import MAIN
from offenseval.model.identifier import Doubtful, Foreign, doubtful, identify
from offenseval.model.passes import Passes
from offenseval.model.routed import Part, Routed
from offenseval.model.runs import read_all, run_passes
from offenseval.model.scorer import Floats
from offenseval.model.scoring import Model
from offenseval_features.exceptions import InputError
from offenseval_features.text.posts import as_texts, listed

MOST_WAITING = 50_000  # characters of doubtful posts


@dataclass(frozen=True, eq=False)
class Router:
    """The model for each post. `Router.of` makes one, and `classify` takes it as its `model`.

    Parameters
    ----------
    model : the one whose heads the results have. With shipped models, it is the English one.
    languages : the shipped models in use: all, the one that reads every post, or none if `model`
        reads them all.
    threshold, allow, deny : what each shipped model is adjusted by, once it is needed.
    with_lists : the shipped models with those lists added, kept because adding them is slow.
    """

    model: Model
    languages: tuple[str, ...] = ()
    threshold: float | None = None
    allow: tuple[str, ...] = field(default=(), repr=False)
    deny: tuple[str, ...] = field(default=(), repr=False)
    with_lists: dict[str, Model] = field(default_factory=dict, repr=False)
    _models: dict[str, Model] = field(default_factory=dict, repr=False, init=False)

    @classmethod
    def of(
        cls,
        model: "Router | Model | str | Path | None" = None,
        language: str | None = None,
        task: str | None = None,
        head: str | None = None,
        fast: bool = False,
    ) -> "Router":
        """Return the router over the shipped models, or one that gives every post to `model`.

        Parameters
        ----------
        model : a model or its path. It is never routed.
        language : the code of the one shipped model to use.
        task, head, fast : as in `load`. Only English has heads besides that of task A.
        """
        if isinstance(model, Router | Model):
            if language or task or head or fast:
                raise InputError("A model that is already loaded takes no language, task or head.")
            return model if isinstance(model, Router) else cls(model)
        if model is None and task in (None, "A", "a") and head in (None, MAIN):
            return _shipped(None if language is None else shipped_language(language), fast)
        return cls(load(model, task, head, fast, language))

    def adjusted(
        self, threshold: float | None = None, allow: Iterable[str] = (), deny: Iterable[str] = ()
    ) -> Self:
        """Return this router with a threshold or more listed words for every language.

        The parameters are those of `Model.adjusted`.
        """
        allow, deny = as_texts(allow), as_texts(deny)
        if threshold is None and not allow and not deny:
            return self
        return replace(
            self,
            model=self.model.adjusted(threshold, allow, deny),
            threshold=self.threshold if threshold is None else threshold,
            allow=(*self.allow, *allow),
            deny=(*self.deny, *deny),
            with_lists={} if allow or deny else self.with_lists,
        )

    def speaking(self, language: str) -> Self:
        """Return the router that gives every post to the shipped model of this language."""
        return replace(self, languages=(shipped_language(language),)) if self.languages else self

    def model_for(self, language: str) -> Model:
        """Return the model of a language. That of `NO_MODEL` flags only denied words."""
        if language == ENGLISH or not self.languages:
            return self.model
        if language == NO_MODEL and language not in self._models:
            head = replace(self.model.heads[0], bias=self.model.logits([""], [MAIN])[MAIN][0])
            self._models[language] = replace(self.model, scorers=(), heads=(head,))
        if language not in self._models:
            if language not in self.with_lists:
                self.with_lists[language] = load(language).adjusted(None, self.allow, self.deny)
            self._models[language] = self.with_lists[language].adjusted(self.threshold)
        return self._models[language]

    def score(self, texts: Iterable[Any], heads: Sequence[str] = ()) -> Routed:
        """Score posts for the main head and these others. A head that a model lacks gets NaN."""
        main, posts = self.model.heads[0], listed(texts)
        passes = self.model.passes((main.name, *heads))
        language = self.languages[0] if self.languages else self.model.language
        foreign: dict[int, Foreign] = {}
        if len(self.languages) > 1:
            logits, foreign = _read(passes, posts)
        elif language == ENGLISH or not self.languages:
            logits = run_passes(passes, posts)
        else:
            logits = np.zeros((len(posts), max(head.columns.stop for head in passes.wanted)))
            foreign = dict.fromkeys(range(len(posts)), Foreign(language, None))
        chosen = main.choose(logits[:, main.columns])
        routed = Routed(self.model, posts, language, passes.wanted, logits, chosen, [], [])
        if foreign:
            self._score_foreign(routed, foreign)
        return routed

    def explain(self, text: Any, head: str | None = None) -> Explanation:
        """Return each word's share of one post's score, from the model that gave the score."""
        if self.languages:
            return self.score([text]).explain(0, head)
        return self.model.explain(text, head)

    def _score_foreign(self, routed: Routed, foreign: dict[int, Foreign]) -> None:
        rows_of = defaultdict(list)
        for row, post in foreign.items():
            rows_of[post.language].append(row)
        heads = list(routed.logits)
        for language, rows in rows_of.items():
            texts = as_texts([routed.texts[row] for row in rows])
            own = heads if language == ENGLISH else [MAIN]
            routed.give(Part.of(self.model_for(language), language, rows, texts, own))
        if english := {row: post.english for row, post in foreign.items() if post.english}:
            routed.add(Part.of(self.model, ENGLISH, list(english), list(english.values()), heads))


@cache
def _shipped(language: str | None, fast: bool) -> Router:
    return Router(load(fast=fast), LANGUAGES if language is None else (language,))


def _read(passes: Passes, posts: list[Any]) -> tuple[Floats, dict[int, Foreign]]:
    """Score all posts as English, and find those that are not from the same tokens."""
    lexicon = passes.tokeniser.lexicon
    if len(posts) == 1:
        reading = passes.read(texts := as_texts(posts))
        return reading.logits, identify(doubtful(texts, reading.batch), lexicon)
    # Doubtful posts are collected until there are many, as `identify` has a high fixed cost.
    parts, waiting, foreign, characters = [], list[Doubtful](), dict[int, Foreign](), 0
    for logits, found in read_all(
        passes, posts, lambda read, row: (read.logits, doubtful(read.texts, read.batch, row))
    ):
        parts.append(logits)
        waiting += found
        characters += sum(len(text) for some in found for text in some.texts)
        if characters > MOST_WAITING:
            foreign |= identify(waiting, lexicon)
            waiting, characters = [], 0
    return np.concatenate(parts), foreign | identify(waiting, lexicon)
