"""`drawtool suggest`: generate an initial drawing for further editing."""

from pathlib import Path
from typing import Annotated

import typer

from drawtool.cli.holdout_options import GroupOption, HoldoutOption, IdOption, TimeOption
from drawtool.cli.map_options import (
    MapOption,
    ModelOption,
    check_map_options,
    open_map_progress,
)
from drawtool.cli.read_options import add_read_options, read_table_with_summary
from drawtool.editor.suggest.detail import DETAILS, DetailName
from drawtool.tables.options import ReadOptions
from rules.errors import RulesError
lazy from drawtool.editor.core.holdout_options import HoldoutOptions
lazy from drawtool.editor.core.visible_rows import VisibleRows, create_drawing
lazy from drawtool.editor.maps.map_regions import suggest_map_drawing
lazy from drawtool.editor.suggest.drawing_search import suggest_drawing
lazy from drawtool.tables.source import format_count
lazy from rules.drawing import Drawing
lazy from rules.model.map_reference import MapReference


@add_read_options
def run_suggest(
    data_path: Annotated[Path, typer.Argument(metavar="DATA", help="The table to learn from.")],
    output_path: Annotated[
        Path, typer.Option("--out", "-o", metavar="RULES", help="The new drawing, as JSON.")
    ],
    target: Annotated[
        str | None,
        typer.Option(metavar="COL", help="The column to predict. Optional with --map."),
    ] = None,
    detail: Annotated[
        DetailName | None,
        typer.Option(help="At most 8, 20 (the default) or 50 regions, on 3, 6 or 12 charts."),
    ] = None,
    map_patterns: MapOption = None,
    model: ModelOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the drawing in RULES, if there is one.")
    ] = False,
    holdout: HoldoutOption = None,
    id: IdOption = None,
    group: GroupOption = None,
    time: TimeOption = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Suggest a first drawing from the rows that are not sealed."""
    check_map_options(map_patterns, model)
    if target is None and not map_patterns:
        raise RulesError(
            "Name the column to predict with --target, or a column to find clusters in with --map."
        )
    if detail and map_patterns:
        raise RulesError("--detail does not apply to a map. Remove --detail or --map.")
    _check_output_path(output_path, data_path, force)
    table = read_table_with_summary(
        data_path, read_options, target=target, map_patterns=map_patterns
    )
    frame = table.frame
    empty_drawing = create_drawing(frame, target, HoldoutOptions(holdout, id, group, time))
    visible_rows = VisibleRows(frame, empty_drawing)
    if map_patterns:
        drawing = _suggest_on_map(visible_rows, empty_drawing, map_patterns, model)
    else:
        drawing = suggest_drawing(
            visible_rows.features, visible_rows.y_true, empty_drawing, DETAILS[detail or "balanced"]
        )
    if visible_rows.has_numeric_target:
        drawing = drawing.fit_values(frame)
    _check_output_path(output_path, data_path, force)  # it may have been created during the search
    drawing.replace(reading=table.reading).save(output_path)
    typer.echo(str(drawing))
    typer.echo(
        f"Wrote {output_path}: {format_count(len(drawing.regions), 'suggested region')} on "
        f"{format_count(len(drawing.charts), 'chart')}, "
        f"from {format_count(len(visible_rows), 'visible row')} "
        f"({visible_rows.holdout_count:,} sealed). Edit it with `drawtool draw`, or test it with "
        "`drawtool benchmark`.",
        err=True,
    )


def _suggest_on_map(
    rows: VisibleRows, drawing: Drawing, patterns: list[str], model: str | None
) -> Drawing:
    with open_map_progress() as on_progress:
        reference = MapReference.fit(
            rows.frame, patterns, model=model, target=rows.target, on_progress=on_progress
        )
        points = reference.compute_points(rows.features, on_progress)
    return suggest_map_drawing(rows.features, rows.y_true, drawing, reference, points)


def _check_output_path(output_path: Path, data_path: Path, force: bool) -> None:
    if str(output_path) == "-" or output_path.is_dir():
        raise RulesError(f"{output_path} is not a file path. Pass the path of a JSON file to -o.")
    if not output_path.parent.is_dir():
        raise RulesError(
            f"There is no directory {output_path.parent}. Create it, or pass another path to -o."
        )
    if output_path.exists() and data_path.exists() and output_path.samefile(data_path):
        raise RulesError(
            f"{output_path} is the data, which is never replaced. Pass another path to -o."
        )
    if output_path.exists() and not force:
        raise RulesError(
            f"{output_path} already exists. Choose another path, or replace it with --force."
        )
