"""Say which rows of the benchmark are slower than at an earlier commit.

Two processes each run their own commit's benchmark, without the plain equivalents. They take
turns on one core, and count CPU time. A row's noise is the range of its rounds on either side, or
`LEAST_NOISE` if that is more. The exit code is 1 if a row is slower by more than its noise.
"""

import argparse
import json
import os
import re
import runpy
import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from statistics import median

from earlier import FIRST_RELEASE, ROOT, environment, unpacked

PARTS = ("groups", "tables", "models", "commands")
LEAST_NOISE = 0.05  # of a row's time. A few rounds can agree by chance.


def serve(folder, data, parts):
    """Print the rows of a folder's benchmark, then time each that standard input names."""
    sys.path.insert(0, str(folder / "experiments" / "benchmark"))
    benchmark = runpy.run_path(f"{sys.path[0]}/__main__.py")
    benchmark["WORK"].mkdir(parents=True, exist_ok=True)
    cases = [case for part in parts for case in benchmark["PARTS"][part](data)]
    rows = {f"{case.name} ({size:,})": make for case in cases for size, make in case.sizes()}

    @lru_cache(1)
    def warmed(row):
        work = rows[row]()[0]
        work()
        return work

    for name, module in list(sys.modules.items()):  # its name differs between commits
        if name.startswith("offenseval_features.") and hasattr(module, "INTERPRETED_WORK"):
            module.INTERPRETED_WORK = -1  # so that no call runs as plain Python
    print(json.dumps(list(rows)), flush=True)
    with benchmark["using"](jobs=1):
        for line in sys.stdin:
            print(benchmark["best"](warmed(line.strip()), benchmark["processor_time"]), flush=True)


def seconds(process, row):
    print(row, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare(folders, match, rounds):
    """Print each row's times, and return the rows that are slower."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, *sys.argv, "--serve"]
    old, new = (subprocess.Popen([*command, f], env=environment(f), **pipes) for f in folders)
    slower = []
    with old, new:
        old_rows, new_rows = (json.loads(process.stdout.readline()) for process in (old, new))
        for row in (row for row in new_rows if row in old_rows and re.search(match, row)):
            times = [(seconds(old, row), seconds(new, row)) for _ in range(rounds)]
            sides = list(zip(*times, strict=True))
            before, after = map(median, sides)
            noise = max(LEAST_NOISE * before, *(max(side) - min(side) for side in sides))
            slower += [row] * (after - before > noise)
            print(
                f"{row}: {1000 * before:.4g} → {1000 * after:.4g} ms, {after / before - 1:+.0%}, "
                f"noise {noise / before:.0%}" + ", SLOWER" * (row in slower),
                flush=True,
            )
    return slower


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default=FIRST_RELEASE)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--match", default="", help="a pattern that a row's name must hold")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--serve", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.serve:
        serve(given.serve, given.data, given.only)
    else:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
        sys.exit(bool(compare([unpacked(given.commit), ROOT], given.match, given.rounds)))
