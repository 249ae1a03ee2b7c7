"""The networks that read a word's characters (Mishra et al. 2018, Figure 1).

No network's output for a word depends on how far the word is padded, nor on the rest of its batch.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from offenseval_features.composer.alphabet import MAX_WORD, number_characters
from offenseval_features.composer.devices import device

CNN_WIDTHS = (1, 2, 3, 4)
CONTEXT_UNITS = 64
# Words are read in groups of similar length, so that little of the work is padding.
LENGTH_BANDS = (0, 5, 8, 12, 1_000)


def spell(
    texts: Sequence[str], alphabet: str, limit: int | None = MAX_WORD
) -> tuple[Tensor, Tensor]:
    """Return what `number_characters` does, as tensors on the device."""
    numbers, lengths = number_characters(texts, alphabet, limit)
    return torch.from_numpy(numbers).to(device()), torch.from_numpy(lengths).to(device())


def one_hot(characters: Tensor, size: int) -> Tensor:
    """Return one-hot rows for character numbers, and zeros for the padding, which is number 0."""
    return functional.embedding(characters, torch.eye(size + 1, device=characters.device)[:, 1:])


class BiLstm(nn.Module):
    """A bidirectional LSTM over padded sequences. Packed ones take a slower path on a CPU."""

    def __init__(self, inputs: int, units: int, layers: int) -> None:
        super().__init__()
        sizes = [inputs] + [2 * units] * (layers - 1)
        self.ahead = nn.ModuleList(nn.LSTM(size, units, batch_first=True) for size in sizes)
        self.back = nn.ModuleList(nn.LSTM(size, units, batch_first=True) for size in sizes)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Return the forward and the backward state at each position."""
        count, width, _ = inputs.shape
        steps = torch.arange(width, device=inputs.device)
        mirrored = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        order = (mirrored + width * torch.arange(count, device=inputs.device)[:, None]).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, order).view(count, width, -1)

        states: tuple[Tensor, ...] = (inputs,)
        for ahead, back in zip(self.ahead, self.back, strict=True):
            below = torch.cat(states, dim=2)
            states = ahead(below)[0], reverse(back(reverse(below))[0])
        return states[0], states[1]


class WordEncoder(nn.Module):
    """Turns each word's characters into one state of `size` numbers."""

    size: int

    def read(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Return the states of words of similar length."""
        raise NotImplementedError

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Return a state for each word of `inputs`: words × characters × numbers."""
        bands = [
            torch.nonzero((lengths > low) & (lengths <= high)).flatten()
            for low, high in pairwise(LENGTH_BANDS)
        ]
        states = [
            self.read(inputs[:, : int(lengths[rows].max())].index_select(0, rows), lengths[rows])
            for rows in bands
            if len(rows)
        ]
        return torch.cat(states).index_select(0, torch.cat(bands).argsort())


class LstmReader(WordEncoder):
    """The last forward and backward states of a 2-layer bidirectional LSTM."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.lstm = BiLstm(inputs, units, layers=2)
        self.size = 2 * units

    def read(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        ahead, back = self.lstm(inputs, lengths)
        return torch.cat([ahead[torch.arange(len(lengths)), lengths - 1], back[:, 0]], dim=1)


class CnnReader(WordEncoder):
    """`units` filters of each width from 1 to 4, max-pooled over the word."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        # With no bias, a window of padding gives 0, which the rectifier gives in any case.
        self.filters = nn.ModuleList(nn.Linear(w * inputs, units, bias=False) for w in CNN_WIDTHS)
        self.size = len(CNN_WIDTHS) * units

    def read(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        pooled = []
        for width, filters in zip(CNN_WIDTHS, self.filters, strict=True):
            padded = functional.pad(inputs, (0, 0, width - 1, width - 1))
            places = inputs.shape[1] + width - 1
            windows = torch.cat([padded[:, at : at + places] for at in range(width)], dim=2)
            # As an image with its channels last, which torch pools with vector instructions.
            image = filters(windows)[:, None].permute(0, 3, 1, 2)
            pooled.append(functional.max_pool2d(image, (1, places)).flatten(1))
        return torch.cat(pooled, dim=1).relu()


class ContextEncoder(nn.Module):
    """Represents each character of a post by the mean of a biLSTM's two states."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.lstm = BiLstm(inputs, CONTEXT_UNITS, layers=1)

    def forward(self, posts: Tensor, lengths: Tensor, spans: Tensor) -> Tensor:
        """Return the characters of the words at `spans`, whose rows are (post, start, length)."""
        ahead, back = self.lstm(posts, lengths)
        post, start, length = spans.T[:, :, None]
        steps = torch.arange(int(length.max()), device=posts.device)
        places = post * posts.shape[1] + start + torch.minimum(steps, length - 1)
        return functional.embedding(places, ((ahead + back) / 2).flatten(0, 1))
