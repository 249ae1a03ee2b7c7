"""Two ways for a GRU to get its word embeddings: from a table, or from characters."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from offenseval_features.composer.alphabet import PAPER_ALPHABET, alphabet_size
from offenseval_features.composer.devices import device
from offenseval_features.composer.networks import LstmReader, one_hot, spell
from offenseval_features.vectors.store import VectorStore

RANDOM_RANGE = 0.05  # of the words that the vectors lack, and of the OOV token


class WordTable(nn.Module):
    """An embedding for each training word, and one last row, OOV, for all other words."""

    def __init__(self, words: Sequence[str], store: VectorStore) -> None:
        super().__init__()
        self.rows = {word: row for row, word in enumerate(words)}
        self.size = store.dimensions
        self.table = nn.Embedding(len(words) + 1, self.size, sparse=True)
        nn.init.uniform_(self.table.weight, -RANDOM_RANGE, RANDOM_RANGE)
        found = store.rows(words)
        present = np.flatnonzero(found >= 0)
        self.table.weight.data[present] = torch.from_numpy(store.matrix[found[present]])

    def forward(self, words: Sequence[str]) -> Tensor:
        rows = [self.rows.get(word, len(self.rows)) for word in words]
        embeddings: Tensor = self.table(torch.tensor(rows, device=device()))
        return embeddings


class CharToWord(nn.Module):
    """Ling et al.'s C2W: a linear layer above a 2-layer biLSTM that reads the word."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.size = 2 * units
        self.reader = LstmReader(alphabet_size(PAPER_ALPHABET), units)
        self.output = nn.Linear(self.reader.size, self.size)

    def forward(self, words: Sequence[str]) -> Tensor:
        characters, lengths = spell(words, PAPER_ALPHABET)
        states = self.reader(one_hot(characters, alphabet_size(PAPER_ALPHABET)), lengths)
        embeddings: Tensor = self.output(states)
        return embeddings
