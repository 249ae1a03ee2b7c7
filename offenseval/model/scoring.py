"""A trained model: labels, probabilities and explanations for raw posts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from offenseval.model import stored
from offenseval.model.context import Context
from offenseval.model.explanation import Explanation, explain
from offenseval.model.head import Head, probabilities
from offenseval.model.passes import Passes
from offenseval.model.runs import run_passes
from offenseval.model.scorer import Floats, Indices, Scorer
from offenseval.model.table import Table
from offenseval.model.word_lists import knowing, merged
from offenseval_features.exceptions import InputError
from offenseval_features.forks import cached_property
from offenseval_features.text.posts import as_texts
from offenseval_features.text.tokeniser import Tokeniser


@dataclass(frozen=True, eq=False)
class Model:
    """One tokeniser, its scorers and its named heads.

    A model is immutable, and safe to share between threads and across a fork. `predict` and the
    other methods of a classifier speak of the main head; `head` gives them for another.

    Parameters
    ----------
    tokeniser : reads each post once, for all heads.
    scorers : they run in order, and each adds to the heads' logits.
    heads : the outputs. The first is the main one.
    allow : words and phrases that count for nothing, in any head.
    """

    tokeniser: Tokeniser
    scorers: tuple[Scorer, ...]
    heads: tuple[Head, ...]
    allow: tuple[str, ...] = ()
    _passes: dict[tuple[str, ...], Passes] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        names = f", heads={self.head_names}" if len(self.heads) > 1 else ""
        return f"Model(classes_={self.classes_.tolist()}{names})"

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Return the model stored at `path`."""
        return cls(*stored.read(Path(path)))

    def save(self, path: str | Path) -> None:
        """Write the model, with its threshold and word lists, as one file of arrays and JSON."""
        contents = stored.Contents(self.tokeniser, self.scorers, self.heads, self.allow)
        stored.write(contents, Path(path))

    @cached_property
    def reported(self) -> list[Head]:
        """The heads that are not hidden, with the main one first."""
        return [head for head in self.heads if not head.hidden]

    @property
    def head_names(self) -> list[str]:
        """The names of the heads, with the main one first."""
        return [head.name for head in self.reported]

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, sorted."""
        return self.heads[0].labels

    @property
    def positive(self) -> int | None:
        """With two classes, the place of the positive one in `classes_`."""
        return self.heads[0].positive

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability above which a post gets the positive one."""
        return self.heads[0].threshold

    @property
    def card(self) -> dict[str, Any]:
        """The recipe, the cross-validated scores and the training files' checksums."""
        return self.heads[0].card

    @property
    def table(self) -> Table:
        """The first folded table among the scorers."""
        return next(scorer for scorer in self.scorers if isinstance(scorer, Table))

    @property
    def language(self) -> str:
        """The code of the language that it was trained for, or `und`."""
        return str(self.card["recipe"]["language"])

    @cached_property
    def fast(self) -> "Model":
        """This model without its context network."""
        return replace(self, scorers=tuple(s for s in self.scorers if not isinstance(s, Context)))

    def find_head(self, name: str) -> Head:
        """Return the labels, calibration and threshold of the head of that name."""
        for head in self.heads:
            if head.name == name:
                return head
        raise InputError(
            f"The model has no head {name!r}. Choose from: {', '.join(self.head_names)}."
        )

    def head(self, name: str) -> Self:
        """Return this model with another main head, which then scores every post."""
        main = self.find_head(name)
        if main is self.heads[0]:
            return self
        return replace(self, heads=(main, *(head for head in self.heads if head is not main)))

    def with_head(self, name: str | None = None, /, **changes: Any) -> Self:
        """Return this model with other values in some fields of a `Head`, by default the main."""
        old = self.heads[0] if name is None else self.find_head(name)
        new = replace(old, **changes)
        return replace(self, heads=tuple(new if head is old else head for head in self.heads))

    def over(self, tokeniser: Tokeniser) -> Self:
        """Return this model with another tokeniser, so that models can share one."""
        scorers = tuple(scorer.over(tokeniser) for scorer in self.scorers)
        return replace(self, tokeniser=tokeniser, scorers=scorers)

    def predict(self, texts: Iterable[Any]) -> NDArray[Any]:
        """Return each post's label."""
        head = self.heads[0]
        return head.labels.take(head.choose(self._main_logits(texts)))

    def predict_proba(self, texts: Iterable[Any]) -> Floats:
        """Return calibrated probabilities, with a column for each of `classes_`."""
        return probabilities(self._main_logits(texts), self.positive)

    def decision_function(self, texts: Iterable[Any]) -> Floats:
        """Return the scores. As in scikit-learn, a single one is positive for `classes_[1]`."""
        return self.heads[0].scores(self._main_logits(texts))

    def judge(self, texts: Iterable[Any]) -> tuple[Indices, Floats]:
        """Return each label's place in `classes_`, and one probability for each post.

        It is that of the positive class if there are two, and else that of the label given.
        """
        return self.heads[0].judge(self._main_logits(texts))

    def logits(self, texts: Iterable[Any], heads: Iterable[str] | None = None) -> dict[str, Floats]:
        """Read the posts once, and return posts × logits for each of some `heads`, or of all.

        If a head's condition names another of `heads`, posts that fail it are skipped and get NaN.
        """
        passes = self.passes(tuple(self.head_names if heads is None else heads))
        logits = run_passes(passes, texts)
        return {head.name: logits[:, head.columns].copy() for head in passes.wanted}

    def explain(self, text: Any, head: str | None = None) -> Explanation:
        """Return each word's share of one post's score, for the main head or the `head` named."""
        return explain(as_texts([text])[0], self._main if head is None else self.passes((head,)))

    def adjusted(
        self, threshold: float | None = None, allow: Iterable[str] = (), deny: Iterable[str] = ()
    ) -> Self:
        """Return this model with another decision threshold, or with more listed words.

        Parameters
        ----------
        threshold : the probability above which a post gets the positive class.
        allow : words and phrases that count for nothing. They win over denied ones.
        deny : words and phrases that give a post the positive class.

        Both lists are matched through disguises, and are added to those that the model has.
        """
        model, allow, deny = self, as_texts(allow), as_texts(deny)
        if self.positive is None and (threshold is not None or deny):
            raise InputError(
                "A threshold or a list of denied words needs a model of two classes, "
                f"and this one has {len(self.classes_)}."
            )
        if threshold is not None:
            if not 0 < threshold < 1:
                raise InputError(f"Expected a threshold between 0 and 1, got {threshold}.")
            model = model.with_head(offsets=np.log([threshold / (1 - threshold)]))
        if allow or deny:
            allowed, denied = merged(self.allow, allow), merged(self.heads[0].deny, deny)
            model = model.over(knowing(self.tokeniser, allowed + denied))
            model = replace(model, allow=allowed).with_head(deny=denied)
        return model

    def passes(self, heads: tuple[str, ...]) -> Passes:
        """Return the work that scores the heads of these names. Its `read` gives tokens' shares."""
        if heads not in self._passes:
            wanted = list(map(self.find_head, heads))
            self._passes[heads] = Passes(
                self.tokeniser, self.scorers, self.heads, self.allow, wanted
            )
        return self._passes[heads]

    @cached_property
    def _main(self) -> Passes:
        return self.passes((self.heads[0].name,))

    def _main_logits(self, posts: Iterable[Any]) -> Floats:
        return run_passes(self._main, posts)[:, self.heads[0].columns]
