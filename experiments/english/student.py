"""Train the context network with torch. `offenseval/model/network.py` describes its layers."""

import numpy as np
import torch
from mix import OUTPUTS
from teacher import batches_by_length, rated_loss
from torch import nn
from tqdm import tqdm

from offenseval.model.context import Context
from offenseval.model.network import FADING_BITS, HIGHEST_SCORE, LAYERS, PASSAGE
from offenseval_features.vectors.store import load_vectors

BATCH, RATE = 256, 4e-3
CORRECTED_USES = 4  # a word used so often learns a correction to its projected vector
HIDDEN_WORDS = 0.03  # of the tokens, the share that training shows as unknown
UNCORRECTED_WORDS = 0.25  # and the share shown without their correction, as rare words are
SCORE_INPUT = 3 / HIGHEST_SCORE  # turns a word's score in the table into an input
LARGEST_WEIGHT, USUAL_STATE = 1_023, 3_000  # as integers. `dense` cuts a state at 8,191
RARE_STEP = 8  # the rows of words with no correction are rounded to this, which halves the file
OUTPUT_WEIGHTS = torch.tensor([3.0 if name == "label" else 0.5 for name in OUTPUTS])


class Student(nn.Module):
    """Word 0 is padding, and word 1 is any unknown one. No layer has a bias."""

    def __init__(self, vectors, corrected, biases, width, channels):
        super().__init__()
        self.vectors, self.biases = vectors, biases
        self.places = torch.cumsum(corrected, 0) * corrected
        self.project = nn.Sequential(
            nn.Linear(vectors.shape[1], 128), nn.GELU(), nn.Linear(128, width - 1)
        )
        self.corrections = nn.Embedding(int(corrected.sum()) + 1, width - 1, padding_idx=0)
        nn.init.zeros_(self.corrections.weight)
        self.near = nn.Linear(3 * width, channels, bias=False)
        self.far = nn.Linear(3 * channels, channels, bias=False)
        self.hidden = nn.Linear(channels, channels, bias=False)
        self.outputs = nn.Linear(channels, len(OUTPUTS), bias=False)
        self.fading = 1 - torch.logspace(np.log10(0.5), np.log10(0.03), channels)

    def rows(self, words):
        """Return each word's numbers, but for its score in the table."""
        distinct, inverse = words.unique(return_inverse=True)
        projected = self.project(self.vectors[distinct].float())
        places = self.places[words]
        if self.training:
            places = places * (torch.rand(words.shape) > UNCORRECTED_WORDS)
        return nn.functional.embedding(inverse, projected) + self.corrections(places)

    def carried(self, states):
        """Return, for each token, the largest faded state of those before it."""
        powers = self.fading ** torch.arange(states.shape[1])[:, None]
        largest = (states / powers).transpose(1, 2).contiguous().cummax(2).values.transpose(1, 2)
        return nn.functional.pad((largest * powers)[:, :-1], (0, 0, 1, 0))

    def layers(self, words, scores):
        present = (words > 0)[..., None]
        inputs = torch.cat([self.rows(words), scores[..., None] * SCORE_INPUT], 2) * present
        padded = nn.functional.pad(inputs, (0, 0, 1, 1))
        near = self.near(torch.cat([padded[:, :-2], inputs, padded[:, 2:]], 2)).relu() * present
        around = [self.carried(near), near, self.carried(near.flip(1)).flip(1)]
        far = (self.far(torch.cat(around, 2)) * present).max(1).values.relu()
        hidden = self.hidden(nn.functional.dropout(far, 0.1, self.training)).relu()
        return near, far, hidden, self.outputs(hidden)

    def forward(self, words, scores):
        return self.layers(words, scores)[-1] + self.biases


