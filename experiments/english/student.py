"""Train the context network with torch. `offenseval/model/network.py` describes its layers."""

from itertools import pairwise

import numpy as np
import torch
from mix import OUTPUTS
from teacher import batches_by_length, rated_loss
from torch import nn
from tqdm import tqdm

from offenseval.model.context import Context
from offenseval.model.network import FADING_BITS, HIGHEST_SCORE, LAYERS, passage_at
from offenseval_features.text.scan import WORD
from offenseval_features.text.tokeniser import batches
from offenseval_features.vectors.store import load_vectors

BATCH, RATE = 256, 4e-3
MOST_PASSAGES = 4
CORRECTED_USES = 4  # a word used so often learns a correction to its projected vector
HIDDEN_WORDS = 0.03  # of the tokens, the share that training shows as unknown
UNCORRECTED_WORDS = 0.25  # and the share shown without their correction, as rare words are
SCORE_INPUT = 3 / HIGHEST_SCORE  # turns a word's score in the table into an input
LARGEST_WEIGHT, USUAL_STATE = 1_023, 3_000  # as integers. `dense` cuts a state at 8,191
RARE_STEP = 8  # the rows of words with no correction are rounded to this, which halves the file
OUTPUT_WEIGHTS = torch.tensor([{"label": 3.0, "threat": 1.0}.get(name, 0.5) for name in OUTPUTS])
LEAST_LABEL = 0.025  # or a post that it clears would rank below those that it never reads
# One targeted sentence makes a post targeted, so the network finds TIN, and its output is negated.
SIGNS = torch.tensor([-1.0 if name == "UNT" else 1.0 for name in OUTPUTS])


class Student(nn.Module):
    """Word 0 is padding, and word 1 is any unknown one. No layer has a bias."""

    def __init__(self, vectors, corrected, width, channels):
        super().__init__()
        self.vectors = vectors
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

    def forward(self, words, scores, posts):
        """Return what it adds to each post's logits: the highest of its passages' outputs."""
        outputs = self.layers(words, scores)[-1]
        highest = torch.zeros(int(posts.max()) + 1, len(OUTPUTS)).scatter_reduce(
            0, posts[:, None].expand_as(outputs), outputs, "amax", include_self=False
        )
        return highest * SIGNS


class Passages:
    """Each post's passages: their words, numbered as `Student` does, and their scores in the table.

    Of a long post it keeps the passages with the strongest words.
    """

    def __init__(self, model, texts):
        words, scores, spans, counts, done = [], [], [], [], 0
        passes = model.passes(("label",))
        for part in batches(texts):
            reading = passes.read(part)
            tokens, own = reading.batch.tokens, reading.word_scores
            for first, stop in pairwise(reading.batch.offsets.tolist()):
                found = self._spans(tokens, first, stop)
                if len(found) > MOST_PASSAGES:
                    found.sort(key=lambda span: -own[span[0] : span[1]].max())
                spans += [(start + done, end - start) for start, end in found[:MOST_PASSAGES]]
                counts.append(min(len(found), MOST_PASSAGES))
            words.append(tokens[:, WORD] + 2)
            scores.append(own.clip(-HIGHEST_SCORE, HIGHEST_SCORE))
            done += len(tokens)
        self.words = torch.tensor(np.concatenate([*words, [0]]))
        self.scores = torch.tensor(np.concatenate([*scores, [0]]), dtype=torch.float32)
        (self.starts, self.sizes), self.counts = np.array(spans).T, np.array(counts)
        self.firsts = np.cumsum(counts) - counts
        self.longest = np.maximum.reduceat(self.sizes, self.firsts)

    @staticmethod
    def _spans(tokens, start, stop):
        spans = []
        while start < stop or not spans:
            end, following = passage_at(tokens, start, stop)
            spans.append((start, end))
            start = following
        return spans

    def batch(self, posts):
        """Return the words and scores of these posts' passages, and each passage's post."""
        counts = self.counts[posts]
        owners = np.repeat(np.arange(len(posts)), counts)
        rows = np.arange(len(owners)) + (self.firsts[posts] - np.cumsum(counts) + counts)[owners]
        steps = np.arange(max(1, self.sizes[rows].max()))
        places = np.where(steps < self.sizes[rows, None], self.starts[rows, None] + steps, -1)
        return self.words[places], self.scores[places], torch.tensor(owners)


def word_vectors(words):
    """Return unit GloVe vectors for padding, the unknown word and `words`, scaled for training."""
    store = load_vectors("glove")
    rows = store.rows(words)
    vectors = torch.tensor(store.matrix[rows] * (rows >= 0)[:, None])
    vectors = nn.functional.normalize(vectors) * vectors.shape[1] ** 0.5 / 2
    return nn.functional.pad(vectors, (0, 0, 2, 0)).half()


def train(words, passages, targets, weights, starts, width, channels, epochs, seed=0):
    """Return the network that best adds to the logits in `starts`.

    A post of weight w is seen w times an epoch, on average.
    """
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    corrected = torch.bincount(passages.words, minlength=len(words) + 2) >= CORRECTED_USES
    corrected[0] = False
    student = Student(word_vectors(words), corrected, width, channels)
    plan = []
    for _ in range(epochs):
        posts = np.repeat(np.arange(len(weights)), (weights + rng.random(len(weights))).astype(int))
        plan += [posts[rows] for rows in batches_by_length(passages.longest[posts], BATCH, rng)]
    optimiser = torch.optim.AdamW(student.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, len(plan), pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    targets, starts = torch.tensor(targets), torch.tensor(starts)
    targets[:, 0].clamp_(min=LEAST_LABEL)
    torch.set_flush_denormal(True)
    for posts in tqdm(plan, "network", mininterval=60):
        numbers, scores, owners = passages.batch(posts)
        hidden = (torch.rand(numbers.shape) < HIDDEN_WORDS) & (numbers > 0)
        logits = starts[posts] + student(torch.where(hidden, 1, numbers), scores, owners)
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
    samples = student.layers(*passages.batch(np.arange(4_000))[:2])
    for name, states in zip(LAYERS, samples, strict=True):
        own = getattr(student, name).weight.numpy().T
        gain = LARGEST_WEIGHT / np.abs(own).max()
        weights[name] = np.rint(own * gain).astype(np.int16)
        shifts.append(int(np.log2(float(states.abs().max()) * scale * gain / USUAL_STATE)))
        scale *= gain / 2 ** shifts[-1]
    fading = (student.fading.numpy() * 2**FADING_BITS).astype(np.int16)
    nothing, scales = np.zeros(len(OUTPUTS)), SIGNS.double().numpy() / scale
    shifts = np.array(shifts, np.int16)
    return Context(tokeniser, rows, weights, shifts, fading, score_scale, -1e9, nothing, scales)
