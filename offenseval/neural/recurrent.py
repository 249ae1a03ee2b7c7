"""The 2-layer GRU that all ten methods rest on, trained with early stopping."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from offenseval.neural.embeddings import CharToWord, WordTable
from offenseval_features.composer.devices import device, fast_products, inferring
from offenseval_features.composer.examples import Posts
from offenseval_features.composer.model import Composer
from offenseval_features.progress import track

BATCH_SIZE = 64
LEARNING_RATE = 1e-3
DROPOUT = 0.5
PATIENCE = 3  # epochs without a lower validation loss


@dataclass(frozen=True)
class Summaries:
    """A network's outputs, with a row for each post."""

    hs: NDArray[np.float32]  # the last hidden state
    ws: NDArray[np.float32]  # the L2-normalised sum of the embeddings
    probabilities: NDArray[np.float32]


class Recurrent(nn.Module):
    """Word embeddings, a 2-layer GRU, and a softmax layer on its last state."""

    def __init__(self, embedder: WordTable | CharToWord, units: int, classes: int) -> None:
        super().__init__()
        self.embedder = embedder
        self.gru = nn.GRU(embedder.size, units, num_layers=2)
        self.output = nn.Linear(units, classes)
        for name, weights in self.named_parameters():
            if "bias" in name:
                nn.init.zeros_(weights)
            elif "table" not in name:
                nn.init.xavier_uniform_(weights)

    def forward(self, posts: Posts, composer: Composer | None = None) -> tuple[Tensor, ...]:
        """Return each post's last state, sum of embeddings and class scores."""
        distinct: dict[str, int] = {}
        places = [distinct.setdefault(word, len(distinct)) for post in posts for word in post]
        tokens = self.embedder(list(distinct)).index_select(0, _tensor(places))
        if composer is not None and isinstance(self.embedder, WordTable):
            known = self.embedder.rows
            unseen = _tensor([word not in known for post in posts for word in post])
            tokens[unseen] = _tensor(composer.compose_unknown(posts, known))
        lengths = _tensor([len(post) for post in posts])
        used = torch.arange(int(lengths.max()), device=device()) < lengths[:, None]
        padded = tokens.new_zeros(*used.shape, tokens.shape[1]).index_put((used,), tokens)
        inputs = self._dropout(padded.transpose(0, 1))
        last = self.gru(inputs)[0][lengths - 1, torch.arange(len(posts))]
        return last, padded.sum(dim=1), self.output(self._dropout(last))

    def _dropout(self, values: Tensor) -> Tensor:
        """Drop the same numbers at each word of a post, as Keras does in its recurrent layers."""
        return values * functional.dropout(
            values.new_ones(values.shape[-2:]), DROPOUT, self.training
        )

    def summarise(self, posts: Posts, composer: Composer | None = None) -> Summaries:
        """Summarise each post. `composer` gives vectors to the words that training never saw."""
        self.eval()
        order = np.argsort([len(post) for post in posts], kind="stable")
        with inferring():
            parts = [self([posts[row] for row in rows], composer) for rows in _cut(order, 256)]
            states, sums, scores = (torch.cat(part).cpu() for part in zip(*parts, strict=True))
            outputs = states, functional.normalize(sums), scores.softmax(dim=1)
        return Summaries(*(output.numpy()[order.argsort()] for output in outputs))

    def learn(
        self, posts: Posts, labels: NDArray[np.int64], held: NDArray[np.bool_], max_epochs: int
    ) -> None:
        """Train on the posts that are not `held`, and keep the epoch that does best on those."""
        self.to(device())
        table = [weights for name, weights in self.named_parameters() if "table" in name]
        dense = [weights for name, weights in self.named_parameters() if "table" not in name]
        optimisers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(dense, LEARNING_RATE, fused=True)
        ]
        if table:
            optimisers.append(torch.optim.SparseAdam(table, LEARNING_RATE))
        validation = [posts[row] for row in np.flatnonzero(held).tolist()]
        lengths = np.array([len(post) for post in posts])
        self.losses: list[float] = []
        for epoch in track(range(max_epochs), "Training the GRU"):
            self.train()
            for rows in _batches(np.flatnonzero(~held), lengths):
                self.zero_grad()
                with fast_products():
                    scores = self([posts[row] for row in rows])[2]
                torch.autograd.backward(
                    functional.cross_entropy(scores.float(), _tensor(labels[rows]))
                )
                nn.utils.clip_grad_norm_(dense, 5.0)
                for optimiser in optimisers:
                    optimiser.step()
            right = self.summarise(validation).probabilities[range(len(validation)), labels[held]]
            self.losses.append(float(-np.log(right + 1e-9).mean()))
            best_epoch = int(np.argmin(self.losses))
            if best_epoch == epoch:
                best = deepcopy(self.state_dict())
            elif epoch - best_epoch >= PATIENCE:
                break
        self.zero_grad()
        self.load_state_dict(best)


def _tensor(values: Any) -> Tensor:
    return torch.as_tensor(values, device=device())


def _cut(rows: NDArray[np.int64], size: int) -> list[NDArray[np.int64]]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _batches(rows: NDArray[np.int64], lengths: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """Yield batches of posts of similar length, in random order."""
    blurred = lengths[rows] * (1 + 0.3 * torch.rand(len(rows)).numpy())
    batches = _cut(rows[blurred.argsort()], BATCH_SIZE)
    for index in torch.randperm(len(batches)).tolist():
        yield batches[index]
