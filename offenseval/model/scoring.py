"""A trained model: labels, probabilities and explanations for raw posts."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval.model.explanation import Explanation, Share
from offenseval.model.kernel import BIAS, MAX_NGRAMS, MUTED, add_up
from offenseval.model.table import Scores, Table
from offenseval.model.unfolded import Unfolded
from offenseval.model.word_lists import WordList, list_words
from offenseval_features.exceptions import InputError
from offenseval_features.text.posts import as_texts, listed
from offenseval_features.text.scan import END, START, WORD
from offenseval_features.text.tokeniser import Batch, batches
from offenseval_features.workers import jobs

RUN_POSTS = 1_500  # for one thread at a time
POSTS_AT_ONCE = 100_000  # of a generator, and for groups that do not fold
DENIED_LOGIT = 7.0  # a denied word lifts a post to a probability of at least 0.999


@dataclass(frozen=True, eq=False)
class Model:
    """A linear model. It is immutable, and safe to share between threads and across a fork.

    With two classes there is one score, for `classes_[positive]`; with more, one for each.
    Probabilities come from the scores plus `offsets`, which hold the decision threshold.
    """

    classes_: NDArray[Any]
    positive: int | None
    table: Table
    terms: Scores  # the rows that `kernel` names
    offsets: Scores
    unfolded: tuple[Unfolded, ...] = ()
    card: dict[str, Any] = field(default_factory=dict, repr=False)
    allow: WordList | None = None
    deny: WordList | None = None

    def __repr__(self) -> str:
        return f"Model(classes_={self.classes_.tolist()})"

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability above which a post gets the positive one."""
        return None if self.positive is None else float(_sigmoid(self.offsets[0]))

    def predict(self, texts: Iterable[Any]) -> NDArray[Any]:
        """Return each post's label."""
        labels: NDArray[Any] = self.classes_[self._choose(self._scores(texts))]
        return labels

    def predict_proba(self, texts: Iterable[Any]) -> Scores:
        """Return calibrated probabilities, with a column for each of `classes_`."""
        return self._probabilities(self._scores(texts))

    def decision_function(self, texts: Iterable[Any]) -> Scores:
        """Return the scores. As in scikit-learn, a single one is positive for `classes_[1]`."""
        scores = self._scores(texts)
        return scores if self.positive is None else scores[:, 0] * (2 * self.positive - 1)

    def judge(self, texts: Iterable[Any]) -> tuple[NDArray[np.intp], Scores]:
        """Return each label's place in `classes_`, and one probability for each post.

        It is that of the positive class if there are two, and else that of the label given.
        """
        scores = self._scores(texts)
        chosen = self._choose(scores)
        if self.positive is None:
            return chosen, self._probabilities(scores)[np.arange(len(chosen)), chosen]
        return chosen, _sigmoid(scores[:, 0] + self.offsets[0])

    def explain(self, text: Any) -> Explanation:
        """Return each word's share of one post's score."""
        texts = as_texts([text])
        by_group = self._unfolded_scores(texts)
        batch = self.table.tokeniser.read_batch(texts)
        words = self.table.tokeniser.words_of(batch)
        spans = batch.tokens[:, [START, END]].tolist()
        by_token = np.zeros((len(words), len(self.offsets)))
        scores = self._add_up(batch, by_group.sum(axis=0), by_token)

        chosen = int(self._choose(scores)[0])
        towards, column = (chosen, chosen) if self.positive is None else (self.positive, 0)
        own = by_token[:, column].tolist()
        shares = [
            Share(word, start, end, share)
            for word, (start, end), share in zip(words, spans, own, strict=True)
        ]
        shares += [
            Share(f"[{group.name}]", 0, 0, float(part[0, column]))
            for group, part in zip(self.unfolded, by_group, strict=True)
        ]
        return Explanation(
            label=self.classes_.tolist()[chosen],
            towards=self.classes_.tolist()[towards],
            probability=float(self._probabilities(scores)[0, towards]),
            score=float(scores[0, column]),
            bias=float(self.terms[BIAS, column]),
            shares=tuple(shares),
        )

    def adjusted(
        self, threshold: float | None = None, allow: Iterable[str] = (), deny: Iterable[str] = ()
    ) -> "Model":
        """Return this model with another decision threshold, or with lists of words and phrases.

        An allowed word counts for nothing, and a denied one gives a post the positive class. Both
        are matched through disguises. Where both match, the allowed phrase wins.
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
            offsets, terms = np.log([threshold / (1 - threshold)]), self.terms.copy()
            terms[BIAS] += self.offsets - offsets
            model = replace(model, terms=terms, offsets=offsets)
        if allow or deny:
            table, allowed, denied = list_words(self.table, allow, deny)
            model = replace(model, table=table, allow=allowed if allow else self.allow)
            model = replace(model, deny=denied if deny else self.deny)
        return model

    def save(self, path: str | Path) -> None:
        """Write the model as one file of plain arrays and JSON."""
        from offenseval.model.stored import write_model

        write_model(self, Path(path))

    def _scores(self, posts: Iterable[Any]) -> Scores:
        if not hasattr(posts, "__len__"):
            stream = iter(posts)
            runs = iter(lambda: list(islice(stream, POSTS_AT_ONCE)), [])
            return np.vstack([self._scores([]), *map(self._scores, runs)])
        texts = listed(posts)
        if len(texts) == 1 and not self.unfolded:
            return self._add_up(self.table.tokeniser.read_batch(as_texts(texts)))
        # Groups that do not fold use all cores themselves, and need long runs to do so.
        size = POSTS_AT_ONCE if self.unfolded else RUN_POSTS
        runs = (texts[start : start + size] for start in range(0, len(texts), size))
        if self.unfolded or len(texts) <= 2 * size or jobs() == 1:
            return np.vstack([np.empty((0, len(self.offsets))), *map(self._score_run, runs)])
        self._score_run(texts[:1])  # builds the indexes, which the threads then share
        with ThreadPoolExecutor(jobs()) as pool:
            return np.vstack(list(pool.map(self._score_run, runs)))

    def _score_run(self, posts: list[Any]) -> Scores:
        texts = as_texts(posts)
        rest = self._unfolded_scores(texts).sum(axis=0)
        scores, done = [], 0
        for part in batches(texts):
            batch = self.table.tokeniser.read_batch(part)
            scores.append(self._add_up(batch, rest[done : done + len(part)]))
            done += len(part)
        return np.vstack(scores)

    def _unfolded_scores(self, texts: list[str]) -> Scores:
        """Return groups × posts × scores."""
        scores = np.array([group.scores(texts) for group in self.unfolded])
        return scores.reshape(len(self.unfolded), len(texts), len(self.offsets))

    def _add_up(
        self, batch: Batch, rest: Scores | None = None, shares: Scores | None = None
    ) -> Scores:
        """Score a batch. `rest` is the part that comes from the groups that do not fold."""
        tokens, offsets, _ = batch
        denied = self.deny.matches(batch) if self.deny else None
        if self.allow:
            tokens[self.allow.matches(batch), WORD] = MUTED
        scores = np.empty((len(offsets) - 1, len(self.offsets)))
        scratch = np.empty(MAX_NGRAMS, np.int64), np.empty(len(tokens))
        results = scores, scores[:0] if shares is None else shares
        add_up(len(tokens), *batch, self.table.weights, self.terms, *scratch, *results)
        if rest is not None:
            scores += rest
        if denied is not None:
            places = np.flatnonzero(denied & (tokens[:, WORD] != MUTED))
            posts = np.searchsorted(offsets, places, "right") - 1
            lifts = (max(1.0, DENIED_LOGIT - self.offsets[0]) - scores[posts]).clip(min=0)
            scores[posts] += lifts
            if shares is not None:
                shares[places] += lifts / max(1, len(places))
        return scores

    def _choose(self, scores: Scores) -> NDArray[np.intp]:
        if self.positive is None:
            chosen: NDArray[np.intp] = scores.argmax(axis=1)
            return chosen
        return (scores[:, 0] > 0 if self.positive else scores[:, 0] <= 0).astype(np.intp)

    def _probabilities(self, scores: Scores) -> Scores:
        return probabilities(scores + self.offsets, self.positive)


def probabilities(logits: Scores, positive: int | None) -> Scores:
    """Return each class's probability, from one logit for the positive class or one for each."""
    if positive is not None:
        return _sigmoid(logits * ([-1, 1] if positive else [1, -1]))
    odds: Scores = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _sigmoid(logits: Scores) -> Scores:
    shares: Scores = 1 / (1 + np.exp(np.minimum(-logits, 700)))
    return shares
