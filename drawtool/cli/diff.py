"""`drawtool diff`: what changed between two drawings, and its effect on a table."""

from pathlib import Path
from typing import Annotated

import typer

from drawtool.cli.arguments import NewDataOption
from drawtool.cli.overwrite import ForceOption
from drawtool.cli.progress import open_progress_bar
from drawtool.cli.read_options import add_read_options
from drawtool.cli.report_output import JsonOption, create_console, open_outputs
from drawtool.tables.options import ReadOptions
lazy from drawtool.tables.file_scan import scan_files
lazy from rules.analysis.diff.drawing_diff import diff_drawings
lazy from rules.drawing import Drawing


@add_read_options
def run_diff(
    old_path: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier drawing.")],
    new_path: Annotated[Path, typer.Argument(metavar="NEW", help="The later drawing.")],
    data_paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DATA]...", help="Data files, directories or globs."),
    ] = None,
    json_path: JsonOption = None,
    is_new_data: NewDataOption = False,
    force: ForceOption = False,
    *,
    read_options: ReadOptions,
) -> None:
    """List the changed regions and, with DATA, the changed labels and scores."""
    old, new = Drawing.load(old_path), Drawing.load(new_path)
    with open_progress_bar("Reading") as progress:
        scans = (
            scan_files(
                *data_paths, options=read_options, progress=progress, is_new_data=is_new_data
            )
            if data_paths
            else []
        )
        input_paths = [old_path, new_path, *(scan.path for scan in scans)]
        with open_outputs("diff", [json_path], input_paths, force=force) as (json_file,):
            report = diff_drawings(old, new, scans or None)
            if json_file:
                json_file.write_text(report.to_json(), encoding="utf-8")
    report.print_to(create_console())
