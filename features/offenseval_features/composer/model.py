"""The paper's composer, in its three forms."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from offenseval_features.composer import networks
from offenseval_features.composer.alphabet import (
    MAX_WORD,
    PAPER_ALPHABET,
    alphabet_size,
    fold_look_alikes,
    has_letter,
    wide_alphabet,
)
from offenseval_features.composer.devices import device, fast_products, inferring, seeded
from offenseval_features.composer.examples import Examples, Posts
from offenseval_features.composer.networks import spell
from offenseval_features.exceptions import InputError
from offenseval_features.group import Arrays
from offenseval_features.progress import track

Vectors: TypeAlias = NDArray[np.float32]

FORMS = ("lstm", "cnn", "context")
LEARNING_RATE = 4e-3
WORDS_AT_ONCE = 512
POSTS_AT_ONCE = 64


@dataclass(eq=False, repr=False)
class Composer(BaseEstimator):
    """Learns to give a word's vector from its characters, by mean squared error.

    Parameters
    ----------
    form : "lstm" is a 2-layer biLSTM, "cnn" has filters of widths 1 to 4, and "context" is the
        biLSTM above an encoder that reads the whole post.
    units : the LSTM's units in each direction, or the CNN's filters of each width.
    symbols : whether the alphabet goes beyond the paper's letters and digits.
    disguised : the share of training words that are shown in a disguised spelling.
    steps, batch_size : the batches to train on, and the words in each, drawn by frequency.
    seed : the same seed gives the same weights on one machine.
    """

    form: str = "lstm"
    _: KW_ONLY
    units: int = 256
    symbols: bool = False
    disguised: float = 0.0
    steps: int = 600
    batch_size: int = 512
    seed: int = 0

    def fit(
        self,
        words: Sequence[str],
        vectors: ArrayLike,
        *,
        posts: Posts | None = None,
        withheld: Container[str] = (),
    ) -> Self:
        """Learn from `vectors`, which has a row for each of `words`.

        A word's frequency comes from `posts` (lists of words, which the context form needs), or
        else from Zipf's law, taking `words` to be commonest first.
        No disguise in `withheld` is trained on, so that those can test the composer.
        """
        targets = np.asarray(vectors, dtype=np.float32)
        if self.form not in FORMS:
            raise InputError(f"There is no form {self.form!r}. Choose from: {', '.join(FORMS)}.")
        if not len(words) or targets.ndim != 2 or len(targets) != len(words):
            raise InputError(
                f"Expected one vector for each of {len(words)} words, and at least one, "
                f"got an array of shape {targets.shape}."
            )
        if self.form == "context" and posts is None:
            raise InputError("The context form learns from whole posts. Pass posts=[[word, …], …].")
        self.alphabet_ = wide_alphabet(words) if self.symbols else PAPER_ALPHABET
        examples = Examples(words, targets, posts, withheld, self.seed)
        self.spread_ = examples.spread
        with seeded(self.seed):
            self.network_ = self._build(targets.shape[1]).to(device())
            optimiser = torch.optim.Adam(self.network_.parameters(), LEARNING_RATE, fused=True)
            for step in track(range(self.steps), "Training the composer"):
                rising, falling = (step + 1) / (0.05 * self.steps), 1 - step / self.steps
                optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(rising, falling)
                optimiser.zero_grad()
                with fast_products():
                    loss = self._loss(examples)
                torch.autograd.backward(loss)
                nn.utils.clip_grad_norm_(self.network_.parameters(), 1.0)
                optimiser.step()
        self._finish(examples)
        return self

    def compose(self, words: Sequence[str]) -> Vectors:
        """Return a vector for each word, taken alone."""
        check_is_fitted(self, "network_")
        if self.form == "context":
            return self.compose_unknown([[word] for word in words], known=())
        parts = (words[at : at + WORDS_AT_ONCE] for at in range(0, len(words), WORDS_AT_ONCE))
        return self._stack(self.network_["vector"](self._states(part)) for part in parts)

    def compose_unknown(self, posts: Posts, known: Container[str]) -> Vectors:
        """Return a vector for each word of each post that is not in `known`, in order."""
        check_is_fitted(self, "network_")
        if self.form != "context":
            return self.compose([word for post in posts for word in post if word not in known])
        wanted = [[word not in known for word in post] for post in posts]
        rows = [row for row, flags in enumerate(wanted) if any(flags)]
        parts = (rows[at : at + POSTS_AT_ONCE] for at in range(0, len(rows), POSTS_AT_ONCE))
        return self._stack(
            self._in_context([posts[r] for r in part], [wanted[r] for r in part]) for part in parts
        )

    def can_read(self, word: str) -> bool:
        """Say whether the word has a letter that the composer knows."""
        return has_letter(word, self.alphabet_, self.symbols)

    def export(self) -> Arrays:
        """Return what `fit` learnt, as plain arrays that `numpy.savez` stores without pickle."""
        check_is_fitted(self, "network_")
        weights = {name: value.cpu().numpy() for name, value in self.network_.state_dict().items()}
        return {"alphabet": np.array(self.alphabet_), "spread": np.array(self.spread_), **weights}

    def restore(self, arrays: Arrays) -> Self:
        """Become fitted from what a composer with the same parameters exported."""
        self.alphabet_, self.spread_ = str(arrays["alphabet"]), float(arrays["spread"])
        with seeded(self.seed):
            network = self._build(len(arrays["vector.2.bias"]))
        network.load_state_dict({name: torch.tensor(arrays[name]) for name in network.state_dict()})
        self.network_ = network.to(device())
        return self

    def _build(self, dimensions: int) -> nn.ModuleDict:
        inputs = self._inputs(*spell(["a"], self.alphabet_)).shape[2]
        network = nn.ModuleDict()
        if self.form == "context":
            network["encoder"] = networks.ContextEncoder(inputs)
            inputs = networks.CONTEXT_UNITS
        reader = networks.CnnReader if self.form == "cnn" else networks.LstmReader
        network["reader"] = made = reader(inputs, self.units)
        hidden = nn.Linear(made.size, 2 * self.units)
        network["vector"] = nn.Sequential(hidden, nn.Tanh(), nn.Linear(2 * self.units, dimensions))
        self.dimensions_ = dimensions
        return network

    def _loss(self, examples: Examples) -> Tensor:
        if self.form == "context":
            posts, rows = examples.draw_posts(self.batch_size)
            wanted = [[word in examples.rows for word in post] for post in posts]
            shown = [examples.disguise(post, self.disguised) for post in posts]
            composed = self._in_context(shown, wanted)
        else:
            rows = examples.draw_words(self.batch_size)
            spellings = examples.disguise([examples.words[row] for row in rows], self.disguised)
            composed = self.network_["vector"](self._states(spellings))
        return nn.functional.mse_loss(composed.float(), examples.targets(rows))

    def _finish(self, examples: Examples) -> None:
        """Learn whatever needs the trained network."""

    def _spelling(self, word: str) -> str:
        return fold_look_alikes(word, self.alphabet_) if self.symbols else word

    def _inputs(self, characters: Tensor, lengths: Tensor) -> Tensor:
        return networks.one_hot(characters, alphabet_size(self.alphabet_))

    def _states(self, words: Sequence[str]) -> Tensor:
        """Return the reader's state for each word, reading a repeated word once."""
        distinct: dict[str, int] = {}
        places = [distinct.setdefault(word, len(distinct)) for word in words]
        characters, lengths = spell(list(map(self._spelling, distinct)), self.alphabet_)
        states: Tensor = self.network_["reader"](self._inputs(characters, lengths), lengths)
        return states.index_select(0, torch.tensor(places, device=device()))

    def _in_context(self, posts: Posts, wanted: Sequence[Sequence[bool]]) -> Tensor:
        spans = []
        for row, (post, flags) in enumerate(zip(posts, wanted, strict=True)):
            start = 0
            for word, flag in zip(post, flags, strict=True):
                if flag:
                    spans.append((row, start, min(max(len(word), 1), MAX_WORD)))
                start += max(len(word), 1) + 1
        texts = [" ".join(self._spelling(word) or " " for word in post) for post in posts]
        characters, lengths = spell(texts, self.alphabet_, limit=None)
        places = torch.tensor(spans, device=device())
        encoded = self.network_["encoder"](self._inputs(characters, lengths), lengths, places)
        composed: Tensor = self.network_["vector"](self.network_["reader"](encoded, places[:, 2]))
        return composed

    def _stack(self, parts: Iterator[Tensor]) -> Vectors:
        """Compute the network's outputs, and join them at the scale of the known vectors."""
        none = np.empty((0, self.dimensions_), np.float32)
        with inferring():
            return np.concatenate([none, *((self.spread_ * part).cpu().numpy() for part in parts)])
