"""Score a stream of posts chunk by chunk, in flat memory. A few posts need no Arrow or joblib."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval.data.columns import KEPT
from offenseval.data.entries import read_entries
from offenseval.data.formats.text import Columns, as_list
from offenseval.data.incoming import Incoming
from offenseval.model.english import NAME, load, mostly_foreign
from offenseval.model.head import MAIN, probabilities
from offenseval.model.masking import masked
from offenseval.model.scoring import Model
from offenseval_features.workers import distribute, on_cluster

logger = logging.getLogger(__name__)

_OWN_COLUMNS = ("id", "label", "probability", "score", "bias", "shares")
_LANGUAGE_CHECK_EVERY = 200_000  # posts, once so many have passed


@dataclass(frozen=True)
class Predictor:
    """A model, and what to report of each post.

    Parameters
    ----------
    model : its main head gives the columns `label` and `probability`.
    english : whether to say so if the posts are not English.
    other_heads : whether to give columns for the other heads too, apart from attributes.
    explain : whether to give each word's share of the main head's score.
    probabilities : whether to give a column for each class's probability.
    attributes : whether to give the language, and the probability of each attribute.
    mask : whether to give each post with its offending words starred.
    """

    model: Model
    english: bool = False
    other_heads: bool = False
    explain: bool = False
    probabilities: bool = False
    attributes: bool = False
    mask: bool = False

    @classmethod
    def choose(
        cls,
        model: Path | str | None = None,
        task: str | None = None,
        threshold: float | None = None,
        allow: Sequence[Path | str] = (),
        deny: Sequence[Path | str] = (),
        explain: bool = False,
        head: str | None = None,
        probabilities: bool = False,
        attributes: bool = False,
        mask: bool = False,
        fast: bool = False,
    ) -> "Predictor":
        """Load a stored model, or the shipped one. `allow` and `deny` are files of word lists."""
        english = model is None or str(model) == NAME
        loaded = adjust(load(None if english else model, task, head, fast), threshold, allow, deny)
        main, *others = loaded.reported
        # A model that was saved for a later head, such as `type`, is still for that head alone.
        whole = not (task or head) and all(other.start > main.start for other in others)
        return cls(loaded, english, whole, explain, probabilities, attributes, mask)

    def _columns(self, texts: list[str]) -> dict[str, NDArray[Any]]:
        """Return the main head's label and probability, then the other heads', from one reading."""
        main, *others = self.model.reported
        heads = [main, *(head for head in others if self.other_heads and not head.attribute)]
        attributes = [head for head in others if self.attributes and head.attribute]
        logits = self.model.logits(texts, [head.name for head in heads + attributes])
        columns: dict[str, NDArray[Any]] = {}
        for head in heads:
            chosen, chances = head.judge(logits[head.name])
            labels = head.named(chosen) if head.condition else head.labels[chosen]
            if head is main:
                columns |= {"label": labels, "probability": chances}
            if len(heads) > 1 and not (head is main and head.name == MAIN):
                columns["head_" * (head.name in _OWN_COLUMNS) + head.name] = labels
                if not head.condition:
                    columns[f"{head.name}_probability"] = chances
        for head in heads if self.probabilities else ():
            prefix = "" if head is main else f"{head.name}_"
            each = probabilities(logits[head.name], head.positive).T
            for label, chances in zip(head.labels.tolist(), each, strict=True):
                if head is main or not head.condition:
                    columns[f"{prefix}probability_{label}"] = chances
        if self.attributes:
            columns["language"] = np.full(len(texts), self.model.language, object)
        columns |= {head.name: head.judge(logits[head.name])[1] for head in attributes}
        if self.mask:
            flagged = main.choose(logits[main.name]) == main.positive
            columns["masked"] = np.array(masked(self.model, texts, flagged), object)
        return columns

    def __call__(self, posts: Any) -> dict[str, Any]:
        """Return the results for a list or an Arrow array of posts, as columns of the same kind."""
        texts = as_list(posts)
        found = self._columns(texts)
        if isinstance(posts, list):
            results = {name: values.tolist() for name, values in found.items()}
        else:
            import pyarrow as pa

            results = {
                name: pa.array(values, pa.string() if values.dtype == object else None)
                for name, values in found.items()
            }
        if self.explain:
            explanations = [self.model.explain(text) for text in texts]
            results["score"] = [explanation.score for explanation in explanations]
            results["bias"] = [explanation.bias for explanation in explanations]
            results["shares"] = [list(map(vars, each.shares)) for each in explanations]
        return results

    def stream(
        self, chunks: Iterable[Incoming], live: bool = False
    ) -> Iterator[tuple[Incoming, Columns]]:
        """Yield each chunk with its rows: `id`, the results, then the kept columns.

        If `live`, a chunk is answered before the next is asked for.
        """
        chunks = iter(_noting_language(chunks) if self.english else chunks)
        # Explanations hold the interpreter's lock, and groups that do not fold use all cores.
        alone = live or (
            not on_cluster()
            and (self.explain or any(scorer.parallel for scorer in self.model.scorers))
        )
        # The first chunks also load the model's indexes, and are the whole of a small file.
        for chunk in chunks if alone else islice(chunks, 2):
            yield chunk, _rows(chunk, self(chunk.texts))
        sent = deque(islice(chunks, 1))

        def texts() -> Iterator[Any]:
            yield sent[0].texts
            for chunk in chunks:
                sent.append(chunk)
                yield chunk.texts

        # Workers score a few chunks ahead, while this thread reads and writes.
        for results in distribute(self, texts(), threads=True) if sent else ():
            chunk = sent.popleft()
            yield chunk, _rows(chunk, results)


def adjust(
    model: Model, threshold: float | None, allow: Sequence[Path | str], deny: Sequence[Path | str]
) -> Model:
    """Return a model with this threshold, and with the word lists in these files."""
    lists = ([entry for path in paths for entry in read_entries(path)] for paths in (allow, deny))
    return model.adjusted(threshold, *lists)


def note_language(texts: Sequence[str]) -> bool:
    """Say so, and return True, if these posts are no fit for the English model."""
    if foreign := mostly_foreign(texts):
        logger.info(
            "Much of the input does not look like English, and the shipped model knows no other "
            "language. Train one for yours: offenseval train FILE --language CODE --output MODEL"
        )
    return foreign


def _noting_language(chunks: Iterable[Incoming]) -> Iterator[Incoming]:
    """Check a sample of the first posts, again whenever they double, and then now and then."""
    sample: list[str] = []
    seen, due, noted = 0, 1, False
    for chunk in chunks:
        if not noted and len(chunk.texts):
            seen += len(chunk.texts)
            sample += as_list(chunk.texts[:: len(chunk.texts) // 200 + 1])[: 400 - len(sample)]
            if seen >= due:
                noted = note_language(sample)
                sample = sample if seen < 200 else []
                due = seen + min(seen, _LANGUAGE_CHECK_EVERY)
        yield chunk


def _rows(chunk: Incoming, results: dict[str, Any]) -> Columns:
    kept = {KEPT * (name in results) + name: values for name, values in chunk.kept.items()}
    return {"id": chunk.ids, **results, **kept}
