"""`drawtool draw`: open the editor on a table."""

from pathlib import Path
from typing import Annotated

import typer

from drawtool.cli.holdout_options import GroupOption, HoldoutOption, IdOption, TimeOption
from drawtool.cli.map_options import MapOption, ModelOption, check_map_options, open_map_progress
from drawtool.cli.read_options import add_read_options, load_saved_drawing, read_table_with_summary
from drawtool.cli.serve import NoBrowserOption, PortOption, import_without_gc, serve_app
from drawtool.tables.options import DEFAULT_READ_OPTIONS, ReadOptions
from rules.errors import RulesError
lazy from drawtool.editor.core.holdout_options import HoldoutOptions
lazy from drawtool.editor.drawing_files import DrawingFiles
lazy from drawtool.editor.maps.map_charts import MapOptions
lazy from drawtool.editor.opening import open_workspace, split_labels
lazy from drawtool.editor.table_preview import create_reading_template
lazy from rules.drawing import Drawing
lazy from server.access import Address


@add_read_options
def run_draw(
    data: Annotated[
        list[Path] | None,
        typer.Argument(
            help="The table: a file, or several files, directories or globs with the same "
            "columns. Without one, the page asks for it."
        ),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COL", help="The column to predict.")
    ] = None,
    labels: Annotated[str, typer.Option(metavar="A,B", help="Labels to start with.")] = "",
    rules_path: Annotated[
        Path | None,
        typer.Option(
            "--rules", metavar="FILE", help="The drawing.  [default: DATA's name with .rules.json]"
        ),
    ] = None,
    map_patterns: MapOption = None,
    model: ModelOption = None,
    images: Annotated[
        str | None, typer.Option(metavar="COL", help="A column of image paths, to show thumbnails.")
    ] = None,
    image_root: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Also show images from under this directory, besides the table's."
        ),
    ] = None,
    holdout: HoldoutOption = None,
    id: IdOption = None,
    group: GroupOption = None,
    time: TimeOption = None,
    port: PortOption = None,
    no_browser: NoBrowserOption = False,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here, to share the link.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A host name that people will type. Can be repeated."),
    ] = None,
    prefix: Annotated[str, typer.Option(metavar="PATH", help="Serve below this path.")] = "",
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The link to print, behind a proxy.")
    ] = None,
    allows_table_settings: Annotated[
        bool,
        typer.Option(
            "--allow-table-settings",
            help="Let a shared link open other sheets, and change the target and the sealed rows.",
        ),
    ] = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Draw regions on a table, in the browser."""
    address = Address(host, port, prefix, tuple(allow_host or ()), public_url)
    import_without_gc("drawtool.editor.opening")
    holdout_options = HoldoutOptions(holdout, id, group, time)
    check_map_options(map_patterns, model)
    if not data:
        if map_patterns or images or image_root:
            raise RulesError(
                "--map, --images and --image-root need a table: drawtool draw DATA ..."
            )
        if (
            target
            or labels
            or rules_path
            or holdout_options != HoldoutOptions()
            or read_options != DEFAULT_READ_OPTIONS
        ):
            raise RulesError(
                "--target, --labels, --rules and the holdout and reading options need a table: "
                "drawtool draw DATA ..."
            )
        return serve_app(None, address, no_browser, allows_table_settings=allows_table_settings)
    drawings: dict[Path, Drawing] = {}
    if rules_path is None:
        files = DrawingFiles.from_input(data, read_options.sheet)
        rules_path, drawings = files.choose_path(target), files.drawings
    saved = load_saved_drawing(rules_path)
    template = saved or create_reading_template(next(iter(drawings.values()), None))
    table = read_table_with_summary(data, read_options, template, target, map_patterns)
    with open_map_progress() as on_progress:
        workspace = open_workspace(
            table,
            rules_path,
            drawings | ({rules_path: saved} if saved else {}),
            saved,
            target=target,
            labels=split_labels(labels),
            holdout_options=holdout_options,
            map_options=MapOptions(
                tuple(map_patterns or ()), model, images, image_root, on_progress
            ),
        )
    if warning := workspace.images.describe_forbidden_cell(workspace.drawing, workspace.rows.frame):
        typer.echo(f"Warning: {warning}", err=True)
    return serve_app(workspace, address, no_browser, allows_table_settings=allows_table_settings)
