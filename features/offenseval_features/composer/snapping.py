"""Beyond the paper: a composer that snaps a disguised spelling to the word that it hides.

A network that is trained by mean squared error alone has to memorise every word's vector, and gives
a blur of them. This one also learns a key for each spelling, such that a disguise's key lies near
its word's. A composed vector is then the mean of the likeliest words' own vectors, weighted by
their probabilities. The paper's output takes the share of "none of the known words".
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from offenseval_features.composer.devices import device
from offenseval_features.composer.examples import Examples
from offenseval_features.composer.model import WORDS_AT_ONCE, Composer
from offenseval_features.composer.networks import one_hot
from offenseval_features.composer.snapper import PLACES, SHARPNESS, Snapper

KEY_SIZE = 64
UNSNAPPED = 0.08  # the share of disguises for which "none of the known words" is likeliest
CALIBRATION_WORDS = 1_000


class SnapperTrainer(Composer):
    """A CNN with a wide alphabet, trained to find known words. `fit` leaves a `snapper_`."""

    form, symbols, disguised = "cnn", True, 1.0

    def __init__(
        self, *, units: int = 128, steps: int = 1_250, batch_size: int = 256, seed: int = 0
    ) -> None:
        self.units = units
        self.steps = steps
        self.batch_size = batch_size
        self.seed = seed

    def _build(self, dimensions: int) -> nn.ModuleDict:
        network = super()._build(dimensions)
        network["key"] = nn.Sequential(
            nn.Linear(4 * self.units, 4 * self.units),
            nn.ReLU(),
            nn.Linear(4 * self.units, KEY_SIZE),
        )
        return network

    def _inputs(self, characters: Tensor, lengths: Tensor) -> Tensor:
        """Add each character's distance from both ends, which helps with words such as f***."""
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
        words, vectors = examples.words, examples.vectors.cpu().numpy()
        reader = Snapper(self.export(), vectors)
        parts = (words[at : at + WORDS_AT_ONCE] for at in range(0, len(words), WORDS_AT_ONCE))
        keys = np.vstack([reader.keys(reader.states(part)) for part in parts], dtype=np.float16)
        with np.errstate(divide="ignore"):  # a word may have a count of 0
            priors = np.log(examples.shares, dtype=np.float32)
        arrays = {**reader.arrays, "keys": keys, "priors": priors}
        drawn = [words[row] for row in examples.draw_words(CALIBRATION_WORDS)]
        states = reader.states(examples.disguise(drawn, self.disguised))
        scores, _ = Snapper(arrays, vectors).candidates(states)
        floor = np.array(np.quantile(scores.max(axis=1), UNSNAPPED))
        self.snapper_ = Snapper(arrays | {"floor": floor}, vectors)
