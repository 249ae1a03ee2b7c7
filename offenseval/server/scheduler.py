"""Share a worker's one thread among its requests.

Short posts that arrive together are scored in one call, which costs little more than scoring one
of them. Longer work is cut into turns of a few milliseconds. Threads would do worse: each time the
event loop touched a socket, it would wait up to 5 ms to get the interpreter's lock back.
"""

import asyncio
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from time import perf_counter
from typing import TypeVar

from offenseval.server.scoring import Row, Scoring

T = TypeVar("T")

TURN_SECONDS = 0.003
# Work is measured in characters, and each post counts for some more.
POST_WORK = 30
LEAST_WORK = 2_000  # of a turn
MOST_WORK = 64_000


class Scheduler:
    """Decides when each post is scored."""

    def __init__(self) -> None:
        self._waiting: dict[Scoring, list[tuple[str, asyncio.Future[Row]]]] = {}
        self._turn = asyncio.Lock()

    async def analyze(self, scoring: Scoring, text: str) -> Row:
        """Score one post, with the others that arrive in this round of the event loop."""
        if len(text) > LEAST_WORK:
            [[row]] = await self.in_turns(scoring.analyze, [text])
            return row
        loop = asyncio.get_running_loop()
        if scoring not in self._waiting:
            self._waiting[scoring] = []
            loop.call_soon(self._score_waiting, scoring)
        future: asyncio.Future[Row] = loop.create_future()
        self._waiting[scoring].append((text, future))
        return await future

    def _score_waiting(self, scoring: Scoring) -> None:
        waiting = [pair for pair in self._waiting.pop(scoring) if not pair[1].cancelled()]
        try:
            rows = scoring.analyze([text for text, _ in waiting])
        except Exception as error:
            for _, future in waiting:
                future.set_exception(error)
        else:
            for (_, future), row in zip(waiting, rows, strict=True):
                future.set_result(row)

    async def in_turns(self, work: Callable[[list[str]], T], texts: list[str]) -> list[T]:
        """Return `work(part)` for consecutive parts of `texts`, and let others run in between."""
        totals = [0, *accumulate(len(text) + POST_WORK for text in texts)]
        results, start, allowed = [], 0, float(LEAST_WORK)
        while start < len(texts):
            end = max(start + 1, bisect_right(totals, totals[start] + allowed) - 1)
            # One turn runs in each round of the loop, however many batches are in hand.
            async with self._turn:
                began = perf_counter()
                results.append(work(texts[start:end]))
                pace = (totals[end] - totals[start]) / max(perf_counter() - began, 1e-6)
                await asyncio.sleep(0)
            start, allowed = end, min(max(pace * TURN_SECONDS, LEAST_WORK), MOST_WORK)
        return results
