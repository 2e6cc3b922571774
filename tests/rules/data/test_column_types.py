import pandas as pd
import pytest

from rules.data.column_types import infer_column_type

DATES = pd.Series(pd.date_range("2024-01-01", periods=21))


@pytest.mark.parametrize(
    ("column", "expected", "expected_coerced"),
    [
        (pd.Series([1.5, None]), "number", "number"),
        (pd.Series([1, 2], dtype="uint8[pyarrow]"), "number", "number"),
        (DATES, "date", "date"),
        (DATES.astype(str), "category", "date"),
        (DATES[:20].repeat(2).astype(str), "category", "category"),
        (pd.Series([True, False]), "category", "number"),
        (pd.Series(["1", " 2.5", None]), "category", "number"),
        (pd.Series([1, 2], dtype="category"), "category", "category"),
        (pd.Series(["1", "a"]), "category", "category"),
    ],
)
def test_column_type_depends_on_values_only_with_coerce(column, expected, expected_coerced):
    assert infer_column_type(column) == expected
    assert infer_column_type(column, coerce=True) == expected_coerced
