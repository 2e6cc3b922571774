"""Drawings saved in format version 1 keep their labels and their holdout rows.

Release e71b325 wrote every file in `version_1`, from generated rows. Never regenerate them.
`expected.csv` has a column for each drawing: 1 for a holdout row, or else the row's
`label|status|regions|abstained`.
"""

from pathlib import Path

import pandas as pd
import pytest

from rules import Drawing

FIXTURES = Path(__file__).with_name("version_1")
ROWS = pd.read_csv(FIXTURES / "rows.csv")
EXPECTED = pd.read_csv(FIXTURES / "expected.csv")
SPLIT_NAMES = [name for name in EXPECTED if name.startswith("split_")]


@pytest.fixture(params=["as released", "saved again"])
def load_fixture(request, tmp_path):
    def load_drawing(name):
        drawing = Drawing.load(FIXTURES / f"{name}.rules.json")
        if request.param == "as released":
            return drawing
        drawing.save(tmp_path / "copy.json")
        return Drawing.load(tmp_path / "copy.json")

    return load_drawing


@pytest.mark.parametrize("name", EXPECTED.columns.drop(SPLIT_NAMES))
def test_labels_match_release(load_fixture, name):
    result = load_fixture(name).explain(ROWS)
    details = [
        result["status"].astype(str),
        result["regions"].map(" ".join),
        result["abstained"].map(" ".join),
    ]
    actual = result["label"].astype("string").fillna("").str.cat(details, sep="|")
    assert actual.tolist() == EXPECTED[name].tolist()


@pytest.mark.parametrize("name", SPLIT_NAMES)
def test_holdout_rows_match_release(load_fixture, name):
    split = load_fixture(name).split
    assert split.sealed(ROWS).tolist() == EXPECTED[name].astype(bool).tolist()
    assert split.find_mismatch(ROWS) is None
