"""Counts of requests and scores, summed over all workers, for Prometheus.

prometheus_client's own counters take several microseconds for each value, which for a post's eight
scores is more than scoring it. So a worker tallies its posts in bulk, and the library formats them.
"""

import asyncio
import os
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

from offenseval.server.scoring import Row

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
SCORES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
TALLY_POSTS = 500  # so many wait to be counted, at most
SHARE_SECONDS = 1

# A key is a metric's name and two values: its labels, or a histogram's label and its bucket.
Counts = defaultdict[tuple[str, Any, Any], float]
_SUM = -1  # in place of a bucket's number


class Metrics:
    """One worker's counts.

    Parameters
    ----------
    scores : the names of the probabilities in a post's row.
    folder : where each of several workers keeps a copy of its counts; None for a lone worker.
    """

    def __init__(self, scores: Sequence[str], folder: Path | None) -> None:
        self._scores, self._folder = scores, folder
        self._file_name = f"{os.getpid()}-{os.urandom(4).hex()}"  # a process's number may recur
        self._counts: Counts = defaultdict(float)
        self._fields = itemgetter("label", "language", *scores)
        self._posts: list[tuple[Any, ...]] = []

    def count_request(self, path: str, status: int, seconds: float) -> None:
        """Record an answer. `path` is a route's, never a client's own text."""
        self._counts["requests", path, status] += 1
        self._counts["request_seconds", path, bisect_left(SECONDS, seconds)] += 1
        self._counts["request_seconds", path, _SUM] += seconds

    def count_posts(self, rows: Sequence[Row]) -> None:
        """Record scored posts."""
        self._posts += map(self._fields, rows)
        if len(self._posts) >= TALLY_POSTS:
            self._tally()

    async def keep_sharing(self) -> None:
        """Let the other workers see these counts, until cancelled."""
        try:
            while self._folder:
                await asyncio.sleep(SHARE_SECONDS)
                self._share()
        finally:
            self._share()

    def render(self) -> bytes:
        """Return all workers' counts, those of dead ones included, in Prometheus's text format."""
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        """Yield the metrics, as prometheus_client asks of a collector."""
        self._share()
        counts = _add_up(self._folder) if self._folder else self._counts
        yield _counter(counts, "requests", "Requests answered.", ["path", "status"])
        yield _counter(counts, "posts", "Posts scored.", ["label", "language"])
        waited = "Time from a request's headers to its answer."
        yield _histogram(counts, "request_seconds", waited, "path", SECONDS)
        yield _histogram(counts, "score", "Posts' probabilities.", "name", SCORES)

    def _tally(self) -> None:
        if not self._posts:
            return
        labels, languages, *columns = zip(*self._posts, strict=True)
        self._posts = []
        for (label, language), count in Counter(zip(labels, languages, strict=True)).items():
            self._counts["posts", label, language] += count
        for name, column in zip(self._scores, np.array(columns, float), strict=True):
            scores = column[~np.isnan(column)]  # a language's model may lack an attribute
            for bucket, count in enumerate(np.bincount(np.searchsorted(SCORES, scores)).tolist()):
                self._counts["score", name, bucket] += count
            self._counts["score", name, _SUM] += float(scores.sum())

    def _share(self) -> None:
        self._tally()
        if self._folder:
            self._folder.mkdir(0o700, exist_ok=True)  # in case old temporary files were cleared
            draft = self._folder / f"{self._file_name}.draft"
            draft.write_bytes(msgspec.msgpack.encode(self._counts))
            draft.replace(draft.with_suffix(".counts"))


def _add_up(folder: Path) -> Counts:
    totals: Counts = defaultdict(float)
    for path in folder.glob("*.counts"):
        for key, count in msgspec.msgpack.decode(path.read_bytes()).items():
            totals[key] += count
    return totals


def _counter(counts: Counts, name: str, meaning: str, labels: list[str]) -> Metric:
    family = CounterMetricFamily(f"offenseval_{name}", meaning, labels=labels)
    for (metric, *values), count in counts.items():
        if metric == name:
            family.add_metric(["" if value is None else str(value) for value in values], count)
    return family


def _histogram(counts: Counts, name: str, meaning: str, by: str, bounds: Sequence[float]) -> Metric:
    family = HistogramMetricFamily(f"offenseval_{name}", meaning, labels=[by])
    limits = [*map(str, map(float, bounds)), "+Inf"]
    for label in sorted({label for metric, label, _ in counts if metric == name}):
        totals = accumulate(counts.get((name, label, bucket), 0) for bucket in range(len(limits)))
        buckets = list(zip(limits, totals, strict=True))
        family.add_metric([label], buckets, counts[name, label, _SUM])
    return family
