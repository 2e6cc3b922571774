"""Runs the queries on real engines. `DRAWTOOL_SQL_CASES=500` gives a long run."""

import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.rules.formats.sql.cases import generate_cases
from tests.rules.formats.sql.engines import ENGINES

LONG_RUN_CASE_COUNT = int(os.environ.get("DRAWTOOL_SQL_CASES", 0))
RANDOM_CASE_COUNTS = {"duckdb": 20, "sqlite": 20, "postgres": 10, "spark": 1}
# Spark takes seconds to plan each query.
LONG_RUN_SPARK_CASES = {"extreme_magnitudes", "deep_nesting", "wide_projection", "edges as arrays"}


# One test for each engine, so that each server starts once however the tests are distributed.
@pytest.mark.parametrize("dialect", ENGINES)
@pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas:FutureWarning")
def test_query_agrees_with_label_on_every_row(dialect, subtests):
    case_count = LONG_RUN_CASE_COUNT or RANDOM_CASE_COUNTS[dialect]
    with ENGINES[dialect]() as run_query:
        for name, (drawing, table, table_name) in generate_cases(case_count):
            if dialect == "spark" and name in LONG_RUN_SPARK_CASES and not LONG_RUN_CASE_COUNT:
                continue
            with subtests.test(name):
                table = table.append_column("row_index", pa.array(range(len(table))))
                rows = run_query(drawing.to_sql(table_name, dialect), table_name, table)
                rows.sort(key=lambda row: row["row_index"])
                expected = [None if pd.isna(label) else label for label in drawing.label(table)]
                has_values = drawing.values is not None
                added_names = ["drawn_label", "drawn_value"] if has_values else ["drawn_label"]
                assert list(rows[0]) == [*table.column_names, *added_names]
                mismatches = [
                    (label, {name: cell for name, cell in row.items() if cell is not None})
                    for row, label in zip(rows, expected, strict=True)
                    if row["drawn_label"] != label
                ]
                assert not mismatches[:5]
                if has_values:
                    values = np.array([row["drawn_value"] for row in rows], np.float64)
                    np.testing.assert_allclose(values, drawing.predict_values(table), rtol=1e-15)
