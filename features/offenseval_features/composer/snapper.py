"""A trained snapping composer, which composes with numpy alone. `snapping` trains it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from offenseval_features.composer.alphabet import (
    alphabet_size,
    fold_look_alikes,
    has_letter,
    number_characters,
)
from offenseval_features.group import Arrays

SHARPNESS = 30.0  # turns the cosine of two keys into a log-likelihood
PLACES = 10  # how many positions from each end of a word the network tells apart
WIDEST = 4  # of the filters, in characters
CANDIDATES = 8
WORDS_AT_ONCE = 128
BUCKETS = 256  # of known words, in the search for the candidates


@dataclass(frozen=True, eq=False)
class Snapper:
    """Gives a spelling the mean vector of the known words that it may hide.

    Parameters
    ----------
    arrays : the network's weights, and the known words' keys and log-frequencies.
    vectors : the known words' vectors.
    """

    arrays: Arrays
    vectors: NDArray[np.float32]

    def export(self) -> Arrays:
        """Return `arrays`."""
        return self.arrays

    def can_read(self, word: str) -> bool:
        """Say whether the word has a letter of the alphabet, or one that looks like it."""
        return has_letter(word, self._alphabet, look_alikes=True)

    def compose(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Return a vector for each word."""
        composed = np.empty((len(words), self.vectors.shape[1]), np.float32)
        order = np.argsort([len(word) for word in words])  # so that a batch needs little padding
        for start in range(0, len(words), WORDS_AT_ONCE):
            batch = order[start : start + WORDS_AT_ONCE]
            states = self.states([words[row] for row in batch.tolist()])
            scores, rows = self.candidates(states)
            # The last choice is "none of the known words", which gets the network's own vector.
            scores = np.pad(scores, ((0, 0), (0, 1)), constant_values=self.arrays["floor"])
            chances = np.exp(scores - scores.max(axis=1, keepdims=True))
            own = self._layer("vector.2", np.tanh(self._layer("vector.0", states)))
            total = np.einsum("wc,wcd->wd", chances[:, :-1], self.vectors[rows])
            total += chances[:, -1:] * float(self.arrays["spread"]) * own
            composed[batch] = total / chances.sum(axis=1, keepdims=True)
        return composed

    def states(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Return what the CNN reads in each word, as `networks.CnnReader` does in training."""
        spelt = [fold_look_alikes(word, self._alphabet) for word in words]
        characters, lengths = number_characters(spelt, self._alphabet)
        steps = np.arange(characters.shape[1])
        places = (steps + 1) * (characters > 0), lengths[:, None] - steps
        parts = [_one_hot(characters, alphabet_size(self._alphabet))]
        parts += [_one_hot(place.clip(0, PLACES), PLACES) for place in places]
        inputs = np.pad(np.concatenate(parts, axis=2), ((0, 0), (WIDEST - 1,) * 2, (0, 0)))
        pooled = []
        for width in range(1, WIDEST + 1):
            filters = self._weights[f"reader.filters.{width - 1}.weight"]
            windows = sliding_window_view(inputs, width, axis=1).swapaxes(2, 3)
            responses = windows.reshape(-1, filters.shape[1]) @ filters.T
            pooled.append(responses.reshape(len(words), -1, len(filters)).max(axis=1))
        return np.hstack(pooled).clip(min=0)

    def keys(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return a vector of length 1 for each state, which is near that of the word it hides."""
        keys = self._layer("key.2", self._layer("key.0", states).clip(min=0))
        keys /= np.linalg.norm(keys, axis=1, keepdims=True).clip(min=1e-12)
        return keys

    def candidates(
        self, states: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
        """Return the unnormalised log-probabilities and the rows of the likeliest known words."""
        known, count = self._known, min(CANDIDATES, len(self.vectors))
        scores = np.pad(SHARPNESS * self.keys(states), ((0, 0), (0, 1)), constant_values=1) @ known
        # The best words lie in the buckets with the best maxima, so only those are searched.
        maxima = scores.reshape(len(scores), -1, BUCKETS).max(axis=1)
        buckets = np.argpartition(-maxima, count)[:, :count, None]
        rows = (buckets + np.arange(0, known.shape[1], BUCKETS)).reshape(len(scores), -1)
        scores = np.take_along_axis(scores, rows, axis=1)
        best = np.argpartition(-scores, count - 1)[:, :count]
        return np.take_along_axis(scores, best, axis=1), np.take_along_axis(rows, best, axis=1)

    @cached_property
    def _alphabet(self) -> str:
        return str(self.arrays["alphabet"])

    @cached_property
    def _weights(self) -> dict[str, NDArray[np.float32]]:
        return {name: own.astype(np.float32) for name, own in self.arrays.items() if "." in name}

    @cached_property
    def _known(self) -> NDArray[np.float32]:
        """A column for each known word: its key, then its log-frequency. Spare ones never win."""
        keys = self.arrays["keys"]
        known = np.zeros((keys.shape[1] + 1, -(-len(keys) // BUCKETS) * BUCKETS), np.float32)
        known[-1] = -1e9
        known[:-1, : len(keys)], known[-1, : len(keys)] = keys.T, self.arrays["priors"].clip(-1e6)
        return known

    def _layer(self, name: str, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]


def _one_hot(numbers: NDArray[np.int64], size: int) -> NDArray[np.float32]:
    return np.eye(size + 1, dtype=np.float32)[:, 1:][numbers]  # 0 is padding, and has no place
