"""Time every feature on a small and a large input, beside its plain equivalent, on one core.

Run it as `python experiments/benchmark`. A figure is the best of a few runs, after others that
load the libraries. A command's figure is that of a whole new process.
"""

import argparse
import os
import sys
from pathlib import Path
from time import perf_counter, process_time

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("scale", "paper2020")]

import commands
import groups
import models
import pandas as pd
import tables
from case import WORK

from offenseval.report.markup import to_markdown
from offenseval.report.terminal import show
from offenseval_features.text.compiling import compiled_only
from offenseval_features.workers import using

PARTS = {part.__name__: part.cases for part in (groups, tables, models, commands)}
ENOUGH = 0.5  # seconds of runs, after which a case is not run again
MOST_RUNS = 7


def processor_time():
    return process_time() + sum(os.times()[2:4])


def best(work, clock):
    times = []
    while sum(times) < ENOUGH and len(times) < MOST_RUNS:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def measure(case, clock):
    row = {"feature": case.name, "plain equivalent": case.equivalent}
    for size, (count, make) in zip(("small", "large"), case.sizes(), strict=False):
        ours, plain = make()
        if size == "small" and case.warm_up:
            for work in filter(None, (ours, plain)):
                work()
        seconds = best(ours, clock)
        row |= {size: count, f"{size}, ms": 1000 * seconds}
        row[f"{size}, speed-up"] = best(plain, clock) / seconds if plain else None
    print(*row.values(), file=sys.stderr)
    return row


def readable(table):
    """Return a row a feature, with each size's time and how many times faster than plain it is."""

    def cell(row, size):
        if pd.isna(milliseconds := row.get(f"{size}, ms")):
            return ""
        time = f"{milliseconds:.2g}" if milliseconds < 10 else f"{milliseconds:,.0f}"
        ratio = row[f"{size}, speed-up"]
        return f"{time} ms" + ("" if pd.isna(ratio) else f" ({ratio:.1f}×)")

    rows = [
        {
            "feature": row["feature"],
            "sizes": " / ".join(f"{row[s]:,.0f}" for s in ("small", "large") if row.get(s, 0) > 0),
            "small": cell(row, "small"),
            "large": cell(row, "large"),
            "plain equivalent": row["plain equivalent"],
        }
        for row in table.to_dict("records")
    ]
    return pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--match", default="", help="only the features whose name holds this")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    given = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    clock = processor_time if given.cpu else perf_counter
    if hasattr(os, "sched_setaffinity"):  # the commands inherit it
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with using(jobs=1), compiled_only():
        for part in given.only:
            cases = [case for case in PARTS[part](given.data) if given.match in case.name]
            table = readable(pd.DataFrame([measure(case, clock) for case in cases]))
            show(table, title=part)
            if not given.match:
                (WORK / f"{part}.md").write_text(to_markdown(table), "utf-8")
