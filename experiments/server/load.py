"""Load `offenseval serve` and its peers from this process, on loopback. Use a quiet machine.

It takes under 6 minutes. `--scale 0.05` shortens every part, to try the script.
"""

import argparse
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
from client import encoded, load
from running import SERVE, running

import offenseval
from offenseval.data.posts import read_posts

HERE = Path(__file__).resolve().parent
CONNECTIONS = 32
ROUNDS = 3
BATCH = 1_000
MILLION = 1_000_000


def one_post_a_request(ports, requests, perspective, scale):
    """Let the servers take turns, and return our rate."""
    runs = {name: (port, requests) for name, port in ports.items()}
    runs["offenseval, Perspective's interface"] = ports["offenseval"], perspective
    ours = {}
    for connections, seconds in ((CONNECTIONS, 2), (1, 1)):
        outcomes = {name: [] for name in runs}
        for _ in range(ROUNDS):
            for name, run in runs.items():
                outcomes[name].append(load(*run, connections, seconds * scale))
        rates = {name: statistics.median(o.rate for o in found) for name, found in outcomes.items()}
        ours[connections] = rates["offenseval"]
        print(f"One post a request, one worker, {connections} connections (median of {ROUNDS})")
        for name, rate in rates.items():
            faults = sum(each.errors + each.broken for each in outcomes[name])
            print(f"  {name:38} {rate:9,.0f} requests/s, {faults} errors")
        print(
            f"  offenseval is {rates['offenseval'] / rates['alt-profanity-check']:.1f}x "
            f"alt-profanity-check, and {rates['offenseval'] / rates['echo']:.0%} of echo"
        )
    return ours[CONNECTIONS]


def latencies(outcome):
    middle, tail, most = 1e3 * np.quantile(outcome.latencies, [0.5, 0.99, 1])
    return (
        f"median {middle:.2f} ms, 99th percentile {tail:.2f} ms, most {most:.1f} ms; "
        f"{len(outcome.latencies):,} requests, {outcome.errors + outcome.broken} errors"
    )


def batches(port, texts, requests, scale):
    parts = [texts[start : start + BATCH] for start in range(0, len(texts) - BATCH + 1, BATCH)]
    many = encoded("/v1/batch", ({"texts": part} for part in parts))
    offenseval.analyze(texts[: 5 * BATCH])
    found = {"the server": [], "analyze, the same batches": [], "analyze, all in one call": []}
    for _ in range(ROUNDS):
        found["the server"].append(BATCH * load(port, many, 1, 10, len(parts)).rate)
        for name, calls in zip(list(found)[1:], (parts, [texts]), strict=True):
            start = time.perf_counter()
            scored = sum(len(offenseval.analyze(call)) for call in calls)
            found[name].append(scored / (time.perf_counter() - start))
    rates = {name: statistics.median(each) for name, each in found.items()}
    print(f"Batches of {BATCH:,}, one worker, one connection (median of {ROUNDS})")
    for name, rate in rates.items():
        print(f"  {name:38} {rate:9,.0f} posts/s; the server has {rates['the server'] / rate:.0%}")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(load, port, many, 2, 3 * scale)
        beside = load(port, requests, 4, 3 * scale, rate=100)
    print(f"  single posts beside such batches: {latencies(beside)}")


def a_million(process, port, requests, scale):
    print("A million requests, one worker")
    done, deadline = 0, time.monotonic() + 220 * scale
    for _ in range(10):
        left = max(0.01, deadline - time.monotonic())
        outcome = load(port, requests, CONNECTIONS, left, round(MILLION * scale / 10))
        done += len(outcome.latencies)
        memory = psutil.Process(process.pid).memory_info().rss / 1e6
        print(f"  after {done:9,}: {memory:.1f} MB, {outcome.errors + outcome.broken} errors")
    if done < MILLION * scale:
        print("  The time ran out before the last request.")


def a_killed_worker(requests, scale):
    with running([*SERVE, "--workers", "2"]) as (process, port):

        def workers():
            children = psutil.Process(process.pid).children()
            return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

        def kill_busiest():
            max(workers(), key=lambda worker: len(worker.net_connections())).kill()

        before = load(port, requests, CONNECTIONS, 3 * scale)
        threading.Timer(scale, kill_busiest).start()
        during = load(port, requests, CONNECTIONS, 1 + 6 * scale)
        after = load(port, requests, CONNECTIONS, 3 * scale)
        print(f"Two workers, and the busier one killed under load from {CONNECTIONS} connections")
        for name, outcome in {"before": before, "during": during, "after": after}.items():
            print(
                f"  {name:6} {outcome.rate:9,.0f} requests/s, {outcome.errors} errors, "
                f"{outcome.broken} requests lost with their connections"
            )
        print(f"  workers afterwards: {len(workers())}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=HERE.parents[2] / "shared" / "data")
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    scale = min(arguments.scale, 1.0)
    tweets = read_posts(arguments.data / "unlabelled" / "tweeteval_tweets.csv.gz")["text"]
    texts = tweets.sample(max(BATCH, round(100_000 * scale)), random_state=0).tolist()
    requests = encoded("/v1/analyze", ({"text": text} for text in texts))
    perspective = encoded(
        "/v1alpha1/comments:analyze",
        (
            {"comment": {"text": t}, "requestedAttributes": {"TOXICITY": {}}, "languages": ["en"]}
            for t in texts
        ),
    )

    with ExitStack() as stack:
        peers = {
            name: [sys.executable, str(HERE / "peer.py"), name]
            for name in ("echo", "alt-profanity-check")
        }
        ports = {
            name: stack.enter_context(running(command))[1]
            for name, command in {"offenseval": SERVE, **peers}.items()
        }
        rate = one_post_a_request(ports, requests, perspective, scale)
    with running(SERVE) as (process, port):
        outcome = load(port, requests, 4 * CONNECTIONS, 10 * scale, rate=rate / 2)
        print(f"A new server, from its first /health, at {rate / 2:,.0f} requests/s")
        print(f"  {latencies(outcome)}; the first took {1e3 * outcome.latencies[0]:.2f} ms")
        batches(port, texts, requests, scale)
        a_million(process, port, requests, scale)
    a_killed_worker(requests, scale)


if __name__ == "__main__":
    main()
