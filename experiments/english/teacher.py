"""Tune the transformers that teach the shipped model, on every output at once.

Each saves itself every few minutes, and a new run goes on from there.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from corpora import WORK, arguments
from mix import OUTPUTS, real_posts, written_posts
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer


class Stage(NamedTuple):
    """One pass over some posts. The rate warms up, then falls to `last_rate` of its peak."""

    share: float  # of the real posts in `DRAWN`
    olid_share: float
    written_share: float
    last_rate: float


class Course(NamedTuple):
    encoder: str
    rate: float
    frozen_layers: int
    stages: tuple[Stage, ...]


COURSES = {
    # Small enough to read every written post, and all that are made from them.
    "minilm": Course(
        "sentence-transformers/all-MiniLM-L6-v2",
        rate=1.2e-4,
        frozen_layers=0,
        stages=(Stage(1, 1, 0, 0.6), Stage(0.4, 0.4, 1.5, 0)),
    ),
    # Four times the size, for real posts.
    "roberta": Course(
        "distilbert/distilroberta-base",
        rate=5e-5,
        frozen_layers=2,
        stages=(Stage(0.35, 1, 0.06, 0.6), Stage(0.2, 0.6, 0.06, 0)),
    ),
}
BATCH, MAX_TOKENS = 32, 72
SAVE_EVERY = 200  # steps
# How many posts of each source a stage draws, if its shares are 1.
DRAWN = {
    "OLID": 11_000, "SOLID A": 1_500, "SOLID A, cut": 1_500, "SOLID B": 1_200, "SOLID C": 800,
    "dynahate": 8_000, "measuring": 3_000, "gab": 1_200, "edos": 1_800, "implicit": 600,
    "identity groups": 600, "stormfront": 700, "HateXplain": 400, "Jigsaw": 3_000,
    "Jigsaw, lower case": 1_500, "news comments": 3_000, "web sentences": 1_500, "Reddit": 1_500,
    "game chat": 4_000, "GitHub": 500, "emotions": 1_500, "assistant": 500, "rewrites": 600,
}  # fmt: skip
WEIGHTS = torch.tensor([2.0 if name == "label" else 0.6 for name in OUTPUTS])


class Teacher(torch.nn.Module):
    """The encoder, with a logit for each output over its mean and its largest states."""

    def __init__(self, course):
        super().__init__()
        self.tokeniser = AutoTokenizer.from_pretrained(course.encoder)
        self.encoder = AutoModel.from_pretrained(
            course.encoder,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0,
            hidden_dropout_prob=0,
        )
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[: course.frozen_layers].requires_grad_(False)
        self.heads = torch.nn.Linear(2 * self.encoder.config.hidden_size, len(OUTPUTS))

    def encode(self, texts):
        return [own[:MAX_TOKENS] for own in self.tokeniser(list(texts))["input_ids"]]

    def forward(self, ids):
        batch = self.tokeniser.pad({"input_ids": ids}, return_tensors="pt")
        states, present = (
            self.encoder(**batch).last_hidden_state,
            batch["attention_mask"][..., None],
        )
        mean = (states * present).sum(1) / present.sum(1)
        return self.heads(torch.cat([mean, (states - 99 * (1 - present)).amax(1)], 1))


def batches_by_length(lengths, size, rng=None):
    """Return runs of rows of like length, shuffled if there is an `rng`."""
    order = np.argsort(lengths * (rng.uniform(1, 1.15, len(lengths)) if rng else 1), kind="stable")
    runs = [order[start : start + size] for start in range(0, len(order), size)]
    return [runs[number] for number in rng.permutation(len(runs))] if rng else runs


def rated_loss(logits, targets, weights):
    """Return the mean over posts of the log loss of the outputs that are rated."""
    losses = torch.nn.functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), reduction="none"
    )
    return (losses * ~targets.isnan() * weights).sum() / len(targets)


def draw(data, stage, seed):
    """Draw short rated posts from each source, with more of those that are OFF or threaten."""
    posts = real_posts(data)
    posts = posts[(posts["text"].str.len() < 280) & posts[OUTPUTS[:5]].notna().any(axis=1)]
    interest = 1 + 0.5 * (posts["label"] > 0.5) + 5 * (posts["threat"] > 0.4)
    luck = np.random.default_rng(seed).exponential(size=len(posts)) / interest
    shares = np.where(posts["source"] == "OLID", stage.olid_share, stage.share)
    real = posts[luck.groupby(posts["source"]).rank() <= posts["source"].map(DRAWN) * shares]
    written = written_posts(data).sample(frac=1, random_state=seed)
    rows = np.arange(int(stage.written_share * len(written))) % len(written)
    return pd.concat([real, written.iloc[rows]])


def tune(teacher, posts, path, rate, last_rate):
    ids = teacher.encode(posts["text"])
    targets = torch.tensor(posts[OUTPUTS].to_numpy(np.float32))
    plan = batches_by_length(np.array(list(map(len, ids))), BATCH, np.random.default_rng(0))
    optimiser = torch.optim.AdamW([p for p in teacher.parameters() if p.requires_grad], fused=True)
    partial, done = path.with_suffix(".partial"), 0
    if partial.exists():
        done, own_state, optimiser_state = torch.load(partial)
        teacher.load_state_dict(own_state)
        optimiser.load_state_dict(optimiser_state)
    for step in tqdm(range(done, len(plan)), path.stem, mininterval=60):
        part = np.interp(step, [0, 50, len(plan)], [0.02, 1, last_rate])
        optimiser.param_groups[0]["lr"] = rate * float(part)
        rows = plan[step]
        rated_loss(teacher([ids[row] for row in rows]), targets[rows], WEIGHTS).backward()
        torch.nn.utils.clip_grad_norm_(teacher.parameters(), 5.0)
        optimiser.step()
        optimiser.zero_grad()
        if step % SAVE_EVERY == 0:
            torch.save((step + 1, teacher.state_dict(), optimiser.state_dict()), partial)
    torch.save(teacher.state_dict(), path)
    partial.unlink()


def tuned(data, name):
    """Return a teacher, after whichever stages are still to do."""
    torch.manual_seed(0)
    course = COURSES[name]
    teacher = Teacher(course)
    for number, stage in enumerate(course.stages, 1):
        path = WORK / f"{name}-{number}.pt"
        if path.exists():
            teacher.load_state_dict(torch.load(path))
        else:
            tune(teacher, draw(data, stage, number), path, course.rate, stage.last_rate)
    return teacher.eval()


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("name", choices=COURSES)
    given = parser.parse_args()
    tuned(given.data, given.name)
