"""Set up `.venv` and a browser, then run the tests. Arguments are passed to pytest.

Older Python versions must be able to parse this file, so that they reach the version check.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

MIN_PYTHON_VERSION = (3, 15)
PROJECT = Path(__file__).resolve().parents[1]
VENV_DIRECTORY = PROJECT / ".venv"
PYTHON_RELATIVE_PATH = "Scripts/python.exe" if os.name == "nt" else "bin/python"
# The headless shell has no browser UI, and so opens a page in under half of the CPU time.
BROWSER_EXECUTABLES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def run_command(*command):
    exit_code = subprocess.run(command, cwd=PROJECT).returncode
    if exit_code:
        sys.exit(exit_code)


def check_python_version(version):
    if version < MIN_PYTHON_VERSION:
        required, actual = (".".join(map(str, parts)) for parts in (MIN_PYTHON_VERSION, version))
        sys.exit(
            f"Error: drawtool requires Python {required} or later, but {sys.executable} is "
            f"Python {actual}. Run: python{required} tests/run.py"
        )


def identify_interpreter(executable):
    """Return the version and base installation of `executable`, or None if it cannot run."""
    code = "import os, sys; print(sys.version, os.path.realpath(sys.base_prefix))"
    try:
        return subprocess.check_output([executable, "-c", code], stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):  # fmt: skip
        return None


def ensure_venv(directory):
    """Create a virtual environment in `directory`, replacing one made by another interpreter."""
    python = directory / PYTHON_RELATIVE_PATH
    if identify_interpreter(python) != identify_interpreter(sys.executable):
        print(f"Creating {directory} with {sys.executable}", flush=True)
        venv.create(directory, clear=True, with_pip=True, symlinks=os.name != "nt")
    return python


def install_chromium(python):
    """Install Debian's build if running as root with apt-get, and otherwise Playwright's."""
    if shutil.which("apt-get") and os.geteuid() == 0:
        run_command("apt-get", "update", "-qq")
        run_command(
            "apt-get", "install", "-y", "-qq", "--no-install-recommends", BROWSER_EXECUTABLES[0]
        )
    else:
        run_command(python, "-m", "playwright", "install", "chromium")


def main():
    check_python_version(sys.version_info[:3])
    # uv installs no bytecode, so each subprocess of a test would compile its libraries again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    python = ensure_venv(VENV_DIRECTORY)
    # uv is several times faster than pip, and the install tests reuse its cache.
    run_command(python, "-m", "pip", "install", "--quiet", "uv")
    run_command(python, "-m", "uv", "pip", "install", "--quiet", "--editable", ".[test]")
    if not any(map(shutil.which, BROWSER_EXECUTABLES)):
        install_chromium(python)
    run_command(python, "-m", "pytest", "--numprocesses=2", "--dist=worksteal", *sys.argv[1:])


if __name__ == "__main__":
    main()
