"""Load `offenseval serve` and its peers from this process, on loopback. Use a quiet machine.

The million requests come last, and stop when `--minutes` are up. `--scale 0.02` shortens every
part, to try the script.
"""

import argparse
import statistics
import sys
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
FLAT_MEGABYTES = 5  # memory that grows by less counts as flat


def verdict(target, met):
    print(f"  {'MET' if met else 'MISSED'}: {target}")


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
            faults = sum(each.faults for each in outcomes[name])
            print(f"  {name:38} {rate:9,.0f} requests/s, {faults} errors")
        times, share = (ours[connections] / rates[peer] for peer in ("alt-profanity-check", "echo"))
        print(f"  offenseval is {times:.2f}x alt-profanity-check, and {share:.1%} of echo")
        if connections == CONNECTIONS:  # one connection measures the wait, and not the capacity
            clean = not any(each.faults for found in outcomes.values() for each in found)
            verdict("at least 8x and 60%", clean and times >= 8 and share >= 0.6)
    return ours[CONNECTIONS]


def latencies(outcome):
    middle, tail, most = 1e3 * np.quantile(outcome.latencies, [0.5, 0.99, 1])
    return (
        f"median {middle:.2f} ms, 99th percentile {tail:.2f} ms, most {most:.1f} ms; "
        f"{len(outcome.latencies):,} requests, {outcome.faults} errors"
    )


def at_half_load(port, requests, rate, scale):
    outcome = load(port, requests, 4 * CONNECTIONS, 10 * scale, rate=rate / 2)
    print(f"A new server, from its first /health, at {rate / 2:,.0f} requests/s")
    print(f"  {latencies(outcome)}; the first took {1e3 * outcome.latencies[0]:.2f} ms")
    quick = np.quantile(outcome.latencies, 0.99) <= 0.010
    verdict("a 99th percentile of at most 10 ms", quick and not outcome.faults)


def batches(port, texts, requests, scale):
    parts = [texts[start : start + BATCH] for start in range(0, len(texts) - BATCH + 1, BATCH)]
    many = encoded("/v1/batch", ({"texts": part} for part in parts))
    offenseval.analyze(texts[: 5 * BATCH])
    found = {"the server": [], "analyze, the same batches": [], "analyze, all in one call": []}
    faults = 0
    for _ in range(ROUNDS):
        outcome = load(port, many, 1, 10, len(parts))
        faults += outcome.faults
        found["the server"].append(BATCH * outcome.rate)
        for name, calls in zip(list(found)[1:], (parts, [texts]), strict=True):
            start = time.perf_counter()
            scored = sum(len(offenseval.analyze(call)) for call in calls)
            found[name].append(scored / (time.perf_counter() - start))
    rates = {name: statistics.median(each) for name, each in found.items()}
    print(f"Batches of {BATCH:,}, one worker, one connection (median of {ROUNDS})")
    for name, rate in rates.items():
        print(f"  {name:38} {rate:9,.0f} posts/s; the server has {rates['the server'] / rate:.0%}")
    half = rates["the server"] >= rates["analyze, the same batches"] / 2
    verdict(f"at least half of analyze on the same batches ({faults} errors)", half and not faults)
    with ThreadPoolExecutor(1) as pool:
        heavy = pool.submit(load, port, many, 2, 3 * scale)
        beside = load(port, requests, 4, 3 * scale, rate=100)
    count = len(heavy.result().latencies)
    print(f"  single posts beside {count:,} such batches: {latencies(beside)}")


def a_million(process, port, requests, scale, deadline):
    print("A million requests, one worker")
    tenth, done, faults, memory = round(MILLION * scale / 10), 0, 0, []
    while len(memory) < 10 and (left := deadline - time.monotonic()) > 0:
        outcome = load(port, requests, CONNECTIONS, left, tenth)
        done, faults = done + len(outcome.latencies), faults + outcome.faults
        memory.append(psutil.Process(process.pid).memory_info().rss / 1e6)
        print(f"  after {done:9,}: {memory[-1]:.1f} MB, {faults} errors")
    if done + faults < MILLION:
        print(f"  NOT SHOWN: the run ended after {done:,} requests.")
    else:
        growth = memory[-1] - memory[0]
        verdict(f"flat memory ({growth:+.1f} MB), no error", growth < FLAT_MEGABYTES and not faults)


def a_killed_worker(requests, scale):
    with running([*SERVE, "--workers", "2"]) as (process, port):

        def workers():
            children = psutil.Process(process.pid).children()
            alive = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
            return [child for child in alive if "--multiprocessing-fork" in child.cmdline()]

        def kill_busiest():
            time.sleep(scale)
            worker = max(workers(), key=lambda worker: len(worker.net_connections()))
            worker.kill()
            return worker

        before = load(port, requests, CONNECTIONS, 3 * scale)
        with ThreadPoolExecutor(1) as pool:
            killed = pool.submit(kill_busiest)
            during = load(port, requests, CONNECTIONS, 1 + 6 * scale)
        deadline = time.monotonic() + 10
        while len(workers()) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        after = load(port, requests, CONNECTIONS, 3 * scale)
        print(f"Two workers, and the busier one killed under load from {CONNECTIONS} connections")
        for name, outcome in {"before": before, "during": during, "after": after}.items():
            print(
                f"  {name:6} {outcome.rate:9,.0f} requests/s, {outcome.errors} errors, "
                f"{outcome.broken} requests lost with their connections"
            )
        replaced = len(workers()) == 2 and killed.result() not in workers()
        clean = not (before.faults or during.errors or after.faults)
        verdict("the worker is replaced, and the server goes on", replaced and clean)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=HERE.parents[2] / "shared" / "data")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--minutes", type=float, default=5.75)
    arguments = parser.parse_args()
    deadline = time.monotonic() + 60 * arguments.minutes
    sys.stdout.reconfigure(line_buffering=True)
    offenseval.warm_up()  # so that no server compiles, and no compiler runs beside the load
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
    a_killed_worker(requests, scale)
    with running(SERVE) as (process, port):
        at_half_load(port, requests, rate, scale)
        batches(port, texts, requests, scale)
        a_million(process, port, requests, scale, deadline)


if __name__ == "__main__":
    main()
