"""Where torch computes, at what precision, and from what seed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from offenseval_features.exceptions import InputError
from offenseval_features.workers import jobs


def device() -> torch.device:
    """Return the device that `OFFENSEVAL_DEVICE` names, or else a CUDA GPU, or else the CPU.

    Other accelerators, such as Apple's `mps`, are untested, and are used only if named.
    """
    name = os.environ.get("OFFENSEVAL_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    return _usable(name)


@cache
def _usable(name: str) -> torch.device:
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"torch cannot use the device {name!r}. Set OFFENSEVAL_DEVICE to cpu, or to a GPU "
            "that this computer has, such as cuda:0 or mps."
        ) from error
    return torch.device(name)


def threads() -> int:
    """Return the cores that `--jobs` allows, or fewer if `OMP_NUM_THREADS` says so."""
    # On macOS, torch and LightGBM each load an OpenMP runtime, and their worker threads crash.
    if sys.platform == "darwin" and "lightgbm" in sys.modules:
        return 1
    return min(jobs(), torch.get_num_threads())


@contextmanager
def _limited() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads())
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Train from `seed`, and leave the caller's random state as it was."""
    with _limited(), torch.random.fork_rng(devices=[] if device().type == "cpu" else None):
        torch.manual_seed(seed)
        yield


@contextmanager
def inferring() -> Iterator[None]:
    """Compute without gradients."""
    with _limited(), torch.no_grad():
        yield


def fast_products() -> torch.autocast:
    """Multiply in bfloat16 on a CPU that has instructions for it, which is 2 to 8 times faster."""
    able = torch.cpu.get_capabilities()
    native = any(able.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=native and device().type == "cpu")
