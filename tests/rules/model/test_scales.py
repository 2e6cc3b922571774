import math

import numpy as np
import pytest

from rules import Axis
from rules.data.columns import Columns


def test_nonlinear_scales_match_formulas_and_invert():
    log, symlog = Axis("v", "log"), Axis("v", "symlog", linear_width=2)
    assert log.to_scaled([0.01, 1, 1000]).tolist() == [-2, 0, 3]
    np.testing.assert_allclose(symlog.to_scaled([-18, 0, 5]), [-1, 0, math.log10(3.5)])
    for axis in (log, symlog):
        np.testing.assert_allclose(axis.from_scaled(axis.to_scaled([1e-9, 3, 1e9])), [1e-9, 3, 1e9])


@pytest.mark.parametrize(
    ("scale", "value", "expected"),
    [
        ("linear", 0, "0"),
        ("linear", 41.23456, "41.23"),
        ("linear", 123456.7, "123457"),
        ("linear", 1.5e-7, "1.5e-07"),
        ("date", 1709251200000, "2024-03-01"),
        ("date", 1709251260000, "2024-03-01 00:01:00"),
        ("date", 1e300, "1e+300"),
    ],
)
def test_format_value_rounds_numbers_and_formats_dates(scale, value, expected):
    assert Axis("v", scale).format_value(value) == expected


@pytest.mark.parametrize(
    ("axis", "expected_flags"),
    [
        (Axis("v"), {"is_numeric", "preserves_integers"}),
        (Axis("v", "log"), {"is_numeric", "is_nonlinear"}),
        (Axis("v", "symlog"), {"is_numeric", "is_nonlinear"}),
        (Axis("v", "date"), {"is_temporal"}),
        (Axis("v", "category", categories=["a"]), {"is_categorical", "preserves_integers"}),
    ],
)
def test_transform_flags_describe_scale(axis, expected_flags):
    flags = ["is_numeric", "is_nonlinear", "is_temporal", "is_categorical", "preserves_integers"]
    assert {flag for flag in flags if getattr(axis.transform, flag)} == expected_flags


@pytest.mark.parametrize(
    ("scale", "value", "expected"),
    [("linear", 2.0, "2"), ("log", 41.23456, "41.23456"), ("date", 1709251200000.0, "2024-03-01")],
)
def test_format_exact_value_round_trips_through_read_column(scale, value, expected):
    transform = Axis("v", scale).transform
    assert transform.format_exact_value(value) == expected
    assert transform.read_column(Columns({"v": [expected]}), "v").tolist() == [value]
