import sys

import pytest

from drawtool.cli.app import main


@pytest.fixture
def drawtool(tmp_path, monkeypatch, capfd):
    """A function that runs a command in `tmp_path` and returns (exit code, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run_command(arguments):
        monkeypatch.setattr(sys, "argv", ["drawtool", *arguments.split()])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, *capfd.readouterr()

    return run_command
