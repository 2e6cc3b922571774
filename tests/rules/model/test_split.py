import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

from drawtool.demo import PENGUINS
from drawtool.tables import read_table
from rules import DataError, Split


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    row_count = 400
    return pd.DataFrame(
        {
            "id": 10**18 + np.arange(row_count),
            "code": [f"{number:04}" for number in rng.integers(999, size=row_count)],
            "noise": rng.normal(size=row_count) * 10.0 ** rng.integers(-9, 12, row_count),
            "nearly_whole": rng.integers(99, size=row_count) * 0.1 * 10,
            "count": pd.array([None, *rng.integers(9, size=row_count - 1)], "Int64"),
            "flag": pd.array([*(rng.random(row_count - 1) < 0.5), None], "boolean"),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.permutation(row_count), "h"),
            "country": rng.choice(["NA", "DE", "FR", "US"], row_count),
            "note": rng.choice(["größe", "two words", "None", None], row_count),
            "kind": rng.choice(["a", "b"], row_count),
        }
    )


def test_penguins_holdout_rows_are_stable(penguins):
    planned = Split.plan(penguins, target="species")
    split = Split("values", planned.columns, 0.25, 0.7387027770711506)  # as version 1 saved it
    holdout_indices = np.flatnonzero(split.sealed(penguins))
    assert planned.cutoff == split.cutoff
    assert (len(holdout_indices), holdout_indices[:8].tolist(), holdout_indices.sum()) == (
        86,
        [13, 14, 25, 30, 34, 38, 46, 50],
        16295,
    )


@pytest.mark.parametrize(
    "options", [{}, {"id": "id"}, {"group": "code"}, {"time": "seen"}], ids=str
)
def test_holdout_is_invariant_to_order_added_data_format_and_reader(people, options, tmp_path):
    split = Split.plan(people, target="kind", **options)
    holdout_mask = split.sealed(people)
    assert holdout_mask.mean() == pytest.approx(0.25, abs=0.01)
    csv, parquet = tmp_path / "people.csv", tmp_path / "people.parquet"
    people.to_csv(csv, index=False)
    people.to_parquet(parquet)
    extra_rows = people.assign(
        id=people["id"] + 999, code="x", seen=people["seen"] + pd.Timedelta("1s")
    )
    for equivalent in (
        people.assign(extra=1, kind="corrected").iloc[:, ::-1].rename(columns=str.upper),
        pd.concat([people, extra_rows]),
        people.astype("category"),
        pd.read_csv(csv),
        pd.read_csv(csv, dtype=str, keep_default_na=False),
        pd.read_csv(csv, dtype_backend="pyarrow"),
        pd.read_parquet(parquet),
        pl.read_csv(csv),
        pl.read_parquet(parquet),
        pyarrow.csv.read_csv(csv),
        read_table(csv).frame,
        read_table(parquet).frame,
    ):
        np.testing.assert_array_equal(split.sealed(equivalent)[: len(people)], holdout_mask)
        assert split.find_mismatch(equivalent) is None
    for rows in (np.random.default_rng(0).permutation(len(people)), np.arange(0, len(people), 2)):
        np.testing.assert_array_equal(split.sealed(people.iloc[rows]), holdout_mask[rows])
        assert split.find_mismatch(people.iloc[rows]) is None


def test_pandas_and_drawtool_plan_the_same_split(penguins):
    assert Split.plan(penguins) == Split.plan(read_table(PENGUINS).frame)


@pytest.mark.parametrize("name", ["titanic", "california_housing", "cytometry"])
def test_pandas_and_drawtool_agree_on_public_data(outside_data, name):
    path = outside_data / f"{name}.csv"
    assert Split.plan(pd.read_csv(path)) == Split.plan(read_table(path).frame)


def test_holdout_is_uniform_and_independent_across_seeds():
    rows = {"id": np.arange(100_000)}
    mask, other_mask = (Split.plan(rows, holdout=0.1, seed=seed).sealed(rows) for seed in (0, 1))
    assert mask.sum() == 10_000
    for fractions in (
        mask.reshape(10, -1).mean(axis=1),
        mask.reshape(-1, 8).mean(axis=0),
        other_mask[mask].mean(),
    ):
        np.testing.assert_allclose(fractions, 0.1, atol=0.012)


def test_group_split_is_disjoint_and_time_split_holds_out_latest_rows(people):
    by_group = Split.plan(people, group="country").sealed(people)
    assert set(people["country"][by_group]).isdisjoint(people["country"][~by_group])
    assert 0 < by_group.sum() < len(people)
    by_time = Split.plan(people, time="seen").sealed(people)
    assert people["seen"][by_time].min() > people["seen"][~by_time].max()


@pytest.mark.parametrize("years", [[2020, 2021, None, 2023], ["2020", "2021", None, "2023"]])
def test_time_column_accepts_numbers_and_numeric_strings(years):
    split = Split.plan({"t": [2020, 2021, 2022, 2023]}, time="t")
    assert split.sealed({"t": years}).tolist() == [False, False, False, True]


@pytest.mark.parametrize("holdout", [0.01, 0.99])
def test_holdout_and_visible_sets_are_non_empty(holdout):
    rows = {"v": [1, 1, 1, 2]}
    assert set(Split.plan(rows, holdout=holdout).sealed(rows)) == {True, False}


@pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_nested_columns_are_excluded(create_frame):
    assert Split.plan(create_frame({"v": [1, 2], "embedding": [[1], [2]]})).columns == ("v",)


def test_find_mismatch_detects_changed_values_and_missing_columns(people):
    split = Split.plan(people, target="kind")
    assert "cannot be told" in split.find_mismatch(people.assign(noise=people["noise"].round(1)))
    assert "cannot be told" in split.find_mismatch(people.replace({"country": {"DE": "Germany"}}))
    assert "cannot be told" in split.find_mismatch(people[:0])
    assert "no column 'noise'" in split.find_mismatch(people.drop(columns="noise"))
    assert Split.plan(people, id="id").find_mismatch(people.assign(noise=0)) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "v", "group": "v"}, "only one of"),
        ({"target": "v", "id": "v"}, "sealed by the target"),
        ({"id": "same"}, "at least two that differ"),
        ({"time": "same"}, "must hold dates"),
        ({"id": "vv"}, "Did you mean 'v'"),
    ],
)
def test_invalid_split_options_raise_data_error(options, message):
    with pytest.raises(DataError, match=message):
        Split.plan({"v": [1, 2], "same": ["a", "a"]}, **options)
