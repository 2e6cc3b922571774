"""`drawtool benchmark`: a drawing against learned models, on the holdout rows."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer
lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from drawtool.cli.arguments import RulesArgument
from drawtool.cli.overwrite import ForceOption, check_output_paths, check_replaceable
from drawtool.cli.read_options import add_read_options, read_table_with_summary
from drawtool.cli.report_output import JsonOption, create_console
from drawtool.tables.options import ReadOptions
from rules.errors import RulesError
from rules.utils.atomic_write import replace_file_atomically
lazy from rules.benchmark.comparison import compare
lazy from rules.benchmark.reporting.text import print_report
lazy from rules.drawing import Drawing


def _make_column_option(help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="COL", help=help_text)
    return option


@add_read_options
def run_benchmark(
    rules_path: RulesArgument,
    data_paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...", help="The whole table that was drawn on: all of its files."
        ),
    ],
    target: Annotated[
        str | None, _make_column_option("The true values.  [default: the drawing's target]")
    ] = None,
    json_path: JsonOption = None,
    html_path: Annotated[
        Path | None, typer.Option("--html", metavar="FILE", help="Write the report as one page.")
    ] = None,
    test_path: Annotated[
        Path | None,
        typer.Option(
            "--test",
            metavar="FILE",
            help="Score on this table, and fit on all of DATA if it has labels.",
        ),
    ] = None,
    task: Annotated[
        Literal["classification", "regression", "outliers"] | None,
        typer.Option(help="[default: judged from the drawing and the target]"),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A metric or scikit-learn scorer. Can be repeated; the first decides.  "
            "[default: accuracy; f1 if a class is rare; rmse; mae if the target is long-tailed]",
        ),
    ] = None,
    opponent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Run only this opponent. Can be repeated."),
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The class to find, against the rest.")
    ] = None,
    budget: Annotated[
        str | None,
        typer.Option(metavar="1%", help="Compare all models at this share, or number, of alerts."),
    ] = None,
    weight: Annotated[str | None, _make_column_option("Weigh each row by this column.")] = None,
    group: Annotated[
        str | None, _make_column_option("Keep the rows of each group on one side.")
    ] = None,
    time: Annotated[str | None, _make_column_option("Score on the latest rows.")] = None,
    subsample: Annotated[
        bool, typer.Option(help="Let slow models learn from a part of a large table.")
    ] = True,
    timings: Annotated[
        bool, typer.Option("--timings", help="Add times and sizes to the JSON, though they vary.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For models and resamples.")] = 0,
    force: ForceOption = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Score a drawing beside learned models, on rows that were sealed while drawing."""
    check_output_paths(
        [path for path in (json_path, html_path) if path],
        [path for path in (rules_path, *data_paths, test_path) if path],
    )
    for report_path in (json_path, html_path):
        if report_path and not force:
            check_replaceable(report_path, "benchmark", _is_report)
    drawing = Drawing.load(rules_path)
    if target is None and drawing.target is None:
        raise RulesError(f"{rules_path} records no target. Specify the column with --target COL.")

    stderr_console = Console(stderr=True)
    progress_columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with ExitStack() as stack:
        # Opened first, so that an unwritable directory fails before any model is fitted.
        json_file, html_file = (
            path and stack.enter_context(replace_file_atomically(path))
            for path in (json_path, html_path)
        )
        frame = read_table_with_summary(data_paths, read_options, drawing).frame
        test_frame = test_path and read_table_with_summary(test_path, read_options, drawing).frame
        with Progress(
            *progress_columns,
            console=stderr_console,
            transient=True,
            disable=not stderr_console.is_terminal,
        ) as progress_bar:
            task_id = progress_bar.add_task("preparing", total=None)
            report = compare(
                drawing,
                frame,
                target,
                task=task,
                metrics=metric,
                opponents=opponent,
                positive=positive,
                budget=budget,
                sample_weight=weight,
                test=test_frame,
                group=group,
                time=time,
                subsample=subsample,
                seed=seed,
                progress=lambda completed_count, total, name: progress_bar.update(
                    task_id, completed=completed_count, total=total, description=name
                ),
            )
        if json_file:
            json_file.write_text(report.to_json(timings=timings), encoding="utf-8")
        if html_file:
            html_file.write_text(report.to_html(test_rows=True), encoding="utf-8")
    print_report(report, create_console())


def _is_report(path: Path) -> bool:
    """Return whether `path` is a benchmark report, in HTML or JSON."""
    with path.open("rb") as file:
        head = file.read(4096).lstrip()
        if not head.startswith(b"{"):
            return head.startswith(b"<!doctype html>") and b"<title>Benchmark" in head
        try:
            # The limit keeps a large data set out of memory. No report approaches it.
            return {"verdict", "scores"} <= set(json.loads(head + file.read(1 << 26)))
        except ValueError, RecursionError:
            return False
