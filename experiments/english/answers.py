"""Ask the teachers about posts.

Their answers are kept in `answers/`, by a hash of each post, so a teacher is needed only for new
posts. Delete a file there to ask a new teacher about them all.
"""

import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import teacher
import torch
from mix import OUTPUTS
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from offenseval_features.storage import atomic

FOLDER = Path(__file__).with_name("answers")
STEP = 1 / 8  # a logit is kept as a whole number of these
PART = 4_000


class ToxicBert(torch.nn.Module):
    """`unitary/toxic-bert` as a teacher of the label alone."""

    def __init__(self):
        super().__init__()
        self.tokeniser = AutoTokenizer.from_pretrained("unitary/toxic-bert")
        self.model = AutoModelForSequenceClassification.from_pretrained("unitary/toxic-bert")

    encode = teacher.Teacher.encode

    def forward(self, ids):
        batch = self.tokeniser.pad({"input_ids": ids}, return_tensors="pt")
        return self.model(**batch).logits[:, :1]


@cache
def quantised(data, name):
    model = ToxicBert().eval() if name == "toxic-bert" else teacher.tuned(data, name)
    with warnings.catch_warnings(action="ignore"):  # torch will drop this way to quantise
        setting = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        return torch.ao.quantization.quantize_dynamic(model, setting)


@torch.inference_mode()
def read(model, texts):
    ids = model.encode(texts)
    plan = teacher.batches_by_length(np.array(list(map(len, ids))), 32)
    logits = torch.cat([model([ids[row] for row in rows]) for rows in plan]).numpy()
    return logits[np.concatenate(plan).argsort()]


def keys(texts):
    return pd.util.hash_array(np.array(texts, object))


def ask(data, name, texts):
    """Return a teacher's logits for some distinct texts, by their `keys`."""
    path = FOLDER / f"{name}.parquet"
    known = pd.read_parquet(path) if path.exists() else pd.DataFrame(index=keys([]))
    new = texts[~pd.Index(keys(texts)).isin(known.index)].tolist()
    for start in tqdm(range(0, len(new), PART), name, disable=not new):
        part = new[start : start + PART]
        steps = (read(quantised(data, name), part) / STEP).round().clip(-127, 127)
        answers = pd.DataFrame(steps.astype(np.int8), keys(part), OUTPUTS[: steps.shape[1]])
        known = pd.concat([known, answers]).astype(np.int8).sort_index()
        with atomic(path) as partial:
            known.to_parquet(partial, compression="zstd")
    return known.loc[keys(texts)] * STEP
