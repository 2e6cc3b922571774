import uuid
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from drawtool.demo import PENGUINS

PROJECT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    directory = PROJECT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("needs the data sets in ../shared/data, which cannot be redistributed")
    return directory


@pytest.fixture(scope="session", autouse=True)
def _single_threaded_native_libraries():
    with threadpool_limits(1):
        yield


def set_state_directory(monkeypatch, directory):
    """Redirect `platformdirs` on every platform, in this process and its children."""
    for name in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(directory))


@pytest.fixture(scope="session", autouse=True)
def state_directory_root(tmp_path_factory):
    """Also covers the fixtures that are set up before `_isolated_state_directory`."""
    directory = tmp_path_factory.mktemp("state")
    with pytest.MonkeyPatch.context() as monkeypatch:
        set_state_directory(monkeypatch, directory / "session")
        yield directory


@pytest.fixture(autouse=True)
def _isolated_state_directory(state_directory_root, monkeypatch):
    set_state_directory(monkeypatch, state_directory_root / uuid.uuid4().hex)


@pytest.fixture
def penguins():
    return pd.read_csv(PENGUINS)


@pytest.fixture
def grid():
    """All integer points with x and y in [0, 10], so that expected counts are easy to derive."""
    return pd.DataFrame(
        [(x, y) for x in range(11) for y in range(11)], columns=["x", "y"], dtype=float
    )
