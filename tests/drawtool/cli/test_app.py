import signal
import socket
import subprocess
import sys

import pytest
import typer

from drawtool.cli.app import app
from drawtool.demo import PENGUINS
from tests.browser.driver import ServerProcess


def run_python(*arguments, cwd=None):
    return subprocess.run(
        [sys.executable, *arguments], cwd=cwd, capture_output=True, text=True, timeout=60
    )


@pytest.mark.parametrize(
    ("code", "forbidden_modules"),
    [
        ("import drawtool.cli.app", {"numpy", "pandas", "bokeh"}),
        ("from rules import *", {"bokeh", "drawtool", "server"}),
        ("from rules import Drawing", {"sklearn"}),
        ("import drawtool.views.app", {"bokeh", "sklearn", "scipy"}),
        ("from drawtool.views.pages import editor, sketch, start", {"sklearn", "scipy"}),
    ],
)
def test_import_does_not_load_forbidden_modules(code, forbidden_modules):
    loaded_modules = run_python("-c", f"{code}\nimport sys; print(*sys.modules)").stdout.split()
    assert "rules" in loaded_modules
    assert forbidden_modules.isdisjoint(loaded_modules)


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_help_imports_no_heavy_library(command):
    result = run_python("-X", "importtime", "-m", "drawtool", *command.split(), "--help")
    imported_modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout.startswith(f"Usage: drawtool {command}")
    assert "typer" in imported_modules
    assert imported_modules.isdisjoint({"numpy", "pandas", "bokeh"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("draw absent.csv", "absent.csv"),
        ("draw birds.csv --target specis", "'species'"),
        ("draw birds.csv --rules birds.csv", "birds.csv"),
        ("draw --target species", "need a table"),
        ("draw birds.csv --port {used_port}", "is in use"),
    ],
)
def test_invalid_arguments_exit_without_traceback_or_file_changes(tmp_path, arguments, message):
    (tmp_path / "birds.csv").write_bytes(PENGUINS.read_bytes())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = arguments.format(used_port=listener.getsockname()[1]).split()
        result = run_python("-m", "drawtool", *arguments, "--no-browser", cwd=tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert message in result.stderr.partition("Error: ")[2]
    assert (tmp_path / "birds.csv").read_bytes() == PENGUINS.read_bytes()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_server_prints_table_summary_and_exits_cleanly_on_signal(tmp_path, signal_number):
    server = ServerProcess(tmp_path, "demo")
    output = server.stop(signal_number)
    assert server.process.returncode == 0
    assert "344 rows and 8 columns" in output
    assert output.endswith("Stopped.\n")
