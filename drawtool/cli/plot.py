"""`drawtool plot`: a figure of a drawing's charts, as SVG, PNG or PDF."""

from pathlib import Path
from typing import Annotated

import typer

from drawtool.cli.arguments import DataArgument, NewDataOption, RulesArgument
from drawtool.cli.overwrite import ForceOption
from drawtool.cli.progress import open_progress_bar
from drawtool.cli.read_options import add_read_options
from drawtool.cli.report_output import open_outputs
from drawtool.tables.options import ReadOptions
lazy from drawtool.tables.file_scan import scan_files
lazy from rules.analysis.figures.chart_figure import plot_drawing
lazy from rules.analysis.figures.style import encode_figure, select_format
lazy from rules.analysis.inputs.batches import list_scan_notes
lazy from rules.analysis.inputs.holdout import find_split_scans
lazy from rules.drawing import Drawing


@add_read_options
def run_plot(
    rules_path: RulesArgument,
    data_paths: DataArgument,
    output_path: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="A .svg, .png or .pdf file.")
    ],
    chart_ids: Annotated[
        list[str] | None,
        typer.Option(
            "--chart", metavar="ID", help="Can be repeated.  [default: all that have regions]"
        ),
    ] = None,
    x_limits: Annotated[
        tuple[str, str] | None, typer.Option(metavar="LOW HIGH", help="For a single chart.")
    ] = None,
    y_limits: Annotated[
        tuple[str, str] | None, typer.Option(metavar="LOW HIGH", help="For a single chart.")
    ] = None,
    unseal: Annotated[
        bool,
        typer.Option(
            "--unseal",
            help="Show the sealed rows too. RULES records this, and no later benchmark on them "
            "is a fair test.",
        ),
    ] = False,
    is_new_data: NewDataOption = False,
    force: ForceOption = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Draw the charts with their rows and regions, as a figure for a paper."""
    file_format, drawing = select_format(output_path), Drawing.load(rules_path)
    with open_progress_bar("Reading") as progress:
        scans = scan_files(
            *data_paths, options=read_options, progress=progress, is_new_data=is_new_data
        )
        input_paths = [rules_path, *(scan.path for scan in scans)]
        with open_outputs("plot", [output_path], input_paths, force=force) as (figure_file,):
            is_unsealed = unseal and bool(find_split_scans(drawing, scans))
            shown = drawing.replace(split=None) if unseal else drawing
            figure = plot_drawing(
                shown, scans, charts=chart_ids, x_limits=x_limits, y_limits=y_limits
            )
            content = encode_figure(figure, file_format)
            if is_unsealed:  # on disk before the figure is
                _record_unsealing(rules_path)
            assert figure_file is not None
            figure_file.write_bytes(content)
    notes = list_scan_notes(scans)
    if is_unsealed:
        notes.append(f"{rules_path} now records that its sealed rows were shown.")
    typer.echo("\n".join([*notes, f"Wrote {output_path}."]), err=True)


def _record_unsealing(rules_path: Path) -> None:
    drawing = Drawing.load(rules_path)  # again, since an editor may have saved it meanwhile
    drawing.replace(history=drawing.history.replace(shown_unsealed=True)).save(rules_path)
