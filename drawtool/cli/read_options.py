"""The reading options that every command shares."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from drawtool.tables.options import ReadOptions
lazy from drawtool.tables import Table
lazy from drawtool.tables.samples import read_tables
lazy from rules.drawing import Drawing

_OPTION_FIELDS = fields(ReadOptions)


def add_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the `read_options` parameter of `command` with one flag per `ReadOptions` field.

    @add_read_options
    def run_draw(path: Path, *, read_options: ReadOptions) -> None:
        table = read_table_with_summary(path, read_options)
    """

    @wraps(command)
    def run_command(**arguments: Any) -> None:
        raw_values = {
            option.name: arguments.pop(f"reading_{option.name}") for option in _OPTION_FIELDS
        }
        values = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in raw_values.items()
            if value
        }
        command(**arguments, read_options=ReadOptions(**values))  # type: ignore[arg-type]

    own_parameters = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [
        *(parameter for parameter in own_parameters if parameter.name != "read_options"),
        *map(_make_parameter, _OPTION_FIELDS),
    ]
    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command


def read_table_with_summary(
    path: Path | list[Path],
    read_options: ReadOptions,
    drawing: Drawing | None = None,
    target: str | None = None,
    map_patterns: list[str] | None = None,
) -> Table:
    """Read the files at `path` as `drawing` records, and print a summary to standard error."""
    table = read_tables(path if isinstance(path, list) else [path], read_options, drawing, target)
    table = table.add_vector_columns(map_patterns or ())
    typer.echo(table.summary, err=True)
    return table


def load_saved_drawing(rules_path: Path) -> Drawing | None:
    return Drawing.load(rules_path) if rules_path.exists() else None


def _make_parameter(option: Field[Any]) -> inspect.Parameter:
    metadata = option.metadata
    flag = typer.Option(
        metadata["flag"],
        metavar="|".join(metadata["choices"]) or metadata["metavar"],
        help=metadata["help"] + (" Can be repeated." if metadata["many"] else ""),
    )
    value_type: Any = list[str] if metadata["many"] else str
    return inspect.Parameter(
        f"reading_{option.name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[value_type | None, flag],
    )
