"""No message on the page names a command-line flag."""

import ast
import re

import pytest

from drawtool.views.wording import reword_for_page
from tests.conftest import PROJECT
from tests.drawtool.views.page_client import PageClient

FLAG = re.compile(r"(?<![^\s(])--[a-z]{2}[a-z-]*")
# Only commands use these modules, or they define the flags and their replacements.
EXEMPT_PATHS = (
    "drawtool/cli/",
    "drawtool/tables/export/dask_cluster",
    "drawtool/views/wording",
    "drawtool/notebook.py",
    "rules/analysis/inputs/holdout.py",
)


def list_string_literals(path):
    """Return the string literals of a module, with those of f-strings and without docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (n for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_every_flag_in_a_message_is_reworded():
    messages = [
        literal
        for package in ("drawtool", "rules")
        for path in (PROJECT / package).rglob("*.py")
        if not path.relative_to(PROJECT).as_posix().startswith(EXEMPT_PATHS)
        and "--" in path.read_text(encoding="utf-8")
        for literal in list_string_literals(path)
        if FLAG.search(literal)
    ]
    assert len(messages) > 30
    assert [message for message in messages if FLAG.search(reword_for_page(message))] == []


def test_no_template_names_a_flag():
    for path in (PROJECT / "drawtool/views/templates").rglob("*.html"):
        assert not FLAG.search(path.read_text(encoding="utf-8").replace("var(--", "")), path


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Pass --footer-rows 2 to skip it.", "Choose “Footer rows: 2” to skip it."),
        ("""or pass --missing "it's" to treat""", "or choose “Missing values: it's” to treat"),
        ("(--header-row changes that).", "(“Header row” changes that)."),
        (
            "the file's encoding, as in --encoding cp1251",
            "the file's encoding, as in “Encoding: cp1251”",
        ),
        ("Column 'a --sheet' of b--sheet.csv", "Column 'a --sheet' of b--sheet.csv"),
    ],
)
def test_flags_become_titles_and_the_users_text_is_kept(message, expected):
    assert reword_for_page(message) == expected


def test_notices_and_notes_are_reworded(start_app):
    app = start_app(None)
    ticket, path = app.server.transfers.reserve_file("rows.csv")
    path.write_text("Report of May\n\na,b\n1,2\n3,4\n")
    client = PageClient(app)
    client.run_action("load_table", ticket=ticket)
    client.run_action("reload_table", names=["header_row"], values=["first"])
    assert client.get_errors() == ["“Header row” is 'first'. Pass a non-negative integer."]
    assert "(“Header row” changes that)" in client.get_text("welcome")
    client.run_action("open_table")
    editor = PageClient(app)
    editor.run_action("show_summary")
    assert "(“Header row” changes that)" in editor.get_text("dialog")
