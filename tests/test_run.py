import ast
import subprocess
import sys

import pytest

from tests.conftest import PROJECT
from tests.run import PYTHON_RELATIVE_PATH, check_python_version, ensure_venv


def test_older_python_is_rejected():
    with pytest.raises(SystemExit, match=r"requires Python 3\.15 or later.* is Python 3\.14\.9"):
        check_python_version((3, 14, 9))
    check_python_version((3, 15, 0))


def test_older_python_can_parse_the_script():
    ast.parse((PROJECT / "tests" / "run.py").read_text(), feature_version=(3, 7))


def test_venv_is_rebuilt_only_if_made_by_another_interpreter(tmp_path):
    python, marker = tmp_path / PYTHON_RELATIVE_PATH, tmp_path / "marker"
    python.parent.mkdir()
    python.write_text("#!/bin/sh\necho 3.11.2 /usr\n")
    python.chmod(0o755)
    marker.touch()
    assert ensure_venv(tmp_path) == python
    assert not marker.exists()
    assert sys.version.split()[0] in subprocess.check_output([python, "--version"], text=True)
    marker.touch()
    ensure_venv(tmp_path)
    assert marker.exists()
