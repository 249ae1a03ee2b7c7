"""How a kernel gets its machine code, tried on a tiny one in new processes."""

import os
import subprocess
import sys

import pytest

import offenseval
from offenseval_features.text import compiling

STEP = """
from offenseval_features.text.compiling import step

@step
def scaled(number):
    return {} * number
"""
KERNEL = """
from offenseval_features.text.compiling import Kernel
from scaling import scaled

@Kernel
def total(numbers):
    return scaled(numbers[0]) + len(numbers)
"""
PRELUDE = """
import os, subprocess, sys, threading, time
import numpy as np
from offenseval_features.text import compiling
from adding import total

numbers, compiling.INTERPRETED_WORK = np.array([10]), 1

def settle():
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join()
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "scaling.py").write_text(STEP.format(2))
    (tmp_path / "adding.py").write_text(KERNEL)

    def run(code, cache=tmp_path / "cache"):
        settings = {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", PRELUDE + code]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout.split()

    return run


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_small_calls_never_wait_and_a_fork_at_any_moment_can_compile(run):
    code = """
import faulthandler
interpreted, total.interpreted = total.interpreted, lambda *given: -interpreted(*given)
print(total(1, numbers), flush=True)
children = []
for pause in (0, 0.05, 0.5):
    time.sleep(pause)
    if (child := os.fork()) == 0:
        faulthandler.dump_traceback_later(300, exit=True)
        os._exit(total(2, numbers))
    children.append(child)
print(*(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children))
settle()
print(total(1, numbers), "numba.cpython.mathimpl" in sys.modules)
"""
    # numba imports the implementations of its functions only to compile.
    assert run(code) == ["-21", "21", "21", "21", "21", "False"]


def test_kept_code_serves_until_a_step_changes_or_it_is_damaged(run, tmp_path):
    call = "print(total(2, numbers))"
    assert run(call) == ["21"]
    [kept] = (tmp_path / "cache").iterdir()
    no_compiler = "import offenseval_features.text.compiler as c; c.compile_here = None;"
    assert run(f"subprocess.Popen = None; {no_compiler} {call}") == ["21"]
    kept.write_bytes(kept.read_bytes()[:-9])
    assert run(call) == ["21"]
    (tmp_path / "scaling.py").write_text(STEP.format(3))
    assert run(call) == ["31"]


def test_it_compiles_with_no_folder_to_write_or_no_python_to_start(run):
    call = "print(total(2, numbers), total(2, numbers.astype(np.int8)))"
    assert run(f"total(2, numbers); sys.executable = ''; {call}", os.devnull) == ["21", "21"]


def test_a_process_can_end_while_its_kernel_is_being_compiled(run):
    assert run("print(total(1, numbers)); time.sleep(0.1)") == ["21"]


def test_nothing_is_left_to_compile_after_warming_up(monkeypatch):
    offenseval.warm_up()
    for method in ("interpreted", "_load"):
        monkeypatch.setattr(compiling.Kernel, method, None)
    for posts in (["you idiot"], ["a <b>nice</b> day", "I will hurt you", ""]):
        listed = offenseval.load().adjusted(deny=["nice", "zzyzx"])
        for score in (offenseval.classify, offenseval.analyze, offenseval.mask, listed.predict):
            assert len(score(posts)) == len(posts)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_fork_is_safe_while_another_thread_builds_a_models_indexes(run):
    code = """
import faulthandler, offenseval
from offenseval.model import table
compiling.INTERPRETED_WORK, build, building = 10**9, table.build_index, threading.Event()

def stall(*_):
    building.set()
    time.sleep(1000)

model, table.build_index = offenseval.load(), stall
threading.Thread(target=model.predict, args=[["hi"]], daemon=True).start()
building.wait()
if (child := os.fork()) == 0:
    faulthandler.dump_traceback_later(60, exit=True)
    table.build_index = build
    print(*model.predict(["you idiot"]), flush=True)
    os._exit(0)
os.waitpid(child, 0)
"""
    assert run(code) == ["OFF"]
