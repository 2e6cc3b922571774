"""The expressions that differ between SQL engines, as templates for `fill_template`."""

import math
from dataclasses import dataclass

from sqlglot import exp

from rules.errors import RulesError, suggest_close_match
from rules.formats.sql.dialect_names import DIALECT_TITLES, DialectName
from rules.formats.sql.syntax import fill_template


@dataclass(frozen=True)
class Dialect:
    """How one engine converts cells.

    `number_template` gives `:cell` as a double, or NULL where `:is_token` is true. Types other
    than double and integer go through text, which reads a float32 or a decimal as Python does.
    `microseconds_template` gives the date or timestamp `:cell` in UTC epoch microseconds, whatever
    the session's time zone. `parse_template` gives the number that `:text` spells, or NULL.
    In a drawing with more than `max_inline_vertices`, the edges are written as an array.
    """

    name: DialectName
    can_exclude_columns: bool
    number_template: str
    microseconds_template: str
    parse_template: str
    max_inline_vertices: float = math.inf
    unsupported_sequences: tuple[str, ...] = ("\0",)

    def fill_template(self, template: str, /, **values: exp.Expr) -> exp.Expr:
        return fill_template(template, self.name, **values)


_DIALECTS = (
    Dialect(
        "duckdb",
        can_exclude_columns=True,
        number_template="""CASE
            WHEN TYPEOF(:cell) IN ('DOUBLE', 'BIGINT', 'INTEGER', 'BOOLEAN')
            THEN CAST(:cell AS DOUBLE)
            WHEN NOT :is_token
            THEN CAST(CAST(:cell AS TEXT) AS DOUBLE) END""",
        microseconds_template="EPOCH_US(:cell)",
        parse_template="TRY_CAST(:text AS DOUBLE)",
    ),
    Dialect(
        "postgres",
        can_exclude_columns=False,
        number_template="""CASE
            WHEN CAST(PG_TYPEOF(:cell) AS TEXT) IN ('double precision', 'bigint', 'integer')
            THEN CAST(:cell AS DOUBLE PRECISION)
            WHEN NOT :is_token
            THEN CAST(CAST(:cell AS TEXT) AS DOUBLE PRECISION) END""",
        microseconds_template="EXTRACT(EPOCH FROM :cell) * 1000000",
        parse_template="""CASE WHEN :text ~ '^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]{1,2})?$'
            THEN CAST(:text AS DOUBLE PRECISION) END""",
    ),
    Dialect(
        "spark",
        can_exclude_columns=True,
        number_template="""CASE
            WHEN TYPEOF(:cell) IN ('double', 'bigint', 'int', 'boolean')
            THEN CAST(:cell AS DOUBLE)
            WHEN NOT :is_token
            THEN CAST(CAST(:cell AS STRING) AS DOUBLE) END""",
        microseconds_template="""UNIX_MICROS(CASE
            WHEN TYPEOF(:cell) = 'timestamp' THEN CAST(:cell AS TIMESTAMP_LTZ)
            ELSE CAST(CAST(CAST(:cell AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP_LTZ) END)""",
        # Java also parses a type suffix, as in '1d'.
        parse_template="CASE WHEN :text RLIKE '[0-9.]$' THEN TRY_CAST(:text AS DOUBLE) END",
        max_inline_vertices=100,
        unsupported_sequences=("\0", "${"),  # Spark substitutes variables before it parses
    ),
    # SQLite casts any text to a number, but only a number's text compares equal to that cast.
    Dialect(
        "sqlite",
        can_exclude_columns=False,
        number_template="""CASE WHEN CAST(:cell AS REAL) = :cell OR TYPEOF(:cell) = 'integer'
            THEN CAST(:cell AS REAL) END""",
        microseconds_template="""CASE WHEN :cell GLOB '[0-9][0-9][0-9][0-9]-*'
            THEN ROUND(UNIXEPOCH(:cell, 'subsec') * 1000) * 1000 END""",
        parse_template="CASE WHEN CAST(:text AS REAL) = :text THEN CAST(:text AS REAL) END",
    ),
)


def get_dialect(name: str) -> Dialect:
    for dialect in _DIALECTS:
        if dialect.name == name:
            return dialect
    hint = suggest_close_match(str(name), DIALECT_TITLES)
    raise RulesError(f"The SQL dialect {name!r} is not supported. {hint}")
