"""The context network: a few small layers that read word order, in 16-bit integers.

    inputs   each word's row, and its own score in the table
    near     a layer over each word and its two neighbours
    around   beside each word's `near`, the largest before it and after it, faded by distance
    far      a layer over `around`
    pooled   the largest `far` of the passage
    hidden   a layer over `pooled`
    outputs  a linear layer, with one output for each of the model's columns

No layer has a bias, so an output splits exactly into parts that belong to single words.

Each passage of a post is read alone, and each output is that of the passage where it is highest. A
passage is a sentence, or part of a long one, so that polite sentences cannot excuse a threat.
"""

import threading
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offenseval.model.dense import LARGEST, ROWS, dense
from offenseval.model.scorer import MUTED, Pooling
from offenseval_features.text.compiling import INDEX, Buffer, Kernel, prefetch, step
from offenseval_features.text.norms import norm_of
from offenseval_features.text.scan import ENDS_SENTENCE, FLAGS, WORD

SHORTEST, PASSAGE = 4, 32  # words. A shorter sentence is read with the next one
OVERLAP = 10  # words, between the parts of a long sentence
HIGHEST_SCORE = 16.0  # a word's score in the table is cut to this
FADING_BITS = 15  # `fading` is a share of 2**15
LAYERS = ("near", "far", "hidden", "outputs")

_per_thread = threading.local()


class Layers(NamedTuple):
    """The weights as the loop reads them. Row 0 is that of any unknown word."""

    rows: Buffer
    near: Buffer
    far: Buffer
    hidden: Buffer
    outputs: Buffer
    shifts: Buffer  # for each of `LAYERS`
    fading: Buffer  # for each channel, what is left of it one word further on
    score_scale: float  # turns a word's score in the table into an input
    calm: float  # a passage is skipped if the table's words give it less, and the post has another


class States(NamedTuple):
    """The layers' values for one passage. `windows` and `near` are views of their neighbours."""

    tokens: Buffer  # the passage's tokens that are not muted
    inputs: Buffer  # with a row of zeros before the first word and after the last
    windows: Buffer
    near: Buffer
    around: Buffer
    far: Buffer
    pooled: Buffer
    hidden: Buffer
    outputs: Buffer


def states_for(layers: Layers) -> States:
    """Return this thread's buffers for a network of this shape."""
    width, channels = layers.rows.shape[1] + 1, len(layers.fading)
    shape = width, channels, layers.outputs.shape[0] * layers.outputs.shape[2]
    kept: dict[tuple[int, int, int], States] = vars(_per_thread).setdefault("states", {})
    if shape not in kept:
        inputs = np.zeros((PASSAGE + 2, width), np.int16)
        around = np.zeros((PASSAGE, 3 * channels), np.int16)
        kept[shape] = States(
            tokens=np.zeros(PASSAGE, np.int64),
            inputs=inputs,
            windows=sliding_window_view(inputs.ravel(), 3 * width)[::width],
            near=around[:, channels : 2 * channels],
            around=around,
            far=np.zeros((PASSAGE, channels), np.int16),
            pooled=np.zeros((ROWS, channels), np.int16),
            hidden=np.zeros((ROWS, channels), np.int16),
            outputs=np.zeros((ROWS, shape[2]), np.int16),
        )
    return kept[shape]


@Kernel
def read_passages(
    tokens: Buffer,
    offsets: Buffer,
    word_scores: Buffer,
    pooling: Pooling,
    posts: Buffer,
    layers: Layers,
    states: States,
    outputs: Buffer,
    starts: Buffer,
) -> int:
    """Write each post's outputs, and the first token of the passage that gave each.

    Return the number of words in the last passage, whose values `states` then holds.
    """
    count = 0
    for row in range(len(posts)):
        first, stop = offsets[posts[row]], offsets[posts[row] + 1]
        coming = posts[min(row + 1, len(posts) - 1)]
        for token in range(offsets[coming], offsets[coming + 1]):
            prefetch(layers.rows, (tokens[token & INDEX, WORD] + 1) * layers.rows.shape[1])
        start, unread = first, True
        while unread or start < stop:
            end, following = passage_at(tokens, start, stop)
            last_chance = unread and following >= stop
            if last_chance or _strength(word_scores, start, end, pooling) >= layers.calm:
                count = _look_up(tokens, word_scores, start, end, layers, states)
                _run_layers(count, layers, states)
                for column in range(outputs.shape[1]):
                    if unread or states.outputs[0, column] > outputs[row, column]:
                        outputs[row, column], starts[row, column] = states.outputs[0, column], start
                unread = False
            start = following
    return count


