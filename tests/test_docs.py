"""Runs the code blocks of the documentation and checks its links."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer

from drawtool.cli.app import app
from drawtool.demo import PENGUINS
from tests.conftest import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
COMMANDS = typer.main.get_command(app).commands


def find_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def parametrize_pages(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@parametrize_pages([page for page in PAGES if find_code_blocks(page, "python")])
def test_python_code_blocks_run(page, tmp_path):
    shutil.copy(PENGUINS, tmp_path)
    shutil.copy(PROJECT / "examples" / "penguins.rules.json", tmp_path)
    (tmp_path / "page.py").write_text("\n".join(find_code_blocks(page, "python")), "utf-8")
    subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "page.py"], cwd=tmp_path, check=True
    )


def test_documented_commands_parse():
    text = "".join(block for page in PAGES for block in find_code_blocks(page, "sh")).replace(
        "\\\n", ""
    )
    command_lines = re.findall(r"^drawtool (.*)", text, re.M)
    assert len(command_lines) > 10
    for command_line in command_lines:
        name, *arguments = shlex.split(command_line, comments=True)
        COMMANDS[name].make_context(name, arguments)


def test_every_option_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    flags = {
        flag for command in COMMANDS.values() for option in command.params for flag in option.opts
    }
    assert {flag for flag in flags if flag.startswith("--") and flag not in manual} == set()


@parametrize_pages(PAGES)
def test_relative_links_and_anchors_resolve(page):
    for relative_path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / relative_path if relative_path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings
            ]
