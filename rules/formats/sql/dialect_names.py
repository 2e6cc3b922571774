"""The supported SQL dialects, importable without SQLGlot."""

from typing import Literal, get_args

DialectName = Literal["duckdb", "postgres", "spark", "sqlite"]
DIALECT_TITLES: dict[DialectName, str] = dict(
    zip(get_args(DialectName), ("DuckDB", "PostgreSQL", "Spark", "SQLite"), strict=True)
)