@Kernel
def blend(
    posts: Buffer,
    outputs: Buffer,
    shrunk: Buffer,
    weights: Buffer,
    bias: Buffer,
    logits: Buffer,
    start: int,
    first_column: int,
    stop_column: int,
) -> int:
    """Mix the outputs into some columns of the posts' logits.

    `weights` are a `Context`'s `table_shares` above its `scales`.
    """
    for row in range(len(posts)):
        for column in range(first_column, stop_column):
            post, own = posts[row], column - start
            kept = (logits[post, column] - bias[column]) * weights[0, own]
            added = outputs[row, own] * weights[1, own] * shrunk[row]
            logits[post, column] = bias[column] + kept + added
    return 0


@step
def _strength(word_scores: Buffer, start: int, end: int, pooling: Pooling) -> float:
    """Return about what the table would make of a passage alone."""
    total = highest = 0.0
    for token in range(start, end):
        total += word_scores[token & INDEX]
        highest = max(highest, word_scores[token & INDEX])
    norm = float(norm_of(end - start, pooling.offset, pooling.knee))
    return total / norm + highest * pooling.highest


@step
def passage_at(tokens: Buffer, start: int, stop: int) -> tuple[int, int]:
    """Return where the passage from `start` ends, and where the next one before `stop` begins."""
    limit = min(stop, start + PASSAGE)
    for token in range(start + SHORTEST - 1, limit):
        if tokens[token & INDEX, FLAGS] == ENDS_SENTENCE:
            return token + 1, token + 1
    return limit, (stop if limit == stop else limit - OVERLAP)


@step
def _look_up(
    tokens: Buffer, word_scores: Buffer, start: int, stop: int, layers: Layers, states: States
) -> int:
    """Write a passage's inputs, and return how many words it has."""
    count, last = 0, layers.rows.shape[1]
    for token in range(start, stop):
        word = tokens[token & INDEX, WORD]
        if word != MUTED:
            states.tokens[count] = token
            count += 1
            for place in range(last):
                states.inputs[count & INDEX, place] = layers.rows[(word + 1) & INDEX, place]
            score = min(max(word_scores[token], -HIGHEST_SCORE), HIGHEST_SCORE)
            states.inputs[count, last] = int(score * layers.score_scale)
    for place in range(last + 1):
        states.inputs[(count + 1) & INDEX, place] = 0
    return count


@step
def _run_layers(count: int, layers: Layers, states: States) -> None:
    channels = len(layers.fading)
    dense(states.windows, count, layers.near, layers.shifts[0], 0, states.near)
    _carry(states.around, layers.fading, 0, count, 1, 0)
    _carry(states.around, layers.fading, count - 1, -1, -1, 2 * channels)
    dense(states.around, count, layers.far, layers.shifts[1], 0, states.far)
    for channel in range(channels):
        states.pooled[0, channel] = 0
    for word in range(count):
        for channel in range(channels):
            states.pooled[0, channel] = max(states.pooled[0, channel], states.far[word, channel])
    dense(states.pooled, 1, layers.hidden, layers.shifts[2], 0, states.hidden)
    dense(states.hidden, 1, layers.outputs, layers.shifts[3], -LARGEST, states.outputs)


@step
def _carry(around: Buffer, fading: Buffer, first: int, stop: int, way: int, side: int) -> None:
    """Walk along the words, and give each the largest faded `near` of those already passed."""
    channels, side = len(fading) & INDEX, side & INDEX
    for channel in range(channels):
        around[max(first, 0), side + channel] = 0
    for word in range(first + way, stop, way):
        own, last = word & INDEX, (word - way) & INDEX
        for channel in range(channels):
            # The masks change no value. They show the compiler that 16 bits are enough.
            faded = around[last, side + channel] * fading[channel] >> FADING_BITS & LARGEST
            near = around[last, channels + channel] & LARGEST
            around[own, side + channel] = near if near > faded else faded
