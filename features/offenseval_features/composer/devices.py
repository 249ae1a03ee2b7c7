"""Where torch computes, at what precision, and from what seed."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from offenseval_features.workers import jobs


def device() -> torch.device:
    """Return the GPU if there is one, or else the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def threads() -> int:
    """Return the cores that `--jobs` allows, or fewer if `OMP_NUM_THREADS` says so."""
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
