"""`drawtool export`: write a saved drawing as a SQL query."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from drawtool.cli.arguments import RulesArgument
from drawtool.cli.overwrite import ForceOption, check_replaceable
from rules.errors import RulesError
from rules.formats.sql.dialect_names import DialectName
lazy from rules.drawing import Drawing
lazy from rules.formats.sql.query import QUERY_HEADER
lazy from rules.utils.atomic_write import replace_file_atomically


def run_export(
    rules_path: RulesArgument,
    dialect: Annotated[
        DialectName, typer.Option(case_sensitive=False, help="The engine that runs the query.")
    ],
    table: Annotated[
        str, typer.Option(metavar="NAME", help="The table or view, such as sales.orders.")
    ],
    output_path: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help="Write the query here, not to stdout."),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Print a drawing as one SQL query: the table's columns, plus drawn_label."""
    query = f"{Drawing.load(rules_path).to_sql(table, dialect)}\n".encode()
    if output_path is None or str(output_path) == "-":
        sys.stdout.buffer.write(query)  # as bytes: another encoding or newline would change labels
        return
    if output_path.exists() and output_path.samefile(rules_path):
        raise RulesError(
            f"{output_path} is the drawing, which is never replaced. Pass another path to -o."
        )
    if not force:
        check_replaceable(output_path, "export", _is_exported_query)
    with replace_file_atomically(output_path) as temporary_path:
        temporary_path.write_bytes(query)
    typer.echo(f"Wrote {output_path}.", err=True)


def _is_exported_query(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(QUERY_HEADER)) == QUERY_HEADER.encode()
