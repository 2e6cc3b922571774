"""Installs the package without a compiler, in an empty environment outside the checkout."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import EditorDriver, ServerProcess, launch_chromium, make_ellipse
from tests.conftest import PROJECT

PACKAGES = ("drawtool", "rules", "server")


def run_command(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


@pytest.fixture(autouse=True)
def _no_compiler(monkeypatch):
    monkeypatch.setenv("CC", "/nonexistent")
    monkeypatch.setenv("CXX", "/nonexistent")


@pytest.fixture
def source_directory(tmp_path):
    """A copy of the working tree, so that changes are tested before they are committed."""
    directory = tmp_path / "source"
    for name in PACKAGES:
        shutil.copytree(
            PROJECT / name, directory / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / name, directory)
    return directory


def build_wheel(source_directory):
    run_command(
        sys.executable, "-m", "build", "--installer=uv", "--outdir=../dist", cwd=source_directory
    )
    (wheel_path,) = source_directory.parent.glob("dist/*.whl")
    files = [
        path for name in PACKAGES for path in (source_directory / name).rglob("*") if path.is_file()
    ]
    with zipfile.ZipFile(wheel_path) as archive:
        assert {path.relative_to(source_directory).as_posix() for path in files} <= set(
            archive.namelist()
        )
    return wheel_path


def create_git_repository(source_directory):
    for git_arguments in ("init", "add .", "-c user.name=test -c user.email= commit -qm all"):
        run_command("git", *git_arguments.split(), cwd=source_directory)
    return f"drawn-rules @ git+{source_directory.as_uri()}"


def install_requirement(requirement, directory):
    """Install `requirement` in a new `directory / "env"`. Every dependency must have a wheel."""
    uv = sys.executable, "-m", "uv"
    build_options = ["--only-binary=:all:"]
    if not isinstance(requirement, Path):
        build_options.append("--no-binary=drawn-rules")
    run_command(*uv, "venv", "--python", sys.executable, "env", cwd=directory)
    run_command(*uv, "pip", "install", "-p", "env", *build_options, requirement, cwd=directory)


@pytest.mark.parametrize("make_requirement", [build_wheel, create_git_repository])
def test_installed_package_draws_applies_and_benchmarks(
    make_requirement, source_directory, tmp_path
):
    install_requirement(make_requirement(source_directory), tmp_path)
    shutil.rmtree(source_directory)
    drawtool, demo_directory = tmp_path / "env" / "bin" / "drawtool", tmp_path / "drawtool-demo"

    server = ServerProcess(tmp_path, "demo", program=[drawtool])
    try:
        with sync_playwright() as playwright:
            page = launch_chromium(playwright).new_page()
            page.goto(server.url)
            editor = EditorDriver(page).wait_until_idle()
            row_count = editor.drag_mouse(
                editor.to_frame_pixels(make_ellipse(0.4, 0.4, 0.2, 0.2)), steps=1
            ).count_region_rows("r1")
    finally:
        server.stop()

    files = "penguins.rules.json", "penguins.csv"
    run_command(drawtool, "apply", *files, "-o", "out.csv", cwd=demo_directory)
    assert (demo_directory / "out.csv").read_text().count(",Adelie,r1") >= row_count > 0
    run_command(
        drawtool,
        "benchmark",
        *files,
        "--json",
        "out.json",
        "--html",
        "out.html",
        cwd=demo_directory,
    )
    assert json.loads((demo_directory / "out.json").read_text())["sealed"] is True
