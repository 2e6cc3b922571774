import numpy as np
import pandas as pd
import pytest

from drawtool.editor.core.axis_selection import choose_axis, find_plottable_columns
from rules import DataError
from rules.data.columns import Columns

generator = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "even": generator.normal(size=500),
        "skewed": generator.lognormal(0, 2, 500),
        "with_zeros": generator.lognormal(0, 2, 500) * (np.arange(500) % 9 > 0),
        "few": generator.integers(5, size=500),
        "day": pd.date_range("2020", periods=500),
        "kind": pd.Categorical(["b", "a"] * 250, ["a", "b", "unused"]),
        "remark": [f"remark {index}" for index in range(500)],
        "empty": np.nan,
    }
)


def test_default_scale_matches_distribution_and_displays_every_row():
    axes = [choose_axis(FRAME, name) for name in find_plottable_columns(FRAME)]
    assert [axis.scale for axis in axes] == [
        "linear",
        "log",
        "symlog",
        "linear",
        "date",
        "category",
    ]
    assert [axis.column for axis in axes if axis.jitter] == ["few", "kind"]
    assert axes[-1].categories == ("a", "b")
    assert all(np.isfinite(axis.compute_coordinates(Columns(FRAME))).all() for axis in axes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["remark"], "free text"), (["empty"], "no finite value"), (["day", "log"], "from 'date'")],
)
def test_invalid_column_or_scale_raises_with_reason(arguments, message):
    with pytest.raises(DataError, match=message):
        choose_axis(FRAME, *arguments)
