"""Why a post got its label."""

from dataclasses import dataclass
from typing import Any

from offenseval.model.head import probabilities
from offenseval.model.passes import Passes
from offenseval.model.scorer import MUTED
from offenseval_features.text.scan import END, START, WORD


@dataclass(frozen=True)
class Share:
    """A word's part of the score. `word` is the model's reading of `text[start:end]`.

    A group that does not belong to words has one share, named `[group]`, with an empty span.
    """

    word: str
    start: int
    end: int
    share: float


@dataclass(frozen=True)
class Explanation:
    """A post's score, which is `bias` plus the shares. Positive shares speak for `towards`.

    With two classes, `towards` is the positive one, and the post gets it if the score is above 0.
    With more, it is the label given. `probability` is that of `towards`.
    """

    label: Any
    towards: Any
    probability: float
    score: float
    bias: float
    shares: tuple[Share, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return the explanation as plain values, which `json.dumps` takes."""
        return vars(self) | {"shares": [dict(vars(share)) for share in self.shares]}


def explain(text: str, passes: Passes) -> Explanation:
    """Explain one post's score in the single head that `passes` scores."""
    [head] = passes.wanted
    reading = passes.read([text], shares=True)
    assert reading.shares is not None
    logits, batch = reading.logits[:, head.columns], reading.batch
    chosen = int(head.choose(logits)[0])
    towards, own = (chosen, chosen) if head.positive is None else (head.positive, 0)
    column, labels = head.start + own, head.labels.tolist()

    spans, parts = batch.tokens[:, [START, END]].tolist(), reading.shares[:, column].tolist()
    if (batch.tokens[:, WORD] == MUTED).any():  # muting has overwritten these words' numbers
        batch = passes.tokeniser.read_batch([text])
    words = passes.tokeniser.words_of(batch)
    shares = [
        Share(word, start, end, part)
        for word, (start, end), part in zip(words, spans, parts, strict=True)
    ]
    shares += [
        Share(f"[{name}]", 0, 0, float(part[0, column]))
        for name, part in reading.other_shares.items()
    ]
    return Explanation(
        label=labels[chosen],
        towards=labels[towards],
        probability=float(probabilities(logits, head.positive)[0, towards]),
        score=float(logits[0, own] - head.offsets[own]),
        bias=float(reading.bias[column] - head.offsets[own]),
        shares=tuple(shares),
    )
