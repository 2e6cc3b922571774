"""`drawtool apply`: label a table of any size with a saved drawing."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from drawtool.cli.arguments import DataArgument, RulesArgument
from drawtool.cli.overwrite import ForceOption, check_replaceable
from drawtool.cli.progress import open_progress_bar
from drawtool.cli.read_options import add_read_options
from drawtool.tables.options import ReadOptions
from rules.errors import RulesError
lazy from drawtool.cli.visible_counts import describe_visible_counts
lazy from drawtool.tables.export.multi_file import has_several_files, write_labelled_directory
lazy from drawtool.tables.export.single_file import is_labelled_table, write_labelled
lazy from drawtool.tables.recorded_options import open_source_for_drawing
lazy from rules.drawing import Drawing


@add_read_options
def run_apply(
    rules_path: RulesArgument,
    data_paths: DataArgument,
    output_path: Annotated[
        Path,
        typer.Option(
            "--out",
            "-o",
            metavar="OUT",
            help="A .csv, .tsv, .parquet or .xlsx file; - prints CSV; a directory for many files.",
        ),
    ],
    outliers: Annotated[
        bool, typer.Option("--outliers", help="Add drawn_outlier: true for a row in no region.")
    ] = False,
    counts: Annotated[
        bool, typer.Option("--counts", help="Add, for each label, how many regions hold the row.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Label the files on this Dask cluster.")
    ] = None,
    force: ForceOption = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Label a table with a drawing: every cell as it was, plus drawn_label and drawn_regions."""
    drawing = Drawing.load(rules_path)
    data_path = data_paths[0]
    to_stdout, has_multiple_files = str(output_path) == "-", has_several_files(data_paths)
    if to_stdout and has_multiple_files:
        raise RulesError(
            f"The files of {' '.join(map(str, data_paths))} cannot be printed as one table. "
            "Pass a new directory to -o."
        )
    if scheduler and not has_multiple_files and data_path.exists():
        raise RulesError(
            f"--scheduler distributes the files of a directory or glob, but {data_path} is a file. "
            "Leave it out for one file, which is streamed whatever its size."
        )
    if output_path.exists() and output_path.samefile(rules_path):
        raise RulesError(
            f"{output_path} is the drawing, which is never replaced. Pass another path to -o."
        )
    # `write_labelled` rejects the input itself, with or without `force`.
    if not (
        force or to_stdout or has_multiple_files or output_path.resolve() == data_path.resolve()
    ):
        check_replaceable(output_path, "apply", is_labelled_table)
    with open_progress_bar(
        "Labelling", enabled=not (to_stdout and sys.stdout.isatty())
    ) as progress:
        if has_multiple_files:
            label_counts = write_labelled_directory(
                drawing,
                data_paths,
                output_path,
                read_options,
                outliers=outliers,
                counts=counts,
                scheduler=scheduler,
                progress=progress,
            )
        else:
            source = open_source_for_drawing(data_path, read_options, drawing)
            destination = sys.stdout.buffer if to_stdout else output_path
            label_counts = write_labelled(
                drawing, source, destination, outliers=outliers, counts=counts, progress=progress
            )
            shape = label_counts.row_count, len(source.schema)
            if drawing.split and (
                note := describe_visible_counts(drawing, data_path, read_options, shape)
            ):
                label_counts.notes.append(note)
    typer.echo(
        str(label_counts) if to_stdout else f"{label_counts}\nWrote {output_path}.", err=True
    )
