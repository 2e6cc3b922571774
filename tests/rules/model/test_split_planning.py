"""How a new split treats repeated rows, small classes and rows without a target."""

import numpy as np
import pandas as pd
import pytest

from rules import DataError, Split

ROW_COUNT = 2_000


def make_features(kind, random):
    def sample_integers(limit, column_count):
        return random.integers(limit, size=(ROW_COUNT, column_count))

    normal = random.normal(size=(ROW_COUNT, 10))
    values = {
        "ratings": sample_integers(5, 2),
        "ages": sample_integers(60, 1),
        "ages and counts": np.hstack([sample_integers(60, 1), random.poisson(4, (ROW_COUNT, 1))]),
        "correlated survey": (3.5 + normal[:, :1] + 0.45 * normal[:, 1:]).round().clip(1, 5),
        "measurements": normal[:, :2],
        "one measurement": normal[:, :1],
        "measurement and flag": np.hstack([normal[:, :1], sample_integers(2, 1)]),
        "rounded measurements": normal[:, :3].round(1),
        "forty flags": sample_integers(2, 40),
        "often zero": normal[:, :2] * (normal[:, 2:3] > -0.5),
    }[kind]
    return pd.DataFrame(values).add_prefix("x").assign(y=random.random(ROW_COUNT) < 0.3)


def sort_rows(table):
    return table.sort_values(list(table)).reset_index(drop=True)


@pytest.mark.parametrize("kind", ["ratings", "ages", "ages and counts", "correlated survey"])
def test_discrete_table_is_split_by_row_in_any_order(kind):
    table = make_features(kind, np.random.default_rng(0))
    shuffled = table.sample(frac=1, random_state=0)
    split = Split.plan(table, target="y")
    assert split.discrete
    assert split == Split.plan(shuffled, target="y")
    pd.testing.assert_frame_equal(
        sort_rows(table[split.sealed(table)]), sort_rows(shuffled[split.sealed(shuffled)])
    )


@pytest.mark.parametrize(
    "kind",
    [
        "measurements",
        "one measurement",
        "measurement and flag",
        "rounded measurements",
        "forty flags",
    ],
)
def test_copies_stay_on_one_side(kind):
    table = make_features(kind, np.random.default_rng(0))
    table = pd.concat([table, table.sample(1_000, replace=True, random_state=0)])
    is_holdout = Split.plan(table, target="y").sealed(table)
    assert set(table.index[is_holdout]).isdisjoint(table.index[~is_holdout])


def test_frequent_row_of_continuous_table_is_split_by_row():
    table = make_features("often zero", np.random.default_rng(0))
    is_holdout = Split.plan(table, target="y").sealed(table)
    assert is_holdout[table.x0 == 0].mean() == pytest.approx(0.25, abs=0.05)


def test_discrete_split_needs_the_target():
    table = make_features("ratings", np.random.default_rng(0))
    with pytest.raises(DataError, match="no column 'y'"):
        Split.plan(table, target="y").sealed(table.drop(columns="y"))


@pytest.mark.parametrize("options", [{}, {"id": "id"}, {"group": "id"}], ids=str)
def test_rare_class_gets_its_fraction_of_the_holdout(options):
    for seed in range(30):
        table = pd.DataFrame({"x": np.random.default_rng(seed).random(400), "id": range(400)})
        table["y"] = table.x.rank() <= 8
        split = Split.plan(table, target="y", seed=seed, **options)
        is_holdout = split.sealed(table)
        assert (is_holdout.sum(), table.y[is_holdout].sum()) == (100, 2)
        np.testing.assert_array_equal(split.sealed(table.drop(columns="y")), is_holdout)


def test_each_of_many_classes_is_on_both_sides():
    table = pd.DataFrame({"x": np.arange(901.0), "y": [f"c{index // 3}" for index in range(901)]})
    is_holdout = Split.plan(table, target="y").sealed(table)
    assert table.y[is_holdout].nunique() == 300  # the last class has one row, which is visible
    assert table.y[~is_holdout].nunique() == 301


def test_stratification_keeps_groups_whole():
    table = pd.DataFrame({"ward": np.arange(600) // 10, "y": np.arange(600) % 149 == 0})
    is_holdout = Split.plan(table, target="y", group="ward").sealed(table)
    assert set(table.ward[is_holdout]).isdisjoint(table.ward[~is_holdout])
    assert table.y[is_holdout].sum() == 1


@pytest.mark.parametrize("options", [{}, {"time": "x"}], ids=str)
def test_rows_without_target_are_visible(options):
    table = pd.DataFrame({"x": np.arange(400.0), "y": ["a", None, "b", None, None] * 80})
    is_holdout = Split.plan(table, target="y", **options).sealed(table)
    assert is_holdout.sum() == table.y[is_holdout].count() == 40


def test_holdout_of_discrete_tables_is_an_unbiased_sample():
    errors = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        a, b = random.integers(1, 6, (2, ROW_COUNT))
        table = pd.DataFrame({"a": a, "b": b, "y": random.logistic(size=ROW_COUNT) < a + b - 6})
        is_correct = table.y == (a + b > 6)
        is_holdout = Split.plan(table, target="y").sealed(table)
        errors.append(is_correct[is_holdout].mean() - is_correct[~is_holdout].mean())
    standard_error = np.sqrt(0.75 * 0.25 * (1 / 500 + 1 / 1_500))
    assert abs(np.mean(errors)) < 3 * standard_error / np.sqrt(60)
    assert np.std(errors) == pytest.approx(standard_error, rel=0.25)
