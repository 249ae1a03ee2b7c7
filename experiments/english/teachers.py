"""Score posts with two transformers, whose confidences the shipped model learns from.

One is DistilRoBERTa, tuned here on OLID for all three tasks. The other is unitary/toxic-bert.
Each part is saved as it ends. The whole takes about 50 minutes of one core with bfloat16.
"""

import html

import numpy as np
import pandas as pd
from corpora import WORK, arguments, comments, olid, solid, tweets
from scipy.special import expit, softmax

from offenseval.data.tasks import TASKS

ENCODER, TOXIC_BERT = "distilbert/distilroberta-base", "unitary/toxic-bert"
HEADS = {"A": slice(0, 2), "B": slice(2, 4), "C": slice(4, 7)}
CLASS_WEIGHTS = {"A": [1, 1.3], "B": [1, 3.0], "C": [1.3, 1, 2.5]}
BATCH, EPOCHS, RATE, MAX_TOKENS, PART = 32, 2, 4e-5, 96, 4_000
UNLABELLED = -100
TOXIC_BERT_SOLID = 16_000  # of the posts that SOLID gives already cut


def load(name, **options):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokeniser = AutoTokenizer.from_pretrained(TOXIC_BERT if name == TOXIC_BERT else ENCODER)
    return tokeniser, AutoModelForSequenceClassification.from_pretrained(name, **options)


def encode(tokeniser, texts, limit=MAX_TOKENS):
    return tokeniser(list(map(html.unescape, texts)), truncation=True, max_length=limit)[
        "input_ids"
    ]


def batches(lengths):
    order = np.argsort(lengths, kind="stable")
    return [order[start : start + BATCH] for start in range(0, len(order), BATCH)]


def forward(tokeniser, model, ids, rows):
    batch = tokeniser.pad({"input_ids": [ids[row] for row in rows]}, return_tensors="pt")
    return model(**batch).logits.float()


def tune(data):
    import torch

    torch.manual_seed(0)
    tokeniser, model = load(ENCODER, num_labels=7)
    posts = olid(data, "A")
    targets = {}
    for task in HEADS:
        codes = olid(data, task)["label"].map(TASKS[task].labels.index)
        targets[task] = torch.tensor(
            codes.reindex(posts.index, fill_value=UNLABELLED).to_numpy(int)
        )
    ids, rng, plan = encode(tokeniser, posts["text"]), np.random.default_rng(0), []
    for _ in range(EPOCHS):
        epoch = batches(np.array(list(map(len, ids))) + rng.uniform(0, 8, len(ids)))
        plan += [epoch[number] for number in rng.permutation(len(epoch))]
    model.roberta.embeddings.requires_grad_(False)
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, len(plan), pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    model.train()
    for rows in plan:
        with torch.autocast("cpu", torch.bfloat16):
            logits = forward(tokeniser, model, ids, rows)
        loss = sum(
            torch.nn.functional.cross_entropy(
                logits[:, head],
                targets[task][rows],
                torch.tensor(CLASS_WEIGHTS[task]),
                reduction="sum",
            )
            for task, head in HEADS.items()
        )
        (loss / len(rows)).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    model.save_pretrained(WORK / "encoder")


def logits_of(tokeniser, model, texts, limit=MAX_TOKENS):
    import torch

    ids = encode(tokeniser, texts, limit)
    logits = np.zeros((len(ids), model.config.num_labels), np.float32)
    with torch.inference_mode():
        for rows in batches(list(map(len, ids))):
            logits[rows] = forward(tokeniser, model, ids, rows).numpy()
    return logits


def score(teacher, name, pools):
    folder = WORK / f"{teacher}-scores"
    folder.mkdir(parents=True, exist_ok=True)
    texts = pd.concat(pool["text"] for pool in pools).drop_duplicates()
    done = [part["text"] for part in map(pd.read_parquet, folder.glob("*.parquet"))]
    texts = texts[~texts.isin(pd.concat(done))] if done else texts
    if texts.empty:
        return
    tokeniser, model = load(name)
    model = model.eval().bfloat16()
    for number, start in enumerate(range(0, len(texts), PART), len(done)):
        part = texts.iloc[start : start + PART].tolist()
        table = pd.DataFrame(logits_of(tokeniser, model, part)).rename(columns=str)
        table.assign(text=part).to_parquet(folder / "partial")
        (folder / "partial").replace(folder / f"{number * PART:07d}.parquet")


def confidences(teacher):
    """Return each scored text's probabilities, with a column for each label."""
    parts = sorted((WORK / f"{teacher}-scores").glob("*.parquet"))
    logits = pd.concat(map(pd.read_parquet, parts)).drop_duplicates("text").set_index("text")
    if teacher == "toxic-bert":
        return pd.DataFrame({"OFF": expit(logits["0"])})
    columns = np.hstack([softmax(logits.to_numpy()[:, head], axis=1) for head in HEADS.values()])
    return pd.DataFrame(columns, logits.index, [name for t in HEADS for name in TASKS[t].labels])


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    if not (WORK / "encoder").exists():
        tune(data)
    distant, cut = solid(data, "a_distant"), solid(data, "a_at_0.5").head(TOXIC_BERT_SOLID)
    score("toxic-bert", TOXIC_BERT, [comments(data), distant, cut])
    score("encoder", WORK / "encoder", [distant, tweets(data)])
