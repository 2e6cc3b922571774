import duckdb
import numpy as np
import pandas as pd
import pytest
from sqlglot import exp, parse_one

from rules import Axis, Chart, Drawing, Region
from rules.errors import RulesError
from rules.formats.sql.dialect_names import DIALECT_TITLES
from rules.model.manual_labels import RowKey, RowLabel
from rules.model.map_reference import MapReference
from tests.rules.drawings import make_outline_drawing, make_range_drawing

DRAWING = make_range_drawing(("low", 0, 1), ("very high", 5, None))


@pytest.mark.parametrize("dialect", DIALECT_TITLES)
def test_each_region_has_a_named_step_and_a_description(dialect):
    query = DRAWING.to_sql("data", dialect)
    names = [step.alias for step in parse_one(query, dialect=dialect).find_all(exp.CTE)]
    assert [name for name in names if "region" in name] == ["region_r0_low", "region_r1_very_high"]
    assert "/* very high (r1): x >= 5 */" in query


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sales.orders", '"sales"."orders"'),
        ("main.sales.order items", '"main"."sales"."order items"'),
        ('sales."2026.01"', '"sales"."2026.01"'),
        ('a"; --', '"a""; --"'),
    ],
)
def test_table_name_is_split_at_dots_and_quoted(name, expected):
    assert f"FROM {expected} AS source" in DRAWING.to_sql(name, "postgres")


@pytest.mark.parametrize("name", ["", " ", "a..b", "a.b.c.d", '"open', "two\nlines"])
def test_malformed_table_name_is_refused(name):
    with pytest.raises(RulesError, match="must have the form"):
        DRAWING.to_sql(name, "duckdb")


def test_duckdb_reads_a_parquet_file_as_the_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": [0.5, 3, 7]}).to_parquet("data.parquet")
    rows = duckdb.connect().sql(DRAWING.to_sql("data.parquet", "duckdb")).fetchall()
    assert rows == [(0.5, "low"), (3, None), (7, "very high")]


def test_rows_can_differ_only_within_rounding_of_a_slanted_edge():
    rng = np.random.default_rng(0)
    start, end = np.array([0.1, 0.3]), np.array([0.9, 0.7])
    drawing = make_outline_drawing([start, end, (0.1, 0.7)])
    on_edge = start + rng.random((5_000, 1)) * (end - start)
    offsets = rng.choice([-1e-15, 1e-15], (5_000, 1)) * [0, 1]
    connection = duckdb.connect()
    connection.register("data", frame := pd.DataFrame(on_edge + offsets, columns=["x", "y"]))
    labels = connection.sql(drawing.to_sql("data", "duckdb")).df()["drawn_label"]
    assert labels.notna().tolist() == drawing.label(frame).notna().tolist()
    assert 0.4 < labels.notna().mean() < 0.6


def make_map_drawing():
    reference = MapReference(f"text.{'0' * 12}.map.npz", "0" * 64, "text", ("body",))
    axis = Axis(map=reference, name="similarity")
    return Drawing(charts=[Chart("c", axis, regions=[Region("r", "a", range=(0, 1))])])


def test_map_is_refused_by_name_unless_it_has_no_region():
    drawing = make_map_drawing()
    with pytest.raises(RulesError, match="cannot compute the map axis 'similarity'"):
        drawing.to_sql("data", "duckdb")
    assert "drawn_label" in drawing.delete_regions(["r"]).to_sql("data", "duckdb")


@pytest.mark.parametrize(
    ("drawing", "dialect", "message"),
    [
        (DRAWING, "postgresql", "Did you mean 'postgres'"),
        (
            DRAWING.replace(
                row_key=RowKey("values", ("x",), ("numbers",)),
                manual_labels=[RowLabel("0" * 16, "low")],
            ),
            "duckdb",
            "manual labels by row hash",
        ),
        (make_range_drawing((None, 0, 1), target="price"), "duckdb", "no means of its target"),
        (make_range_drawing(("${env:HOME}", 0, 1)), "spark", r"Spark does not read '\$\{'"),
        (make_range_drawing(("a\0b", 0, 1)), "sqlite", "SQLite does not read"),
        (make_range_drawing(*[("a", 0, 1)] * 1_600), "duckdb", "more than 1,600 intermediate"),
    ],
    ids=["dialect", "row hash", "no values", "variable", "null character", "size"],
)
def test_what_sql_cannot_do_is_refused(drawing, dialect, message):
    with pytest.raises(RulesError, match=message):
        drawing.to_sql("data", dialect)
