"""Score a stream of posts chunk by chunk, in flat memory. A few posts need no Arrow or joblib."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from offenseval.data.columns import KEPT
from offenseval.data.entries import read_entries
from offenseval.data.formats.text import Columns, as_list
from offenseval.data.incoming import Incoming
from offenseval.model.english import LANGUAGES, NAME, NO_MODEL
from offenseval.model.head import MAIN
from offenseval.model.identifier import mostly_foreign
from offenseval.model.routed import Routed
from offenseval.model.routing import Router
from offenseval.model.scoring import Model
from offenseval_features.workers import distribute, on_cluster

logger = logging.getLogger(__name__)

_OWN_COLUMNS = ("id", "label", "probability", "score", "bias", "shares")

Adjustable = TypeVar("Adjustable", Model, Router)


@dataclass(frozen=True)
class Predictor:
    """The models, and what to report of each post.

    Parameters
    ----------
    router : its main head gives the columns `label` and `probability`.
    english : whether every post is read as English, so that other languages get a note.
    other_heads : whether to give columns for the other heads too, apart from attributes.
    explain : whether to give each word's share of the main head's score.
    probabilities : whether to give a column for each class's probability.
    attributes : whether to give the language, and the probability of each attribute.
    mask : whether to give each post with its offending words starred.
    """

    router: Router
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
        head: str | None = None,
        fast: bool = False,
        language: str | None = None,
        **reported: bool,
    ) -> "Predictor":
        """Load a stored model, or the shipped ones. `allow` and `deny` are files of word lists."""
        router = adjust(Router.of(model, language, task, head, fast), threshold, allow, deny)
        english = not (router.languages or language) and model in (None, NAME)
        main, *others = router.model.reported
        # A model that was saved for a later head, such as `type`, is still for that head alone.
        whole = not (task or head) and all(other.start > main.start for other in others)
        return cls(router, english, whole, **reported)

    def _columns(self, texts: list[str]) -> tuple[Routed, dict[str, NDArray[Any]]]:
        """Return the main head's label and probability, then the other heads', from one reading."""
        main, *others = self.router.model.reported
        heads = [main, *(head for head in others if self.other_heads and not head.attribute)]
        attributes = [head for head in others if self.attributes and head.attribute]
        routed = self.router.score(texts, [head.name for head in heads[1:] + attributes])
        columns: dict[str, NDArray[Any]] = {}
        for head in heads:
            chosen = routed.decide(head)
            labels = head.named(chosen) if head.condition else head.labels[chosen]
            if head is main:
                columns |= {"label": labels, "probability": routed.chances(head)}
            if len(heads) > 1 and not (head is main and head.name == MAIN):
                columns["head_" * (head.name in _OWN_COLUMNS) + head.name] = labels
                if not head.condition:
                    columns[f"{head.name}_probability"] = routed.chances(head)
        for head in heads if self.probabilities else ():
            prefix = "" if head is main else f"{head.name}_"
            each = routed.probabilities(head).T
            for label, chances in zip(head.labels.tolist(), each, strict=True):
                if head is main or not head.condition:
                    columns[f"{prefix}probability_{label}"] = chances
        if self.attributes or self.router.languages:
            columns["language"] = routed.languages()
        columns |= {head.name: routed.chances(head) for head in attributes}
        if self.mask:
            columns["masked"] = np.array(routed.masked(), object)
        return routed, columns

    def __call__(self, posts: Any) -> tuple[dict[str, Any], int]:
        """Score a list or an Arrow array of posts.

        Return the results as columns of the same kind, and how many posts had no model.
        """
        routed, found = self._columns(as_list(posts))
        if isinstance(posts, list):
            results = {name: values.tolist() for name, values in found.items()}
        else:
            import pyarrow as pa

            kinds = {name: pa.string() for name in found if found[name].dtype == object}
            kinds |= {head.name: pa.float64() for head in routed.model.heads[1:] if head.attribute}
            results = {name: pa.array(values, kinds.get(name)) for name, values in found.items()}
        if self.explain:
            explanations = list(map(routed.explain, range(len(posts))))
            results["score"] = [explanation.score for explanation in explanations]
            results["bias"] = [explanation.bias for explanation in explanations]
            results["shares"] = [list(map(vars, each.shares)) for each in explanations]
        return results, routed.without_model

    def stream(
        self, chunks: Iterable[Incoming], live: bool = False
    ) -> Iterator[tuple[Incoming, Columns]]:
        """Yield each chunk with its rows: `id`, the results, then the kept columns.

        If `live`, a chunk is answered before the next is asked for.
        """
        posts = without_model = 0
        for chunk, (results, count) in self._scored(iter(chunks), live):
            if self.english and not posts:
                note_language(as_list(chunk.texts[:: len(chunk.texts) // 200 + 1]))
            posts, without_model = posts + len(chunk.texts), without_model + count
            kept = {KEPT * (name in results) + name: cells for name, cells in chunk.kept.items()}
            rows = {"id": chunk.ids, **results, **kept}
            if self.router.languages and not self.attributes:
                rows["language"] = rows.pop("language")  # last, so that no other column moves
            yield chunk, rows
        note_without_model(without_model, posts)

    def _scored(
        self, chunks: Iterator[Incoming], live: bool
    ) -> Iterator[tuple[Incoming, tuple[dict[str, Any], int]]]:
        # Threads cannot speed up explanations, and groups that do not fold use all cores already.
        alone = live or (
            not on_cluster()
            and (self.explain or any(scorer.parallel for scorer in self.router.model.scorers))
        )
        # The first chunks are scored here: they build the indexes, and a small file needs no pool.
        for chunk in chunks if alone else islice(chunks, 2):
            yield chunk, self(chunk.texts)
        sent = deque(islice(chunks, 1))

        def texts() -> Iterator[Any]:
            yield sent[0].texts
            for chunk in chunks:
                sent.append(chunk)
                yield chunk.texts

        # Workers score a few chunks ahead, while this thread reads and writes.
        for results in distribute(self, texts(), threads=True) if sent else ():
            yield sent.popleft(), results


def adjust(
    model: Adjustable,
    threshold: float | None,
    allow: Sequence[Path | str],
    deny: Sequence[Path | str],
) -> Adjustable:
    """Return a model or a router with this threshold, and with the word lists in these files."""
    lists = ([entry for path in paths for entry in read_entries(path)] for paths in (allow, deny))
    return model.adjusted(threshold, *lists)


def note_language(texts: Sequence[str]) -> None:
    """Add a note if these posts, which the English model reads, do not look like English."""
    if mostly_foreign(texts):
        logger.info(
            "Much of the input does not look like English, and is read as English all the same. "
            "Other languages have models for task A, which are used if no model or head is named."
        )


def note_without_model(count: int, posts: int) -> None:
    """Say how many of some posts are in a language that has no shipped model, if any are."""
    if count:
        logger.info(
            f"{count:,} of {posts:,} posts {'is' if count == 1 else 'are'} in a language with no "
            f"model, so only English words in them were judged. Their language is given as "
            f"{NO_MODEL}. There are models for {', '.join(LANGUAGES)}. Train one for yours: "
            "offenseval train FILE --language CODE --output MODEL"
        )
