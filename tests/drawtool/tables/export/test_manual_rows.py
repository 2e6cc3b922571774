import pandas as pd
import pytest

from drawtool.tables import read_table, write_labelled
from rules import Axis
from tests.drawtool.tables.drawings import make_range_drawing
from tests.rules.manual_labels import add_manual_labels

HEADER = "x;price;day;paid;code;note;kind"
LINES = [
    "0,5;1.200,50;13/02/2024;yes;007;first;",
    "1,5;3,25;01/03/2024;no;010;;in",
    "1,25;;02/03/2024;;011;third;",
    "9,5;7,00;;yes;012;été;",
]


def write_csv(path, lines):
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.mark.parametrize("header", [HEADER, HEADER.replace("code", "id")], ids=["hash", "id"])
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_manual_labels_win_in_a_reordered_file(tmp_path, header, suffix):
    table = read_table(write_csv(tmp_path / "drawn.csv", [header, *LINES]))
    drawing = make_range_drawing(Axis("x"), 0, 2).replace(reading=table.reading, target="kind")
    drawing = add_manual_labels(drawing, table.frame, {0: "out", 2: None, 3: "in"})
    path = write_csv(tmp_path / "reordered.csv", [header, *LINES[::-1]])
    if suffix == ".parquet":
        table.frame[::-1].to_parquet(path := path.with_suffix(suffix), index=False)
    tally = write_labelled(drawing, read_table(path, drawing=drawing), tmp_path / "out.parquet")
    output = pd.read_parquet(tmp_path / "out.parquet").fillna(
        {"drawn_label": "", "filled_kind": ""}
    )
    assert (
        output["drawn_label"].tolist() == output["filled_kind"].tolist() == ["in", "", "in", "out"]
    )
    assert output["drawn_source"].tolist() == ["manual", "manual", "region", "manual"]
    assert (tally.labels, tally.cleared, tally.row_count) == ({"in": 2, "out": 1}, 1, 4)
    assert "3 rows took a manual label." in str(tally)


def test_file_without_a_key_column_is_labelled_by_the_regions(tmp_path):
    frame = pd.DataFrame({"x": [1], "id": [5]})
    drawing = add_manual_labels(make_range_drawing(Axis("x"), 0, 2), frame, {0: "out"})
    table = read_table(write_csv(tmp_path / "new.csv", ["x,y", "1,5"]))
    tally = write_labelled(drawing, table, tmp_path / "out.csv")
    assert +tally.labels == {"in": 1}
    assert "manual labels are not applied: the data lack 'id'" in str(tally)


def test_rows_that_differ_only_in_a_vector_are_told_apart(tmp_path):
    frame = pd.DataFrame({"x": 1, "vector": [[0.1, 0.2], [0.3, 0.4]]})
    frame.to_parquet(tmp_path / "data.parquet")
    table = read_table(tmp_path / "data.parquet").add_vector_columns(["vector"])
    drawing = add_manual_labels(make_range_drawing(Axis("x"), 0, 2), table.frame, {1: "out"})
    write_labelled(drawing, table, tmp_path / "out.parquet")
    labels = pd.read_parquet(tmp_path / "out.parquet")["drawn_label"]
    assert labels.tolist() == drawing.label(frame).tolist() == ["in", "out"]
