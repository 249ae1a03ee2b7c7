"""Run a model's scorers over a batch of posts, for just the heads and posts that are wanted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offenseval.model.head import Head
from offenseval.model.scorer import MUTED, Reading, Scorer
from offenseval.model.word_lists import WordList
from offenseval_features.text.scan import WORD
from offenseval_features.text.tokeniser import Tokeniser

DENIED_LOGIT = 7.0  # a denied word lifts a post to a probability of at least 0.999


class _Pass(NamedTuple):
    """Neighbouring heads that apply to the same posts, and each scorer's part of their columns."""

    heads: list[Head]
    scorers: list[tuple[Scorer, range]]
    after: tuple[Head, int] | None  # a head, and the place of the label that it must give a post


class Passes:
    """The work that scores some of a model's heads.

    Parameters
    ----------
    tokeniser, scorers, heads, allow : the model's.
    wanted : the heads to score. One keeps its condition only if the other head is wanted too.
    """

    def __init__(
        self,
        tokeniser: Tokeniser,
        scorers: Sequence[Scorer],
        heads: Sequence[Head],
        allow: Sequence[str],
        wanted: Sequence[Head],
    ) -> None:
        self.tokeniser, self.wanted = tokeniser, wanted
        self.parallel = any(scorer.parallel for scorer in scorers)
        heads = sorted(heads, key=lambda head: head.start)
        heads = heads[: 1 + max(map(heads.index, wanted), default=0)]
        self._bias = np.concatenate([head.bias for head in heads])
        self._start = self._bias[None].copy()  # with NaN where a head may not apply
        self._allow = WordList(allow, tokeniser) if allow else None
        self._deny = {head: WordList(head.deny, tokeniser) for head in wanted if head.deny}

        gates = {scorer.start for scorer in scorers if scorer.gated}
        attributes = [head.start for head in wanted if head.attribute]
        self._attributes = np.isin(range(len(self._bias)), attributes) if attributes else None
        gates |= {0} if attributes else set()
        by_name = {head.name: head for head in wanted}
        self._passes: list[_Pass] = []
        for head in (head for head in heads if head in wanted or head.start in gates):
            after = None
            if head.condition and (other := by_name.get(head.condition.head)):
                after = other, other.labels.tolist().index(head.condition.label)
                self._start[:, head.columns] = np.nan
            together = [head]
            last = self._passes[-1] if self._passes else None
            if last and last.after == after and last.heads[-1].columns.stop == head.start:
                together = [*self._passes.pop().heads, head]
            parts = [(scorer, part) for scorer in scorers if (part := _part(scorer, together))]
            self._passes.append(_Pass(together, parts, after))

    def read(self, texts: Sequence[str], shares: bool = False) -> Reading:
        """Tokenise and score one batch. Its tokens are valid until this thread tokenises again."""
        batch = self.tokeniser.read_batch(texts)
        reading = Reading(texts, batch, self._bias, self._start.repeat(len(texts), 0))
        if shares:
            reading.shares = np.zeros((len(batch.tokens), len(self._bias)))
        denied = {head: words.matches(batch) for head, words in self._deny.items()}
        if self._allow:
            batch.tokens[self._allow.matches(batch), WORD] = MUTED
        skipped: list[Head] = []  # those that apply to no post
        posts = everyone = np.arange(len(texts))
        for heads, scorers, after in self._passes:
            if after:
                other, label = after
                if other not in skipped:
                    posts = other.gives(reading.logits[:, other.columns], label).nonzero()[0]
                if other in skipped or not len(posts):
                    skipped += heads
                    continue
                own = slice(heads[0].start, heads[-1].columns.stop)
                reading.logits[posts, own] = self._bias[own]
            else:
                posts = everyone
            for scorer, columns in scorers if len(posts) else ():
                scorer.add(reading, posts, columns)
            for head in heads if denied else ():
                if head in denied and not head.attribute:
                    _lift(reading, head, denied.pop(head))
        if self._attributes is not None:
            _cap(reading, self._attributes)
        for head, tokens in denied.items():  # an attribute's, which the cap must not undo
            _lift(reading, head, tokens)
        return reading


def _part(scorer: Scorer, heads: list[Head]) -> range:
    """Return the columns of some neighbouring heads that a scorer adds to."""
    stop = min(heads[-1].columns.stop, scorer.start + scorer.width)
    return range(max(heads[0].start, scorer.start), stop)


def _cap(reading: Reading, attributes: NDArray[np.bool_]) -> None:
    """Lower any attribute that is likelier than the first label. Large shares give up most."""
    logits = reading.logits
    if reading.shares is not None:
        excess = logits - logits[:, :1]
        for post, column in np.argwhere((excess > 0) & attributes).tolist():
            first, stop = reading.batch.offsets[post : post + 2]
            shares = reading.shares[first:stop, column]
            sizes = np.abs(shares) + 1e-12
            shares -= excess[post, column] * sizes / sizes.sum()
    np.minimum(logits, logits[:, :1].copy(), out=logits, where=attributes)


def _lift(reading: Reading, head: Head, denied: NDArray[np.bool_]) -> None:
    """Raise the posts that hold a denied token well above the threshold, unless it is allowed."""
    tokens = np.flatnonzero(denied & (reading.batch.tokens[:, WORD] != MUTED))
    reading.denied += tokens.tolist()
    posts = np.searchsorted(reading.batch.offsets, tokens, "right") - 1
    least = max(DENIED_LOGIT, head.offsets[0] + 1)
    lifts = (least - reading.logits[posts, head.start]).clip(min=0)
    reading.logits[posts, head.start] += lifts
    if reading.shares is not None:
        reading.shares[tokens, head.start] += lifts / np.bincount(posts)[posts]
