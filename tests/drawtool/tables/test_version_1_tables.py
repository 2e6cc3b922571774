"""Version 1 drawings keep their labels and holdout rows on columns that are now parsed otherwise.

Release e71b325 wrote every file in `version_1`, from generated rows. Never regenerate them.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from drawtool.editor.workspace import Workspace
from drawtool.tables import read_table, write_labelled
from rules import Drawing

FIXTURES = Path(__file__).with_name("version_1")
DATA_PATH = FIXTURES / "rows.csv"
EXPECTED = pd.read_csv(FIXTURES / "expected.csv", dtype=str, keep_default_na=False)


def test_fixture_columns_are_parsed_without_a_drawing():
    frame = read_table(DATA_PATH).frame
    assert [dtype.kind for dtype in frame.dtypes] == list("ififfiMMi")
    assert frame["born"].max().year < 2000


@pytest.mark.parametrize("name", ["values", "id", "group", "time", "unsplit"])
def test_labels_and_holdout_rows_match_release(name, tmp_path):
    path = Path(shutil.copy(FIXTURES / f"{name}.rules.json", tmp_path))
    expected_labels = EXPECTED[f"{name}_label"].tolist()
    is_holdout = EXPECTED[f"{name}_holdout"] == "1"
    for _ in range(2):  # as released, then as the editor saves it
        drawing = Drawing.load(path)
        frame = read_table(DATA_PATH, drawing=drawing).frame
        assert drawing.label(frame).fillna("").tolist() == expected_labels
        write_labelled(drawing, read_table(DATA_PATH), tmp_path / "out.csv")
        output = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
        assert output["drawn_label"].tolist() == expected_labels
        if drawing.split:
            assert drawing.split.sealed(frame).tolist() == is_holdout.tolist()
        workspace = Workspace(read_table(DATA_PATH), path)
        workspace.save()
        workspace.close()
        assert list(workspace.rows.source_indices) == is_holdout.index[~is_holdout].tolist()
        assert workspace.split_mismatch is None
