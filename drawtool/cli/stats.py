"""`drawtool stats`: the rows of each region, and their drift from a reference table."""

from pathlib import Path
from typing import Annotated

import typer

from drawtool.cli.arguments import DataArgument, NewDataOption, RulesArgument
from drawtool.cli.overwrite import ForceOption
from drawtool.cli.progress import open_progress_bar
from drawtool.cli.read_options import add_read_options
from drawtool.cli.report_output import JsonOption, create_console, open_outputs
from drawtool.tables.options import ReadOptions
from rules.errors import RulesError
lazy from drawtool.tables.file_scan import scan_files
lazy from rules.analysis.statistics.region_statistics import compute_statistics
lazy from rules.drawing import Drawing

DRIFT_EXIT_CODE = 3


@add_read_options
def run_stats(
    rules_path: RulesArgument,
    data_paths: DataArgument,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COL",
            help="Also for each value of COL, each COL:month (or hour, day, week, quarter, year), "
            "or each `file`.  [default: file, if there are several]",
        ),
    ] = None,
    median_columns: Annotated[
        list[str] | None,
        typer.Option(
            "--median",
            metavar="COL",
            help="Can be repeated.  [default: a numeric target, and four of the charts' columns]",
        ),
    ] = None,
    skips_medians: Annotated[
        bool, typer.Option("--no-medians", help="Leave out medians, and read DATA only once.")
    ] = False,
    reference_path: Annotated[
        Path | None,
        typer.Option(
            "--reference", metavar="FILE", help="Compare with this table, and exit 3 on drift."
        ),
    ] = None,
    json_path: JsonOption = None,
    html_path: Annotated[
        Path | None, typer.Option("--html", metavar="FILE", help="Write the report as one page.")
    ] = None,
    is_new_data: NewDataOption = False,
    force: ForceOption = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Count the rows of each region, and check them for drift from a reference table."""
    if skips_medians and median_columns:
        raise RulesError("--median and --no-medians contradict each other. Pass only one.")
    drawing = Drawing.load(rules_path)
    with open_progress_bar("Reading") as progress:
        scans = scan_files(
            *data_paths, options=read_options, progress=progress, is_new_data=is_new_data
        )
        reference_scans = (
            scan_files(
                reference_path, options=read_options, progress=progress, is_new_data=is_new_data
            )
            if reference_path
            else []
        )
        input_paths = [rules_path, *(scan.path for scan in (*scans, *reference_scans))]
        outputs = open_outputs("stats", [json_path, html_path], input_paths, force=force)
        with outputs as (json_file, html_file):
            report = compute_statistics(
                drawing,
                scans,
                by="file" if by is None and len(scans) > 1 else by,
                medians=() if skips_medians else median_columns,
                reference=reference_scans or None,
            )
            if json_file:
                json_file.write_text(report.to_json(), encoding="utf-8")
            if html_file:
                html_file.write_text(report.to_html(), encoding="utf-8")
    report.print_to(create_console())
    if report.has_drift:
        raise typer.Exit(DRIFT_EXIT_CODE)
