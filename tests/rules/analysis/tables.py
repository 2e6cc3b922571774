"""A table, a drawing and a batched scan that the tests of the analyses share."""

import numpy as np
import pandas as pd

from rules import Axis, Chart, Drawing, Parent, Region
from rules.analysis.inputs.table_scan import TableScan
from rules.data.columns import Columns
from tests.rules.drawings import make_box


class BatchedScan(TableScan):
    def __init__(self, frame, batch_size, name="batches"):
        self.name, self._frame, self._batch_size = name, frame, batch_size

    def list_columns(self, drawing):
        return list(self._frame.columns)

    def iter_frames(self, drawing, columns):
        for start in range(0, len(self._frame), self._batch_size):
            yield Columns(self._frame.iloc[start : start + self._batch_size])


def make_table(seed=0, row_count=600, start="2026-01-01"):
    rng = np.random.default_rng(seed)
    x, y, z = rng.normal(size=(3, row_count))
    return pd.DataFrame(
        {
            "x": np.where(rng.random(row_count) < 0.1, np.nan, x),
            "y": y,
            "z": np.where(rng.random(row_count) < 0.1, np.nan, z),
            "site": rng.choice(["north", "south", None], row_count),
            "time": pd.Timestamp(start)
            + pd.to_timedelta(rng.integers(90 * 1440, size=row_count), "min"),
            "kind": np.where(x + rng.normal(size=row_count) > 0, "a", "b"),
        }
    )


def make_drawing(**fields):
    """Two overlapping regions, and a chart inside and a chart outside the first."""
    regions = [
        Region("r1", "a", outline=make_box(0, -1, 2, 2)),
        Region("r2", "b", outline=make_box(-1, -2, 0.5, 1), unbounded=["left"]),
    ]
    charts = [
        Chart("c1", Axis("x"), Axis("y"), regions=regions),
        Chart("c2", Axis("z"), parent=Parent("r1"), regions=[Region("r3", "b", range=(1, None))]),
        Chart("c3", Axis("y"), parent=Parent("r1", False), regions=[Region("r4", range=(0, 1))]),
    ]
    return Drawing(**{"target": "kind", "charts": charts, **fields})
