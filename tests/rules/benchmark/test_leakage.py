"""The benchmark scores only rows that are known to be unseen, or says that it is not fair."""

import numpy as np
import pandas as pd
import pytest

from rules import Drawing, Split, compare
from rules.model.history import FinalTest, History
from tests.rules.drawings import make_range_drawing
from tests.rules.formats.test_version_1 import FIXTURES, ROWS

RULES = make_range_drawing(("a", None, 0.5), ("b", 0.5, None), target="kind")
SIZES = [400, 12_000]  # the larger one has more holdout rows than a split's sample


def make_table(row_count, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((row_count, 3)), columns=["x", "u", "v"])
    kinds = np.where(table.x + random.normal(0, 0.2, row_count) < 0.5, "a", "b")
    return table.assign(id=np.arange(row_count), kind=kinds)


def make_ratings(row_count, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.integers(1, 6, (2, row_count))
    is_positive = random.random(row_count) < 1 / (1 + np.exp(6.0 - a - b))
    return pd.DataFrame({"x": a / 6, "u": b, "kind": np.where(is_positive, "b", "a")})


def add_split(table, **options):
    return RULES.replace(split=Split.plan(table, target="kind", **options))


def run_benchmark(drawing, table, *y, **options):
    """Return the report, and the table that was scored."""
    scored = []

    def record_rows(X):
        scored.append(X)
        return np.full(len(X), "a")

    options |= {"opponents": ["dummy"], "metrics": "accuracy"}
    report = compare([drawing, record_rows], table, *y, **options)
    return report, scored[-1]


def get_holdout_values(drawing, table):
    return set(table.x[drawing.split.sealed(table)])


def test_discrete_table_is_scored_on_independent_rows():
    population, is_covered = make_ratings(200_000, seed=99), []
    expected = ((population.x > 0.5) == (population.kind == "b")).mean()
    for seed in range(20):
        table = make_ratings(2_000, seed)
        report, scored = run_benchmark(add_split(table), table.sample(frac=1, random_state=0))
        score = report.scores["drawing"]["accuracy"]
        assert (report.sealed, len(scored.drop_duplicates())) == (True, 25)
        assert score.high - score.low < 0.09
        is_covered.append(score.low < expected < score.high)
    assert sum(is_covered) >= 17  # 98% likely for a 95% interval


def test_discrete_split_uses_y_if_the_table_lacks_the_target():
    table = make_ratings(2_000)
    drawing = add_split(table)
    expected, _ = run_benchmark(drawing, table)
    actual, _ = run_benchmark(drawing, table.drop(columns="kind"), table.kind.to_numpy())
    assert (actual.sealed, actual.scores["drawing"]) == (True, expected.scores["drawing"])


def test_visible_part_of_discrete_table_is_not_fair():
    table = make_ratings(2_000)
    drawing = add_split(table)
    assert not run_benchmark(drawing, table[~drawing.split.sealed(table)])[0].sealed


def test_version_1_split_of_discrete_table_resamples_clusters():
    table = make_ratings(2_000)
    drawing = RULES.replace(split=Split("values", ("u", "x"), 0.25, 0.7))
    report, scored = run_benchmark(drawing, table)
    score = report.scores["drawing"]["accuracy"]
    assert f"in {len(scored.drop_duplicates())} groups" in report.verdict
    assert score.high - score.low > 0.25


@pytest.mark.parametrize("row_count", SIZES)
@pytest.mark.parametrize("seed", range(3))
def test_edited_rows_are_not_scored(row_count, seed):
    table = make_table(row_count, seed)
    drawing, edited = add_split(table), table.copy()
    edited.loc[edited.sample(frac=0.05, random_state=seed).index, ["u", "v"]] += 0.01
    report, scored = run_benchmark(drawing, edited)
    assert report.sealed
    assert set(scored.x) <= get_holdout_values(drawing, table)
    assert len(scored) > 0.85 * min(row_count / 4, 2_048)
    assert "cannot be shown to be unseen" in report.notes[0]


@pytest.mark.parametrize("row_count", SIZES)
def test_appended_corrections_and_their_originals_are_not_scored(row_count):
    table = make_table(row_count)
    corrections = table.sample(frac=0.5, random_state=0).assign(u=lambda rows: rows.u + 1)
    drawing, extended = add_split(table), pd.concat([table, corrections])
    report, scored = run_benchmark(drawing, extended)
    assert report.sealed
    assert set(scored.x) <= get_holdout_values(drawing, table)
    assert set(scored.x).isdisjoint(extended.x[~drawing.split.sealed(extended)])


@pytest.mark.parametrize("row_count", SIZES)
@pytest.mark.parametrize("by", ["id", "group", "time"])
def test_renumbered_keys_are_not_fair(row_count, by):
    table = make_table(row_count)
    renumbered = table.sort_values("u").assign(id=np.arange(row_count))
    assert not run_benchmark(add_split(table, **{by: "id"}), renumbered)[0].sealed


def test_partly_renumbered_ids_score_only_unmoved_rows():
    table = make_table(400)
    drawing = add_split(table, id="id")
    report, scored = run_benchmark(drawing, table.drop(index=360).assign(id=np.arange(399)))
    assert report.sealed
    assert set(scored.x) < get_holdout_values(drawing, table)


@pytest.mark.parametrize("row_count", SIZES)
def test_id_split_scores_every_holdout_row_after_a_column_is_corrected(row_count):
    table = make_table(row_count)
    drawing = add_split(table, id="id")
    report, scored = run_benchmark(drawing, table.assign(u=table.u * 1_000).drop(columns="v"))
    assert report.sealed
    assert set(scored.x) == get_holdout_values(drawing, table)


@pytest.mark.parametrize("row_count", SIZES)
@pytest.mark.parametrize("by", ["group", "time"])
@pytest.mark.parametrize("keep_originals", [False, True])
def test_visible_rows_with_new_keys_are_not_scored(row_count, by, keep_originals):
    table = make_table(row_count)
    drawing = add_split(table, **{by: "id"})
    moved = table[~drawing.split.sealed(table)][::4]
    others = table if keep_originals else table.drop(index=moved.index)
    edited = pd.concat([others, moved.assign(id=moved.id + row_count)])
    report, scored = run_benchmark(drawing, edited)
    assert report.sealed
    assert set(scored.x) <= get_holdout_values(drawing, table)


def test_redated_rows_of_discrete_table_are_not_scored():
    table = make_ratings(400).assign(day=np.arange(400))
    redated = table.assign(day=table.day.where(table.day >= 50, table.day + 400))
    _, scored = run_benchmark(add_split(table, time="day"), redated)
    assert scored.day.between(300, 399).all()


@pytest.mark.parametrize("column", ["id", "v"])
def test_test_table_is_scored_without_edited_training_rows(column):
    table, fresh = make_table(400), make_table(100, seed=1)
    edited = table[:100].assign(**{column: table[column] + 1_000})
    report, scored = run_benchmark(add_split(table), table, test=pd.concat([edited, fresh]))
    assert (report.sealed, set(scored.x)) == (True, set(fresh.x))


def test_time_split_scores_later_rows():
    table = make_table(500)
    report, _ = run_benchmark(add_split(table[:400], time="id"), table)
    assert (report.sealed, report.test_rows) == (True, 200)


@pytest.mark.parametrize("options", [{}, {"id": "id"}], ids=["values", "id"])
def test_test_table_is_scored_without_the_shown_rows(options):
    table = make_table(400)
    drawing = add_split(table, **options)
    report, scored = run_benchmark(drawing, table[:300], test=table[300:])
    assert report.sealed
    assert set(scored.x) == get_holdout_values(drawing, table) & set(table.x[300:])


def test_renumbered_shown_rows_in_test_table_are_recognised():
    table = make_table(400)
    drawing = add_split(table, id="id")
    shown = table[~drawing.split.sealed(table)].assign(id=lambda rows: rows.id + 1_000)
    assert not run_benchmark(drawing, table, test=shown)[0].sealed


@pytest.mark.parametrize("make", [make_table, make_ratings])
@pytest.mark.parametrize("row_count", SIZES)
def test_fresh_test_table_is_scored_whole(make, row_count):
    table = make(row_count)
    report, _ = run_benchmark(add_split(table), table, test=make(200, seed=1))
    assert (report.sealed, report.test_rows) == (True, 200)


@pytest.mark.parametrize("make", [make_table, make_ratings])
def test_test_table_cut_from_a_large_shown_table_is_not_fair(make):
    table = make(12_000)
    assert not run_benchmark(add_split(table), table[:6_000], test=table[6_000:])[0].sealed


def test_version_1_id_split_recognises_shown_rows_in_test_table():
    drawing = Drawing.load(FIXTURES / "split_by_id.rules.json")
    report = compare(drawing, ROWS[:120], test=ROWS[120:228], opponents="dummy")
    assert report.test_rows == drawing.split.sealed(ROWS[120:228]).sum()


def test_earlier_split_limits_the_test_rows():
    table = make_table(400)
    earlier = add_split(table, id="id")
    drawing = add_split(table).replace(history=History(earlier_splits=[earlier.split]))
    report, scored = run_benchmark(drawing, table)
    assert report.sealed
    assert set(scored.x) == get_holdout_values(drawing, table) & get_holdout_values(earlier, table)


def test_tuned_drawing_is_fair_only_on_new_rows():
    table = make_table(400)
    drawing = add_split(table)
    history = History(final_tests=[FinalTest(drawing.compute_rules_digest(), ["r0"], "First.")])
    tuned, is_holdout = drawing.delete_regions(["r1"]), drawing.split.sealed(table)
    tuned = tuned.replace(history=history)
    assert run_benchmark(drawing.replace(history=history), table)[0].sealed
    assert run_benchmark(tuned, table)[0].warnings[0].endswith("the first: First.")
    assert not run_benchmark(tuned, table[~is_holdout], test=table[is_holdout])[0].sealed
    assert run_benchmark(tuned, table, test=make_table(100, seed=1))[0].sealed


def test_new_split_keeps_copies_on_one_side():
    table = make_table(200).drop(columns="id")
    report, scored = run_benchmark(RULES, pd.concat([table, table]))
    assert set(scored.x.value_counts()) == {2}
    assert f"{len(scored)} rows in {len(scored) // 2} groups" in report.verdict
