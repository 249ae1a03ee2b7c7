"""The scorer that asks the context network about the posts that the table is unsure of."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from offenseval.model.dense import OUTPUTS, Shorts, pack
from offenseval.model.network import (
    FADING_BITS,
    LAYERS,
    Layers,
    blend,
    passage_at,
    read_passages,
    states_for,
)
from offenseval.model.scorer import Arrays, Floats, Indices, Reading, Scorer, numbers, require
from offenseval_features.forks import cached_property
from offenseval_features.text.compiling import INTERPRETED_WORK
from offenseval_features.text.tokeniser import Tokeniser

WORD_WORK = 60  # as plain Python, a word takes as long as reading so many characters
# Other words water down one harmful sentence, so the gate falls with each word past a short post.
SHORT_POST, GATE_FALL = 20, 0.035
# The highest of many sentences is high by chance, so outputs shrink with the log of the length.
SHRINKAGE = 0.07
ALL_PASSAGES = -1e9  # the value of `calm` at which no passage is skipped
_ONLY_POST = np.zeros(1, np.intp)


class _Answers(NamedTuple):
    """For each post that the network read, its outputs and where their passages start."""

    posts: Indices
    outputs: Shorts
    starts: Indices


@dataclass(frozen=True, eq=False)
class Context(Scorer):
    """A network that reads word order. It follows a table, and is blended with its scores.

    Parameters
    ----------
    tokeniser : whose words it reads.
    rows : the numbers of any unknown word, and then those of each word of the lexicon.
    weights, shifts : for each of `network.LAYERS`, inputs × outputs, and the bits that are dropped.
    fading, score_scale, calm : as in `network.Layers`.
    gate : it reads the short posts whose logit in its first column is above this.
    table_shares, scales : for each column, how much of the earlier scores such a post keeps, and
        what turns the network's output into a logit.
    start : the first of the model's columns that it scores.
    """

    kind = "context"
    gated = True

    tokeniser: Tokeniser
    rows: NDArray[np.int8]
    weights: Mapping[str, Shorts]
    shifts: Shorts
    fading: Shorts
    score_scale: float
    gate: float
    table_shares: Floats
    scales: Floats
    start: int = 0
    calm: float = ALL_PASSAGES

    @property
    def width(self) -> int:
        """How many columns it scores."""
        return len(self.scales)

    @cached_property
    def _layers(self) -> Layers:
        near, far, hidden, outputs = (pack(self.weights[name]) for name in LAYERS)
        rows = np.ascontiguousarray(self.rows)
        settings = self.shifts, self.fading, self.score_scale, self.calm
        return Layers(rows, near, far, hidden, outputs, *settings)

    @cached_property
    def _blending(self) -> Floats:
        return np.array([self.table_shares, self.scales], np.float64)

    def read(self, reading: Reading, posts: Indices) -> _Answers:
        """Run the network on some posts."""
        shape = len(posts), self.width
        answers = _Answers(posts, np.empty(shape, np.int16), np.empty(shape, np.intp))
        self._run(reading, reading.batch.offsets, answers)
        return answers

    def _run(self, reading: Reading, offsets: Indices, answers: _Answers) -> int:
        tokens, layers = reading.batch.tokens, self._layers
        scores = np.zeros(len(tokens)) if reading.word_scores is None else reading.word_scores
        posts, *results = answers
        work = WORD_WORK * len(tokens)
        if len(offsets) == 2:  # interpreting one long post is quicker than waiting for the compiler
            work = max(min(work, INTERPRETED_WORK), len(tokens))
        words = tokens, offsets, scores, reading.pooling
        return read_passages(work, *words, posts, layers, states_for(layers), *results)

    def _read_unsure(self, reading: Reading) -> tuple[_Answers, Floats] | None:
        """Read the posts that pass the gate. Also return what shrinks their outputs."""
        offsets = reading.batch.offsets
        if len(offsets) == 2:  # for one post, plain Python is quicker than numpy
            extra = max(len(reading.batch.tokens) - SHORT_POST, 0)
            if reading.logits.item(self.start) + GATE_FALL * extra <= self.gate:
                return None
            shrunk = np.array([_shrinkage(extra) if extra else 1.0])
            return self.read(reading, _ONLY_POST), shrunk
        excess = np.maximum(offsets[1:] - offsets[:-1] - SHORT_POST, 0)
        unsure = (reading.logits[:, self.start] + GATE_FALL * excess > self.gate).nonzero()[0]
        if not len(unsure):
            return None
        return self.read(reading, unsure), _shrinkage(excess[unsure])

    def add(self, reading: Reading, posts: Indices, columns: range) -> None:
        """Blend the network's scores into those of the posts that pass the gate."""
        if self not in reading.memory:
            reading.memory[self] = self._read_unsure(reading)
        if reading.memory[self] is None:
            return
        answers, shrunk = reading.memory[self]
        # The posts that are not wanted hold NaN in these columns, and keep it.
        found = answers.posts, answers.outputs, shrunk, self._blending
        place = self.start, columns.start, columns.stop
        blend(len(shrunk), *found, reading.bias, reading.logits, *place)
        if reading.shares is None:
            return
        for row in np.flatnonzero(np.isin(answers.posts, posts)):
            first, stop = reading.batch.offsets[answers.posts[row] :][:2]
            for column in columns:
                own = column - self.start
                reading.shares[first:stop, column] *= self.table_shares[own]
                tokens, parts = self._split(reading, answers.starts[row, own], stop, own)
                total = answers.outputs[row, own] * self.scales[own] * shrunk[row]
                parts *= self.scales[own] * shrunk[row]
                # The network rounds to integers, so spread the small remainder over the words.
                sizes = np.abs(parts) + 1e-12
                reading.shares[tokens, column] += (
                    parts + (total - parts.sum()) * sizes / sizes.sum()
                )

    def _split(
        self, reading: Reading, start: int, stop: int, output: int
    ) -> tuple[Indices, Floats]:
        """Return a passage's tokens and their parts of an output: each input times its slope."""
        unused = _Answers(_ONLY_POST, np.empty((1, 0), np.int16), np.empty((1, 0), np.intp))
        end, _ = passage_at(reading.batch.tokens, start, stop)
        count = self._run(reading, np.array([start, end]), unused)
        states = states_for(self._layers)
        if not count:
            return states.tokens[:0], np.zeros(0)
        near, far, hidden, outputs = self._real_weights
        channels = np.arange(len(self.fading))

        at_pooled = hidden @ (outputs[:, output] * (states.hidden[0] > 0)) * (states.pooled[0] > 0)
        at_far = np.zeros((count, len(channels)))
        at_far[states.far[:count].argmax(axis=0), channels] = at_pooled
        before, at_near, after = np.split(at_far @ far.T, 3, axis=1)
        fading, values = self.fading / 2**FADING_BITS, states.near[:count]
        at_near += _carried_back(before, values, fading)
        at_near += _carried_back(after[::-1], values[::-1], fading)[::-1]
        by_window = (at_near * (values > 0)) @ near.T * states.windows[:count]
        left, parts, right = by_window.reshape(count, 3, -1).sum(axis=2).T
        parts[:-1] += left[1:]
        parts[1:] += right[:-1]
        return states.tokens[:count], parts

    @cached_property
    def _real_weights(self) -> list[Floats]:
        return [self.weights[n] / 2.0**shift for n, shift in zip(LAYERS, self.shifts, strict=True)]

    def giving_hidden_layer(self) -> Self:
        """Return the network whose outputs are this one's hidden layer."""
        channels = len(self.fading)
        return replace(
            self,
            weights={**self.weights, "outputs": np.eye(channels, dtype=np.int16)},
            shifts=np.append(self.shifts[:-1], np.int16(0)),
            table_shares=np.zeros(channels),
            scales=np.ones(channels),
            calm=ALL_PASSAGES,
        )

    def over(self, tokeniser: Tokeniser) -> Self:
        """Return the network for another tokeniser's words. New ones read as unknown."""
        old, new = self.tokeniser.lexicon, tokeniser.lexicon
        if new.lines.startswith(old.lines):
            places = np.append(np.arange(len(old)), np.full(len(new) - len(old), -1))
        else:
            places = old.find(new.words)
        return replace(self, tokeniser=tokeniser, rows=self.rows[np.append(0, places + 1)])

    def export(self) -> tuple[dict[str, Any], Arrays]:
        """Return its settings and its arrays."""
        names = ("rows", "shifts", "fading", "table_shares", "scales")
        arrays = {name: getattr(self, name) for name in names} | dict(self.weights)
        return {"gate": self.gate, "score_scale": self.score_scale, "calm": self.calm}, arrays

    @classmethod
    def restore(
        cls, settings: Mapping[str, Any], arrays: Arrays, tokeniser: Tokeniser, start: int
    ) -> Self:
        """Undo `export`, and check every size and number that the compiled loop relies on."""

        def shorts(name: str, *shape: int) -> Shorts:
            return numbers(arrays, name, *shape).astype(np.int16, casting="equiv")

        inputs = arrays["rows"].shape[1] + 1
        channels, width = len(arrays["fading"]), len(arrays["scales"])
        rows = numbers(arrays, "rows", len(tokeniser.lexicon) + 1, inputs - 1)
        require(inputs % 2 == 0 and channels % OUTPUTS == 0 < channels, "its network is misshapen")
        ins, outs = (3 * inputs, 3 * channels, channels, channels), (channels,) * 3 + (width,)
        shifts, fading = shorts("shifts", len(LAYERS)), shorts("fading", channels)
        gate, score_scale = float(settings["gate"]), float(settings["score_scale"])
        require(rows.dtype == np.int8 and np.all((shifts >= 0) & (shifts < 31)), "a layer is wrong")
        require(
            fading.min() > 0 and np.isfinite(gate) and 0 < score_scale < 500, "a scale is wrong"
        )
        return cls(
            tokeniser,
            rows,
            {name: shorts(name, *shape) for name, *shape in zip(LAYERS, ins, outs, strict=True)},
            shifts,
            fading,
            score_scale,
            gate,
            numbers(arrays, "table_shares", width),
            numbers(arrays, "scales", width),
            start,
            float(settings["calm"]),
        )


def _shrinkage(excess: Any) -> Any:
    return 1 / (1 + SHRINKAGE * np.log1p(excess / SHORT_POST))


def _carried_back(slopes: Floats, near: Shorts, fading: Floats) -> Floats:
    """Back-propagate through `network._carry`: credit the word that each value came from."""
    places, channels = np.arange(len(near))[:, None], np.arange(near.shape[1])
    with np.errstate(divide="ignore"):
        strengths = np.log(near, dtype=np.float64) - places * np.log(fading)
    leading = strengths == np.maximum.accumulate(strengths)
    sources = np.maximum.accumulate(places * leading)[:-1]
    handed = slopes[1:] * fading ** (places[:-1] - sources)
    sums = np.bincount((sources * len(channels) + channels).ravel(), handed.ravel(), near.size)
    return np.asarray(sums, np.float64).reshape(near.shape)
