"""The options and the lifecycle shared by the commands that start a server."""

import gc
import importlib
import shlex
import signal
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Annotated

import typer

from rules.errors import RulesError
lazy from drawtool.editor.sketch import Sketch
lazy from drawtool.editor.workspace import Workspace
lazy from drawtool.views.app import App
lazy from drawtool.views.pages.sketch import save_sketch
lazy from rules.formats import drawing_json
lazy from server.access import Address

PortOption = Annotated[
    int | None,
    typer.Option(min=0, max=65535, metavar="N", help="[default: the first free one from 5006]"),
]
NoBrowserOption = Annotated[bool, typer.Option("--no-browser", help="Only print the link.")]


def import_without_gc(module_name: str) -> None:
    """Import a module, and hide the objects that then exist from the garbage collector.

    The collector takes a seventh of the time of these imports. Bokeh also runs it twice whenever
    a tab closes, which blocks the server for as long as it takes to visit every object.
    """
    if module_name in sys.modules:
        return
    gc.collect()  # garbage that is frozen is never released
    gc.disable()
    try:
        importlib.import_module(module_name)
    finally:
        gc.freeze()
        gc.enable()


def serve_app(
    content: Workspace | Sketch | None,
    address: Address,
    no_browser: bool,
    *,
    allows_table_settings: bool = False,
) -> None:
    """Serve `content`, or the start page if it is None, until SIGINT or SIGTERM."""
    early_signals: list[int] = []

    def announce_url(url: str) -> None:
        # The link is out before the server starts, and Ctrl-C must not interrupt an import.
        _set_stop_handler(lambda signal_number, _: early_signals.append(signal_number))
        _print_autosave_status(content)
        typer.echo(f"Open this link, and stop with Ctrl-C:\n{url}")
        if not no_browser:  # `webbrowser.open` blocks on a text-mode browser
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        import_without_gc("drawtool.views.pages.editor")

    app = App(
        content, address, Path.cwd(), announce_url, allows_table_settings=allows_table_settings
    )
    try:
        with suppress(KeyboardInterrupt):
            app.add_switch_listener(lambda: _print_autosave_status(app.content))
            _set_stop_handler(signal.default_int_handler)
            if not early_signals:
                app.server.wait_until_stopped()
    finally:
        app.close()
    if isinstance(app.content, Workspace):
        _print_exit_summary(app.content)
    elif isinstance(app.content, Sketch) and not app.content.to_frame().empty:
        typer.echo(f"\nThe sketch is saved to {save_sketch(app.content, app.directory)}")


def _set_stop_handler(handler: Callable[[int, FrameType | None], object]) -> None:
    # SIGINT is set explicitly because a background process starts with it ignored.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, handler)


def _print_autosave_status(content: Workspace | Sketch | None) -> None:
    if isinstance(content, Workspace):
        typer.echo(f"Every edit is saved to {content.autosave.path.resolve()}")
        for warning in filter(None, (content.autosave.error_message, content.split_mismatch)):
            typer.echo(f"Warning: {warning}", err=True)


def _print_exit_summary(workspace: Workspace) -> None:
    """Print the next command to run. If edits are unsaved, print the drawing and raise."""
    if backup_path := workspace.exit_backup_path:
        typer.echo(f"\n{workspace.autosave.error_message} Your version is kept as {backup_path}.")
        return
    if workspace.autosave.error_message and workspace.has_edits:
        typer.echo(drawing_json.to_bytes(workspace.drawing).decode())
        raise RulesError(
            f"{workspace.autosave.error_message} The unsaved drawing is printed above."
        )
    typer.echo("\nStopped.")
    if workspace.drawing.regions:
        rules_path = shlex.quote(str(workspace.autosave.path))
        command_template = (
            "benchmark {} DATA" if workspace.rows.target else "apply {} DATA -o labelled.csv"
        )
        typer.echo(f"Next: drawtool {command_template.format(rules_path)}")
