import numpy as np
import pandas as pd
import pytest

from rules import Drawing
from tests.conftest import PROJECT


@pytest.fixture
def drawing():
    return Drawing.load(PROJECT / "examples" / "penguins.rules.json")


@pytest.fixture
def table():
    """400 rows, with `kind` "b" where `x` >= 0.5. The other columns are uninformative."""
    rng = np.random.default_rng(0)
    x = (rng.permutation(400) + 0.5) / 400
    return pd.DataFrame(
        {
            "x": x,
            "noise": rng.normal(size=400),
            "ward": rng.integers(40, size=400),
            "day": np.datetime64("2020-01-01") + rng.permutation(400).astype("timedelta64[D]"),
            "kind": np.where(x < 0.5, "a", "b"),
        }
    )
