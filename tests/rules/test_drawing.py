import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from rules import Drawing

FIXTURE_PATHS = sorted((Path(__file__).parent / "formats" / "version_1").glob("*.rules.json"))


@pytest.mark.parametrize("path", FIXTURE_PATHS, ids=lambda path: path.name)
def test_pickle_round_trips_without_referencing_model_modules(path):
    drawing = Drawing.load(path)
    content = pickle.dumps(drawing)
    assert pickle.loads(content) == drawing
    assert b"rules.model" not in content


@pytest.mark.parametrize(
    ("code", "deferred_modules"),
    [
        ("import rules", {"numpy", "pandas"}),
        ("import rules; rules.Drawing().to_data()", {"shapely", "sklearn", "dask"}),
        ("import rules; rules.Drawing().label({'x': [1]})", {"sklearn", "dask"}),
    ],
)
def test_unused_libraries_are_not_imported(code, deferred_modules):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    modules = subprocess.check_output(command, text=True, timeout=60).split()
    assert "rules" in modules
    assert deferred_modules.isdisjoint(modules)
