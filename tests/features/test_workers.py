import os
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor
from itertools import count, islice

import numpy  # noqa: F401 (it loads BLAS)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from offenseval_features.exceptions import InputError
from offenseval_features.workers import AHEAD, THREAD_VARIABLES, distribute, jobs, limits, using


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("threads", [True, False])
def test_results_come_in_order_and_the_input_is_read_only_a_little_ahead(threads):
    parts = count()
    with using(jobs=2):
        results = distribute(lambda n: time.sleep(0.01 * (n % 3)) or n * n, parts, threads)
        assert list(islice(results, 11)) == [n * n for n in range(11)]
        time.sleep(0.2)
        results.close()
    assert next(parts) <= 11 + 2 * AHEAD * 2


@pytest.mark.parametrize(("threads", "blas"), [(True, 2), (False, 1)])
def test_handed_out_work_has_one_core_and_leaves_the_callers_blas_alone(threads, blas):
    def probe(_):
        import numpy  # noqa: F401, F811
        from threadpoolctl import threadpool_info

        return jobs(), max(p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas")

    with threadpool_limits(2), using(jobs=2):
        assert set(distribute(probe, range(4), threads)) == {(1, blas)}
        assert blas_threads() == {2}


def test_few_parts_divide_the_cores_among_them():
    with using(jobs=6):
        assert list(distribute(lambda _: jobs(), "ab", threads=True)) == [3, 3]


def test_no_more_threads_than_jobs_work_at_once():
    def thread(_):
        time.sleep(0.01)
        return threading.get_ident()

    with using(jobs=3):
        assert len(set(distribute(thread, range(30), threads=True))) == 3
    with using(jobs=1):
        assert set(distribute(thread, range(3))) == {threading.get_ident()}


def test_one_job_limits_libraries_whether_they_load_before_or_after():
    code = """
import numpy
from offenseval_features.workers import using
with using(jobs=1):
    import pyarrow, scipy.linalg, sklearn.svm, threadpoolctl
    print({pool["num_threads"] for pool in threadpoolctl.threadpool_info()}, pyarrow.cpu_count())
"""
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, "4")
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == "{1} 1"


def test_the_limits_are_lifted_afterwards():
    before = dict(os.environ), jobs()
    with threadpool_limits(2):
        with using(jobs=1):
            assert blas_threads() == {1}
        assert blas_threads() == {2}
    assert (dict(os.environ), jobs()) == before


def test_an_error_in_one_part_stops_the_long_work_of_the_others():
    def work(part):
        if part == "fails":
            time.sleep(0.05)
            raise InputError("no good")
        for _ in range(3000):
            list(distribute(time.sleep, [0.01], threads=True))

    start = time.monotonic()
    with using(jobs=2), pytest.raises(InputError, match="no good"):
        list(distribute(work, ["fails", "long"], threads=True))
    assert time.monotonic() - start < 20


def test_no_jobs_is_refused():
    with pytest.raises(InputError, match="at least 1"), using(jobs=0):
        pass


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
def test_threads_need_no_joblib_and_work_in_a_fork_and_after_the_main_thread():
    code = """
import os, sys, threading, numpy
sys.modules.update(joblib=None, loky=None)
from offenseval_features.workers import distribute, using

def total():
    with using(jobs=4):
        nested = lambda n: sum(distribute(abs, [n, -n], threads=True))
        return sum(distribute(nested, [1, 2], threads=True))

def stopping():
    while not stop.is_set():
        total()

stop = threading.Event()
other = threading.Thread(target=stopping)
other.start()
for _ in range(5):
    if not (child := os.fork()):
        os._exit(total())
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
stop.set()
other.join()
threading.Thread(target=lambda: threading.main_thread().join() or print(total())).start()
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120)
    assert printed.split() == ["6"] * 6


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(limits, "CONTROL_GROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    assert limits.cores_at_hand.__wrapped__() == cores


def test_a_process_that_dies_is_an_error_and_the_next_call_works():
    with using(jobs=2):
        with pytest.raises(BrokenExecutor):
            list(distribute(os._exit, [1, 1]))
        assert list(distribute(abs, [-1, -2])) == [1, 2]
