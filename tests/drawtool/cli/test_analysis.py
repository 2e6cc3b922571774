"""`drawtool stats`, `diff` and `plot` on files."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from drawtool.tables import ReadOptions, read_table, scan_files
from rules import Chart, Drawing, Region, Split, compute_statistics
from rules.model.manual_labels import RowKey, RowLabel
from rules.model.map_reference import MapReference
from tests.rules.analysis.tables import make_drawing, make_table
from tests.rules.drawings import make_box


@pytest.fixture(autouse=True)
def drawing(tmp_path):
    """Writes rules.json, the table old.csv that it seals rows of, and the later new.parquet."""
    make_table().to_csv(tmp_path / "old.csv", index=False)
    make_table(1, start="2026-04-01").to_parquet(tmp_path / "new.parquet")
    drawing = make_drawing(split=Split.plan(read_table(tmp_path / "old.csv").frame, target="kind"))
    drawing.save(tmp_path / "rules.json")
    return drawing


def read_json(name):
    return json.loads(Path(name).read_text("utf-8"))


def test_stats_exits_with_3_on_drift_and_writes_its_reports(drawtool):
    command = "stats rules.json new.parquet --reference old.csv --json out.json"
    exit_code, output, _ = drawtool(command)
    assert (exit_code, read_json("out.json")["has_drift"]) == (0, False)
    assert output.startswith("No drift found in new.parquet (600 rows) against old.csv")

    make_table(1).eval("y = y * 100").to_parquet("new.parquet")
    exit_code, output, _ = drawtool(f"{command} --by time:month --html out.html")
    assert (exit_code, read_json("out.json")["has_drift"]) == (3, True)
    assert "Column 'y' (chart c1, c3): the distribution changed" in output
    html = Path("out.html").read_text("utf-8")
    assert html.count("<svg") == 2
    for text in ("Shares over time", "2026-03", "reference: old.csv", "n = 450 → 600"):
        assert text in html
    assert not re.search(r"<script|<link|(src|href)=\"(?!#|data:)", html)


def test_stats_of_a_directory_are_by_file(drawtool):
    Path("months").mkdir()
    for name in ("old.csv", "new.parquet"):
        Path(name).rename(f"months/{name}")
    assert drawtool("stats rules.json months --median z --json out.json")[0] == 0
    report = read_json("out.json")
    medians = {e["group"]: e["median_z"] for e in report["regions_by_group"] if e["region"] == "r3"}
    assert (report["by"], report["row_count"]) == ("file", 1_200)
    for name, seed in (("old.csv", 0), ("new.parquet", 1)):
        rows = make_table(seed).query("0 <= x <= 2 and -1 <= y <= 2 and z >= 1")
        assert medians[name] == pytest.approx(rows["z"].median())


def test_streamed_file_gives_the_statistics_of_the_whole_table(tmp_path, monkeypatch):
    """The file needs the recorded options, and its sealed rows depend on their parsing."""
    path, table = tmp_path / "local.csv", make_table(row_count=3_000).fillna({"z": -999})
    table = table.assign(code="007", flag=table["y"] > 0, late=[None] * 2_900 + ["text"] * 100)
    table.to_csv(path, sep=";", decimal=",", date_format="%d/%m/%Y %H:%M", index=False)
    whole = read_table(path, ReadOptions(missing=("-999",)))
    drawing = make_drawing(reading=whole.reading, split=Split.plan(whole.frame, target="kind"))
    monkeypatch.setattr("rules.analysis.inputs.batches._MAX_CACHED_CELLS", 0)
    streamed, expected = (
        compute_statistics(drawing, data, by="time:month")
        for data in (scan_files(path), whole.frame)
    )
    pd.testing.assert_frame_equal(streamed.regions_by_group, expected.regions_by_group)
    pd.testing.assert_frame_equal(streamed.charts, expected.charts)
    assert "Sealed rows in local.csv: 750." in str(streamed)


def test_sealed_rows_are_found_in_a_table_with_vectors(drawtool):
    make_table().assign(vector=[[index / 7, 1.0] for index in range(600)]).to_parquet("v.parquet")
    make_drawing(split=Split.plan(read_table("v.parquet").frame, target="kind")).save("v.json")
    assert "Sealed rows in v.parquet: 150." in drawtool("stats v.json v.parquet")[1]


def test_diff_counts_all_rows_and_scores_the_visible_ones(drawtool, drawing):
    new = drawing.delete_regions(["r2"])
    new.save("new.json")
    exit_code, output, _ = drawtool("diff rules.json new.json")
    assert (exit_code, output) == (0, "Removed b (r2) on x vs y: x <= 0.5 and -2 <= y <= 1.\n")
    assert drawtool("diff rules.json new.json old.csv --json out.json")[0] == 0
    old_labels, new_labels = (d.label(make_table()).fillna("") for d in (drawing, new))
    report = read_json("out.json")
    assert report["changed_row_count"] == (old_labels != new_labels).sum() > 0
    assert (report["row_count"], report["scored_row_count"]) == (600, 450)


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")]
)
def test_plot_writes_the_same_file_again(drawtool, name, start):
    command = f"plot rules.json old.csv --chart c1 --x-limits -1 1 -o {name}"
    assert drawtool(command) == (0, "", f"Wrote {name}.\n")
    content = Path(name).read_bytes()
    assert content.startswith(start)
    assert drawtool(command)[0] == 0
    assert Path(name).read_bytes() == content


def test_plot_shows_sealed_rows_only_if_the_drawing_records_it(drawtool):
    for data, option, row_count, is_recorded in (
        ("old.csv", "", 450, False),
        ("new.parquet", "--unseal", 600, False),
        ("old.csv", "--unseal", 600, True),
    ):
        assert drawtool(f"plot rules.json {data} --chart c1 -o a.svg {option}")[0] == 0
        assert f"n = {row_count};" in Path("a.svg").read_text("utf-8")
        assert Drawing.load("rules.json").history.shown_unsealed is is_recorded


def test_commands_work_on_a_map_with_manual_labels(drawtool):
    rng = np.random.default_rng(0)
    topics = [["card", "bank", "loan", "cash"], ["rain", "snow", "wind", "cloud"]]
    texts = [" ".join(rng.choice(topics[index % 2], 5)) for index in range(40)]
    table = pd.DataFrame({"id": range(40), "text": texts})
    table.to_csv("text.csv", index=False)
    reference = MapReference.fit(table, ["text"])
    points = reference.compute_points(table)
    box = make_box(*points.min(axis=0), np.median(points[:, 0]), points[:, 1].max())
    old = Drawing(
        charts=[Chart.from_map("c1", reference).replace(regions=[Region("r1", "a", outline=box)])]
    )
    old.save("old.json")
    row_key = RowKey("id", ("id",), ("numbers",))
    old.replace(row_key=row_key, manual_labels=[RowLabel(3, "b")]).save("new.json")
    assert drawtool("stats new.json text.csv --reference text.csv --json stats.json")[0] == 0
    assert read_json("stats.json")["regions"][0]["row_count"] == old.label(table).count() > 0
    assert "1 of 40 rows changed label" in drawtool("diff old.json new.json text.csv")[1]
    assert drawtool("plot new.json text.csv -o map.svg")[0] == 0
    assert "Map of text (x)" in Path("map.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("stats rules.json absent.csv", "absent.csv: No such file"),
        (
            "stats rules.json old.csv --reference other.csv",
            "other.csv: The data have no column 'x'",
        ),
        ("stats rules.json old.csv --by sit", "old.csv: The data have no column 'sit'. Did you"),
        ("stats rules.json old.csv --median site", "'site' of old.csv holds text, not numbers"),
        ("stats rules.json old.csv --median time", "'time' of old.csv holds dates, not numbers"),
        ("stats rules.json new.parquet --median time", "'time' holds dates, not numbers"),
        ("stats rules.json old.csv --by site:week", "'site' of old.csv holds text, not dates"),
        ("stats rules.json old.csv --median x --no-medians", "contradict"),
        ("stats rules.json old.csv --json rules.json --force", "would replace rules.json"),
        ("stats rules.json old.csv --html other.csv", "not an earlier output"),
        ("stats rules.json empty.csv --json out.json", "no rows in empty.csv"),
        ("diff rules.json rules.json empty.csv", "no rows in empty.csv"),
        ("diff rules.json old.csv", "old.csv"),
        ("plot rules.json empty.csv -o out.svg", "no rows in empty.csv"),
        ("plot rules.json old.csv -o absent/out.svg", "No such file"),
        ("plot rules.json old.csv -o out.svg --chart c1 --x-limits a b", "limits of 'x'"),
    ],
)
def test_mistake_gives_one_message_and_changes_no_file(drawtool, command, message):
    Path("other.csv").write_text("a,b\n1,2\n")
    Path("empty.csv").write_text("x,y,z\n")
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    error, output, _ = drawtool(command)
    assert error.startswith("Error: ")
    assert message in error
    assert (output, contents) == ("", {path: path.read_bytes() for path in Path().iterdir()})
