"""macOS is simulated."""

from types import SimpleNamespace

import pytest

from offenseval_features.exceptions import InputError

torch = pytest.importorskip("torch")
devices = pytest.importorskip("offenseval_features.composer.devices")


def test_apples_gpu_is_not_chosen_unasked(monkeypatch):
    monkeypatch.delenv("OFFENSEVAL_DEVICE", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    assert devices.device().type == "cpu"


def test_the_environment_names_the_device(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setenv("OFFENSEVAL_DEVICE", "cpu")
    assert devices.device().type == "cpu"
    monkeypatch.setenv("OFFENSEVAL_DEVICE", "gpu")
    with pytest.raises(InputError, match="OFFENSEVAL_DEVICE"):
        devices.device()


@pytest.mark.parametrize(
    ("platform", "loaded", "threads"),
    [("darwin", ["lightgbm"], 1), ("darwin", [], 4), ("linux", ["lightgbm"], 4)],
)
def test_on_macos_two_openmp_runtimes_start_no_threads(monkeypatch, platform, loaded, threads):
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform=platform, modules=loaded))
    monkeypatch.setattr(devices, "jobs", lambda: 4)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    assert devices.threads() == threads
