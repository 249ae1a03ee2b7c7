"""Time each call of a new process that gets one post every 5 ms, with nothing compiled.

A second process forks throughout, and each child must score a post. A third finds the code kept.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time

import numpy as np

POSTS = ["Thanks, that was a great game", "you absolute m0r0n", "I will find you, @USER #soon"]
INTERVAL = 0.005  # seconds
FORK_INTERVAL = 0.3
SETTLED_CALLS = 200  # in a row with no kernel being loaded, after which the stream ends


def fork_and_score(classify):
    """Return whether a forked child scores enough posts to need its kernels."""
    if (child := os.fork()) == 0:
        threading.Timer(60, os._exit, [1]).start()
        labels = {classify([POSTS[1]])[0].label for _ in range(50)}
        os._exit(labels != {"OFF"})
    return os.waitpid(child, 0)[1] == 0


def stream(forks):
    from offenseval import classify

    times, children, quiet = [], [], 0
    begun = forked = time.perf_counter()
    while quiet < SETTLED_CALLS:
        start = time.perf_counter()
        classify([POSTS[len(times) % len(POSTS)]])
        times.append(time.perf_counter() - start)
        quiet = quiet + 1 if threading.active_count() == 1 else 0
        if forks and start - forked > FORK_INTERVAL:
            children.append(fork_and_score(classify))
            forked = time.perf_counter()
        time.sleep(INTERVAL)
    ready = time.perf_counter() - begun - SETTLED_CALLS * INTERVAL
    print(
        f"first call {times[0]:.3f} s; slowest of the next {len(times) - 1:,}: "
        f"{max(times[1:]):.3f} s, median {np.median(times) * 1e3:.2f} ms; compiled after "
        f"{ready:.0f} s, then {np.median(times[-100:]) * 1e3:.2f} ms a call"
        + (f"; {sum(children)} of {len(children)} forked children scored" if forks else "")
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stream", choices=["plain", "forks"], help="run one stream, here")
    if mode := parser.parse_args().stream:
        stream(mode == "forks")
        sys.exit()
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        runs = ("nothing compiled", "plain", one), ("with forks", "forks", other)
        for title, mode, folder in (*runs, ("compiled before", "plain", one)):
            print(f"{title}: ", end="", flush=True)
            command = [sys.executable, __file__, "--stream", mode]
            subprocess.run(command, check=True, env=os.environ | {"NUMBA_CACHE_DIR": folder})
