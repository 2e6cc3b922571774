"""`drawtool demo`: open the editor on the bundled table."""

from pathlib import Path

import typer

from drawtool.cli.read_options import read_table_with_summary
from drawtool.cli.serve import NoBrowserOption, PortOption, import_without_gc, serve_app
from drawtool.demo import CREDIT, TARGET, copy_demo_table
from drawtool.tables.options import DEFAULT_READ_OPTIONS
lazy from drawtool.editor.drawing_files import get_rules_path
lazy from drawtool.editor.workspace import Workspace
lazy from server.access import Address


def run_demo(port: PortOption = None, no_browser: NoBrowserOption = False) -> None:
    """Try it on the Palmer penguins; no file needed."""
    import_without_gc("drawtool.editor.workspace")
    data_path = copy_demo_table(Path())
    typer.echo(f"{CREDIT}\nThe table is in {data_path}", err=True)
    workspace = Workspace(
        read_table_with_summary(data_path, DEFAULT_READ_OPTIONS),
        get_rules_path(data_path),
        target=TARGET,
    )
    serve_app(workspace, Address(port=port), no_browser)
