"""Run a command, and measure its time and the memory of all its processes."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

INTERVAL = 0.02  # seconds between looks at the memory


@dataclass(frozen=True)
class Usage:
    """Wall time leaves out any time that the process was stopped for."""

    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(*arguments, stdout=subprocess.DEVNULL, stderr=None, **environment):
    """Run `python ARGUMENTS`. Memory is resident and not backed by a file, as Linux counts it."""
    command = [sys.executable, "-P", *map(str, arguments)]
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
    process = psutil.Popen(command, env=environment, **streams)
    family, peak, wall, last, looks = [process], 0, 0.0, time.perf_counter(), 0
    while True:
        pid, status, used = os.wait4(process.pid, os.WNOHANG)
        now = time.perf_counter()
        wall, last = wall + min(now - last, 25 * INTERVAL), now
        if pid:
            break
        with suppress(psutil.Error):
            if looks % 25 == 24:
                family = [process, *process.children(recursive=True)]
        peak, looks = max(peak, sum(map(_unmapped_bytes, family))), looks + 1
        time.sleep(INTERVAL if wall > 2 else INTERVAL / 5)
    if code := os.waitstatus_to_exitcode(status):
        raise subprocess.CalledProcessError(code, command)
    return Usage(round(wall, 2), round(used.ru_utime + used.ru_stime, 2), round(peak / 1e6))


def _unmapped_bytes(process):
    with suppress(OSError):
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        return 1024 * sum(int(x.split()[1]) for x in lines if x.startswith(("RssAnon", "RssShmem")))
    return 0
