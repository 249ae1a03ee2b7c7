import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from offenseval_features.text import compiling

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the tests that send one would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets. Tests that ask for it skip where it is absent."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not here")
    return folder


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Its event loop must end before another module starts one."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(autouse=True)
def _no_data_from_the_environment(monkeypatch):
    monkeypatch.delenv("OFFENSEVAL_DATA", raising=False)


@pytest.fixture(autouse=True)
def _no_kernel_left_loading():
    """Let no thread go on importing numba while pytest sets up the next test."""
    yield
    for thread in list(compiling._preparing.values()):
        if thread.is_alive():
            thread.join(60)


@pytest.fixture(scope="session", autouse=True)
def _no_fetched_data(tmp_path_factory):
    """Hide the data sets that `offenseval fetch` has put in this machine's cache."""
    empty = tmp_path_factory.mktemp("fetched")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("offenseval.data.official.fetched_folder", lambda: empty)
        yield


@pytest.fixture(scope="session")
def tiny_vectors(tmp_path_factory):
    """A GloVe file of 40 words in 16 dimensions, in which the rude words lie together."""
    rude = "idiot moron stupid loser fool clown garbage pathetic"
    other = (
        "the you are a is what this such nice kind lovely great friend teacher garden morning "
        "coffee music weather window yellow kitchen holiday thanks happy today people women "
        "really always never street"
    )
    words = [*other.split(), *rude.split()]
    vectors = np.random.default_rng(0).normal(size=(len(words), 16))
    vectors[:, 0] = [3 if word in rude.split() else -1 for word in words]
    path = tmp_path_factory.mktemp("vectors") / "tiny.txt"
    lines = [" ".join([w, *map("{:.4f}".format, v)]) for w, v in zip(words, vectors, strict=True)]
    path.write_text("\n".join(lines) + "\n")
    return str(path)


@pytest.fixture(scope="session")
def both_ways():
    """Return what a function gives with the kernels as plain Python, and then compiled."""

    def run(function):
        for budget in (10**12, -1):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("offenseval_features.text.compiling.INTERPRETED_WORK", budget)
                yield function()

    return run
