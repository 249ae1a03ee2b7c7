from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets. Tests that ask for it skip where it is absent."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not here")
    return folder


@pytest.fixture(autouse=True)
def _no_data_from_the_environment(monkeypatch):
    monkeypatch.delenv("OFFENSEVAL_DATA", raising=False)


@pytest.fixture(scope="session", autouse=True)
def _no_fetched_data(tmp_path_factory):
    """Hide the data sets that `offenseval fetch` has put in this machine's cache."""
    empty = tmp_path_factory.mktemp("fetched")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("offenseval.data.official.fetched_folder", lambda: empty)
        yield
