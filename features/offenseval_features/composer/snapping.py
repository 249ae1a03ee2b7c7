"""Beyond the paper: a composer that snaps a disguised spelling to the word that it hides.

A network that is trained by mean squared error alone has to memorise every word's vector, and gives
a blur of them. This one also learns a key for each spelling, such that a disguise's key lies near
its word's. A composed vector is then the mean of the likeliest words' own vectors, weighted by
their probabilities. The paper's output takes the share of "none of the known words".
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from offenseval_features.composer.devices import device, inferring
from offenseval_features.composer.examples import Examples
from offenseval_features.composer.model import WORDS_AT_ONCE, Composer
from offenseval_features.composer.networks import one_hot
from offenseval_features.group import Arrays

KEY_SIZE = 64
SHARPNESS = 30.0  # turns the cosine of two keys into a log-likelihood
PLACES = 10
CANDIDATES = 8
UNSNAPPED = 0.08  # the share of disguises for which "none of the known words" is likeliest
CALIBRATION_WORDS = 1_000


class SnappingComposer(Composer):
    """A CNN composer with a wide alphabet, trained to find known words behind their disguises."""

    form, symbols, disguised = "cnn", True, 1.0

    def __init__(
        self, *, units: int = 128, steps: int = 1_250, batch_size: int = 256, seed: int = 0
    ) -> None:
        self.units = units
        self.steps = steps
        self.batch_size = batch_size
        self.seed = seed

    def export(self) -> Arrays:
        """Return what `fit` learnt, but for the known words' vectors, which the caller has."""
        return {
            **super().export(),
            "keys": self.keys_.half().cpu().numpy(),
            "priors": self.priors_.cpu().numpy(),
            "floor": np.array(self.floor_),
        }

    def restore(self, arrays: Arrays) -> Self:
        """Become fitted from what `export` returned, with the known words' `vectors` added."""
        super().restore(arrays)
        self.keys_, self.priors_, self.vectors_ = (
            torch.tensor(arrays[name], dtype=torch.float32, device=device())
            for name in ("keys", "priors", "vectors")
        )
        self.floor_ = float(arrays["floor"])
        return self

    def _build(self, dimensions: int) -> nn.ModuleDict:
        network = super()._build(dimensions)
        network["key"] = nn.Sequential(
            nn.Linear(4 * self.units, 4 * self.units),
            nn.ReLU(),
            nn.Linear(4 * self.units, KEY_SIZE),
        )
        return network

    def _inputs(self, characters: Tensor, lengths: Tensor) -> Tensor:
        """Add each character's place from either end, which is all that stars leave of a word."""
        steps = torch.arange(characters.shape[1], device=device())
        places = (steps + 1) * (characters > 0), (lengths[:, None] - steps).relu()
        marks = [one_hot(place.clamp(max=PLACES), PLACES) for place in places]
        return torch.cat([super()._inputs(characters, lengths), *marks], dim=2)

    def _keys(self, states: Tensor) -> Tensor:
        return functional.normalize(self.network_["key"](states).float())

    def _loss(self, examples: Examples) -> Tensor:
        rows = examples.draw_alike(self.batch_size)
        plain = [examples.words[row] for row in rows]
        states = self._states(plain + examples.disguise(plain, self.disguised))
        words, disguises = self._keys(states).chunk(2)
        with torch.autocast(device().type, enabled=False):
            scores = SHARPNESS * disguises @ words.T
        finding = functional.cross_entropy(scores, torch.arange(len(rows), device=device()))
        composed = self.network_["vector"](states[: len(rows)]).float()
        return finding + functional.mse_loss(composed, examples.targets(rows))

    def _finish(self, examples: Examples) -> None:
        words = examples.words
        parts = (words[at : at + WORDS_AT_ONCE] for at in range(0, len(words), WORDS_AT_ONCE))
        with inferring():
            # Rounded as they are stored, so that a restored composer gives the same vectors.
            self.keys_ = (
                torch.cat([self._keys(self._states(part)) for part in parts]).half().float()
            )
            self.priors_ = torch.tensor(examples.shares, dtype=torch.float32, device=device()).log()
            self.vectors_ = examples.vectors
            drawn = [words[row] for row in examples.draw_words(CALIBRATION_WORDS)]
            scores, _ = self._candidates(self._states(examples.disguise(drawn, self.disguised)))
            self.floor_ = float(scores[:, 0].quantile(UNSNAPPED))

    def _candidates(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Return the unnormalised log-probabilities and the rows of the likeliest known words."""
        scores = torch.addmm(self.priors_, self._keys(states), self.keys_.T, alpha=SHARPNESS)
        best, rows = scores.topk(min(CANDIDATES, len(self.keys_)))
        return best, rows

    def _compose(self, words: Sequence[str]) -> Tensor:
        states = self._states(words)
        scores, rows = self._candidates(states)
        chances = functional.pad(scores, (0, 1), value=self.floor_).softmax(dim=1)
        unsnapped = self.spread_ * self.network_["vector"](states)
        choices = torch.cat([self.vectors_[rows], unsnapped[:, None]], dim=1)
        return (chances[:, :, None] * choices).sum(dim=1)