class Passages:
    """Each post's words, numbered as `Student` does, and their scores in the table.

    Of a long post it keeps the passage around the strongest word.
    """

    def __init__(self, tokens, numbers, word_scores):
        self.words = torch.tensor(np.append(numbers[tokens.ids] + 2, 0))
        scores = word_scores[tokens.ids].clip(-HIGHEST_SCORE, HIGHEST_SCORE)
        self.scores = torch.tensor(np.append(scores, 0), dtype=torch.float32)
        self.starts, sizes = tokens.offsets[:-1].copy(), np.diff(tokens.offsets)
        for post in np.flatnonzero(sizes > PASSAGE):
            strongest = scores[self.starts[post] :][: sizes[post]].argmax()
            self.starts[post] += np.clip(strongest - PASSAGE // 2, 0, sizes[post] - PASSAGE)
        self.sizes = sizes.clip(max=PASSAGE)

    def batch(self, posts):
        steps = np.arange(max(1, self.sizes[posts].max()))
        places = np.where(steps < self.sizes[posts, None], self.starts[posts, None] + steps, -1)
        return self.words[places], self.scores[places]


def word_vectors(words):
    """Return unit GloVe vectors for padding, the unknown word and `words`, scaled for training."""
    store = load_vectors("glove")
    rows = store.rows(words)
    vectors = torch.tensor(store.matrix[rows] * (rows >= 0)[:, None])
    vectors = nn.functional.normalize(vectors) * vectors.shape[1] ** 0.5 / 2
    return nn.functional.pad(vectors, (0, 0, 2, 0)).half()


def train(words, passages, targets, weights, biases, width, channels, epochs, seed=0):
    """Return the trained network. A post of weight w is seen w times an epoch, on average."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    corrected = torch.bincount(passages.words, minlength=len(words) + 2) >= CORRECTED_USES
    corrected[0] = False
    student = Student(word_vectors(words), corrected, torch.tensor(biases), width, channels)
    plan = []
    for _ in range(epochs):
        posts = np.repeat(np.arange(len(weights)), (weights + rng.random(len(weights))).astype(int))
        plan += [posts[rows] for rows in batches_by_length(passages.sizes[posts], BATCH, rng)]
    optimiser = torch.optim.AdamW(student.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, len(plan), pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    targets = torch.tensor(targets, dtype=torch.float32)
    torch.set_flush_denormal(True)
    for posts in tqdm(plan, "network", mininterval=60):
        numbers, scores = passages.batch(posts)
        hidden = (torch.rand(numbers.shape) < HIDDEN_WORDS) & (numbers > 0)
        logits = student(torch.where(hidden, 1, numbers), scores)
        rated_loss(logits, targets[posts], OUTPUT_WEIGHTS).backward()
        nn.utils.clip_grad_norm_(student.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return student.eval()


@torch.inference_mode()
def in_integers(student, passages, tokeniser):
    """Return the network as a scorer that reads every post, and leaves nothing of the table."""
    words = torch.arange(1, len(student.vectors))
    rows = torch.cat([student.rows(part) for part in words.split(20_000)]).numpy()
    scale = 127 / float(np.quantile(np.abs(rows[:20_000]), 0.9999))
    steps = np.where(student.places[1:] > 0, 1, RARE_STEP)[:, None]
    rows = (np.rint(rows * scale / steps) * steps).clip(-127, 127).astype(np.int8)
    score_scale = SCORE_INPUT * scale

    weights, shifts = {}, []
    samples = student.layers(*passages.batch(np.arange(4_000)))
    for name, states in zip(LAYERS, samples, strict=True):
        own = getattr(student, name).weight.numpy().T
        gain = LARGEST_WEIGHT / np.abs(own).max()
        weights[name] = np.rint(own * gain).astype(np.int16)
        shifts.append(int(np.log2(float(states.abs().max()) * scale * gain / USUAL_STATE)))
        scale *= gain / 2 ** shifts[-1]
    fading = (student.fading.numpy() * 2**FADING_BITS).astype(np.int16)
    nothing, scales = np.zeros(len(OUTPUTS)), np.full(len(OUTPUTS), 1 / scale, float)
    shifts = np.array(shifts, np.int16)
    return Context(tokeniser, rows, weights, shifts, fading, score_scale, -1e9, nothing, scales)
