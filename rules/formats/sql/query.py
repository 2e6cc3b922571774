"""Writes the query that labels a table as `Drawing.label` does."""

import csv

from sqlglot import exp

from rules.errors import RulesError
from rules.formats.sql.dialect_names import DIALECT_TITLES
from rules.formats.sql.dialects import Dialect, get_dialect
from rules.formats.sql.labels import build_label
from rules.formats.sql.regions import RegionColumns
from rules.formats.sql.steps import QuerySteps
from rules.formats.sql.syntax import format_query
from rules.formats.sql.values import build_predicted_value
from rules.model.base_drawing import BaseDrawing

QUERY_HEADER = "-- Labels from a drawtool drawing"

_NAME_PARTS = ("this", "db", "catalog")  # SQLGlot's terms for the table, schema and catalog


def write_query(drawing: BaseDrawing, table: str, dialect_name: str) -> str:
    """Return a `SELECT` of the columns of `table` plus the drawn ones, with no semicolon."""
    dialect = get_dialect(dialect_name)
    steps = QuerySteps(_parse_table_name(table), dialect)
    regions = RegionColumns(drawing, steps)
    label = build_label(drawing, steps, regions)
    outputs = {"drawn_label": label if drawing.labels else exp.cast(exp.null(), "text")}
    if drawing.predicts_values and drawing.regions:
        outputs["drawn_value"] = build_predicted_value(drawing, steps, regions)
    query = steps.build_query(outputs)
    text = format_query(query, dialect.name)
    _check_text(text, dialect)
    return f"{QUERY_HEADER}, for {DIALECT_TITLES[dialect.name]}.\n{text}"


def _parse_table_name(name: str) -> exp.Table:
    """Split `name` at the dots outside double quotes. Every part is quoted in the query."""
    try:
        parts = next(csv.reader([name], delimiter=".", strict=True))
    except csv.Error:
        parts = []
    if not (0 < len(parts) <= len(_NAME_PARTS) and all(map(str.strip, parts))):
        raise RulesError(
            f"The table name {name!r} must have the form table, schema.table or "
            "catalog.schema.table. Put a part that contains a dot in double quotes."
        )
    identifiers = [exp.to_identifier(part, quoted=True) for part in reversed(parts)]
    return exp.Table(**dict(zip(_NAME_PARTS, identifiers, strict=False)))


def _check_text(text: str, dialect: Dialect) -> None:
    """Raise if a name or label in `text` has characters that the engine would not keep."""
    for sequence in dialect.unsupported_sequences:
        if (index := text.find(sequence)) >= 0:
            raise RulesError(
                f"{DIALECT_TITLES[dialect.name]} does not read {sequence!r} in a query as text, "
                f"but a name or label contains it, near {text[max(index - 20, 0) : index + 20]!r}. "
                "Rename it."
            )
