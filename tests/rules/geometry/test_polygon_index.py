"""Every point-in-polygon code path agrees with the oracle."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from rules import Drawing
from rules.geometry.bin_selection import find_duplicates
from rules.geometry.grid_index import GridIndex
from rules.geometry.polygon_index import PolygonIndex, encloses_area
from rules.geometry.unbounded import SIDES
from rules.matching.match import match_rows
from tests.rules.drawings import EDGE_CASE_OUTLINES, make_box, make_lasso, make_outline_drawing
from tests.rules.oracle import is_in_outline

GRID_ROW_COUNT = 12_000  # enough rows for a grid, even over one outline


def compute_membership(outlines, points):
    matches = match_rows(make_outline_drawing(*outlines), pd.DataFrame(points, columns=["x", "y"]))
    return matches.expand_to_rows(matches.inside)


def assert_matches_oracle(outlines, points):
    points = np.array(points, dtype=float)
    expected = np.array(
        [
            [np.isfinite(point).all() and is_in_outline(outline, *point) for outline in outlines]
            for point in points
        ]
    )
    for copies in (1, GRID_ROW_COUNT // len(points) + 1):
        actual = compute_membership(outlines, np.tile(points, (copies, 1)))
        np.testing.assert_array_equal(actual, np.tile(expected, (copies, 1)))


def assert_matches_shapely(outlines, points):
    """Compare with Shapely, for point counts at which the oracle is too slow."""
    actual = compute_membership(outlines, points)
    for column, outline in zip(actual.T, outlines, strict=True):
        expected = shapely.intersects_xy(shapely.Polygon(outline), *points.T)
        np.testing.assert_array_equal(column, expected)
    assert 0 < actual.sum() < actual.size


def make_lattice(low, high, step=1.0):
    steps = np.arange(low, high + step, step)
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


@pytest.fixture
def queried_grids(monkeypatch):
    """The grids whose `look_up_points` was called."""
    grids, look_up_points = [], GridIndex.look_up_points
    monkeypatch.setattr(
        GridIndex,
        "look_up_points",
        lambda grid, *xy: grids.append(grid) or look_up_points(grid, *xy),
    )
    return grids


def get_grid_bounds(grid):
    """Return the minimum and maximum (x, y) of the finite cells of `grid`."""
    return np.transpose(
        [bins.origin + bins.compute_bin_edges()[[1, -1]] for bins in (grid.x_bins, grid.y_bins)]
    )


def test_oracle_classifies_self_intersecting_outline():
    points = {(1, 4): True, (7, 4): True, (4, 4): True, (4, 1): False, (0, 8): True, (9, 4): False}
    assert {
        point: is_in_outline(EDGE_CASE_OUTLINES["bow-tie"], *point) for point in points
    } == points


def test_grid_is_used_only_for_many_rows(queried_grids):
    compute_membership([EDGE_CASE_OUTLINES["star"]], make_lattice(0, 8))
    assert not queried_grids
    compute_membership([EDGE_CASE_OUTLINES["star"]], np.zeros((GRID_ROW_COUNT, 2)))
    assert queried_grids


def test_grid_gets_finer_as_short_calls_accumulate(queried_grids):
    rng = np.random.default_rng(7)
    outlines = [make_lasso(rng, rng.normal(size=2), 1, 12) for _ in range(6)]
    for _ in range(80):
        assert_matches_shapely(outlines, rng.normal(size=(500, 2)))
    assert queried_grids[-1].cells.size > 4 * queried_grids[0].cells.size
    assert len(set(map(id, queried_grids))) <= 5


def test_edges_and_vertices_are_inside():
    assert compute_membership([make_box(0, 0, 2, 2)], make_lattice(0, 2)).sum() == 9


def test_pentagram_follows_even_odd_rule():
    star = list(zip([0.5, 0.2, 1, 0, 0.8], [1, 0.1, 0.7, 0.7, 0.1], strict=True))
    assert compute_membership([star], [(0.5, 0.6), (0.5, 0.85)]).ravel().tolist() == [False, True]


@pytest.mark.parametrize("name", EDGE_CASE_OUTLINES)
def test_edge_case_outlines_match_oracle(name):
    assert_matches_oracle([EDGE_CASE_OUTLINES[name]], make_lattice(-1, 9, 0.5))


small_integers = st.integers(0, 8)
outline_lists = st.lists(
    st.lists(st.tuples(small_integers, small_integers), min_size=3, max_size=8),
    min_size=1,
    max_size=3,
)
units = st.sampled_from(
    [2.0**power for power in (-1072, -1000, -500, -30, 0, 30, 500, 1000)] + [0.1, 1e-6]
)
shifts = st.sampled_from([0, -4, 1000, 2**20, -(2**20)])
NON_FINITE_POINTS = [(np.nan, 1), (1, np.nan), (np.inf, 1), (1, -np.inf), (np.inf, np.inf)]


@settings(max_examples=60)
@given(outline_lists, st.tuples(units, units), st.tuples(shifts, shifts))
def test_lattice_points_at_extreme_scales_match_oracle(outlines, unit, shift):
    transformed = [(np.array(outline) + shift) * unit for outline in outlines]
    distant_points = [(1e308, 0), (0, -1e308), (-1e308, 1e308)]
    assert_matches_oracle(
        transformed, [*(make_lattice(-1, 9) + shift) * unit, *NON_FINITE_POINTS, *distant_points]
    )


# GEOS has about 32 digits of precision, so all coordinates have a similar magnitude.
coordinates = st.integers(-(2**52), 2**52).map(lambda integer: integer / 2**52 + 3)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(coordinates, coordinates), min_size=3, max_size=7),
    st.floats(0, 1),
    st.integers(-9, 9),
)
def test_points_one_ulp_from_boundary_match_oracle(outline, fraction, power):
    vertices = (np.array(outline) - 2.5) * 10.0**power
    boundary_points = np.vstack(
        [vertices, vertices + fraction * (np.roll(vertices, 1, axis=0) - vertices)]
    )
    step = np.spacing(np.maximum(np.abs(boundary_points), 10.0**power / 1000))
    assert_matches_oracle(
        [vertices], np.vstack([boundary_points + step * offset for offset in make_lattice(-1, 1)])
    )


def test_outline_wider_than_max_float_matches_oracle():
    outline = [(-1.5e308, -1e308), (1.5e308, -1e308), (0, 1.7e308)]
    assert_matches_oracle([outline], [(0, 0), (1e308, 1e308), (0, 1.7e308), (1e-300, -1e308)])


@pytest.mark.parametrize("row_count", [20_000, 300_000])
def test_random_outlines_on_dense_points_match_shapely(row_count):
    rng = np.random.default_rng(row_count)
    outlines = [rng.uniform(-2, 2, (vertex_count, 2)) for vertex_count in (3, 5, 9, 30)]
    assert_matches_shapely(outlines, rng.normal(size=(row_count, 2)))


@pytest.mark.parametrize("count", [63, 64, 65, 130])
def test_region_counts_around_bitmask_width_match_shapely(count):
    rng = np.random.default_rng(count)
    lassos = [make_lasso(rng, rng.normal(size=2), 0.8, 9) for _ in range(count)]
    for row_count in (5, 100, 8_000):
        assert_matches_shapely(lassos, rng.normal(size=(row_count, 2)))


def test_grid_is_refined_for_small_region_beside_large_one(queried_grids):
    rng = np.random.default_rng(0)
    outlines = [
        make_lasso(rng, (4e5, 0), 1e6, 12),
        make_lasso(rng, (0, 0), 1, 12),
        make_box(-9, -1e6, 0.3, 1),
    ]
    points = np.vstack([rng.normal(size=(80_000, 2)), rng.normal(0, 1e6, (1_000, 2))])
    points[::50, 0], points[1::50, 0] = np.nan, 0.3
    assert_matches_shapely(outlines, points)
    assert min(np.ptp(get_grid_bounds(grid), axis=0).max() for grid in queried_grids) < 10


@pytest.mark.parametrize("seed", range(4))
def test_skewed_points_match_shapely(seed):
    rng = np.random.default_rng(seed)
    outlines = [make_lasso(rng, (size, size), size, 7) for size in 10.0 ** np.arange(-1, 6)]
    outlines.append(rng.lognormal(0, 4, (8, 2)))
    assert_matches_shapely(outlines, rng.lognormal(0, 1 + seed, (100_000, 2)))


def test_first_grid_resolves_most_skewed_points(queried_grids):
    rng = np.random.default_rng(0)
    points = rng.lognormal(0, 3, (200_000, 2))
    assert_matches_shapely(
        [make_lasso(rng, (size, size), size, 12) for size in 10.0 ** np.arange(-1, 5)], points
    )
    _, boundary_indices = queried_grids[0].look_up_points(*points.T)
    assert len(boundary_indices) < len(points) / 5


@pytest.mark.parametrize("non_finite", [np.nan, -np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("row_count", [10, 300_001])
def test_chart_abstains_on_non_finite_but_not_on_large_values(non_finite, row_count):
    points = np.zeros((row_count, 2))
    points[[0, 1, -2, -1]] = [(non_finite, 0), (1e300, -1e300), (1e39, 0), (0, non_finite)]
    matches = match_rows(
        make_outline_drawing(make_box(-1, -1, 1, 1)), {"x": points[:, 0], "y": points[:, 1]}
    )
    assert np.flatnonzero(matches.expand_to_rows(matches.abstentions)).tolist() == [
        0,
        row_count - 1,
    ]
    assert matches.expand_to_rows(matches.inside).sum() == row_count - 4


@pytest.mark.parametrize("step", [1, 0.5])
def test_duplicate_points_on_edges_match_shapely(step):
    points = np.random.default_rng(0).integers(-1, 20, (100_000, 2)) * float(step)
    points[::7, 1] = np.nan
    assert_matches_shapely(
        [EDGE_CASE_OUTLINES[name] for name in ("box", "star", "comb", "bow-tie")], points
    )


@settings(max_examples=40)
@given(outline_lists, st.sampled_from([1, 0.7]), st.sampled_from([0, -4, 2**40]), st.data())
def test_lattice_matches_pairwise_test(outlines, unit, shift, data):
    sides = [data.draw(st.lists(st.sampled_from(SIDES), unique=True)) for _ in outlines]
    index = PolygonIndex([np.array(outline) * unit + shift for outline in outlines], (0, 0), sides)
    distant_points = [(1e308, shift + 3), (shift + 3, -1e20), (-1e6, 1e6), (-0.0, -0.0)]
    points = np.array([*(make_lattice(-3, 11) + shift), *NON_FINITE_POINTS, *distant_points])
    expected_codes, expected_masks = index.locate_points(*points.T)
    codes, masks = index.locate_points(*np.tile(points.T, 100))
    np.testing.assert_array_equal(masks[codes], np.tile(expected_masks[expected_codes], 100))
    np.testing.assert_array_equal(codes == 0, np.tile(expected_codes == 0, 100))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, np.uint64])
@pytest.mark.parametrize("unit", [1, 1000.5])
def test_integer_columns_match_shapely(dtype, unit):
    points = np.random.default_rng(0).integers(0, 10, (20_000, 2)).astype(dtype)
    points[:2] = [(np.iinfo(dtype).min, 2), (2, np.iinfo(dtype).max)]
    outlines = [np.multiply(EDGE_CASE_OUTLINES[name], unit) for name in ("box", "star")]
    assert_matches_shapely([*outlines, make_box(-3, -3, 2, 2)], points)


def test_lattice_is_used_only_if_every_point_is_an_integer(queried_grids):
    points = np.random.default_rng(0).integers(-1, 10, (50_000, 2)).astype(float)
    assert_matches_shapely([make_box(0, 0, 4, 4)], points)
    assert queried_grids[-1].cells.size == 7 * 7
    points[1] = (4.5, 2)  # not in the sample
    assert_matches_shapely([make_box(0, 0, 4, 4)], points)


def test_find_duplicates_detects_hash_collision():
    x, y = np.tile([[1.0, 2.0], [2.0, 1.0]], 20_000)
    y[1::2] = (
        (x[0:1].view(int) ^ y[0:1].view(int).byteswap() ^ x[1:2].view(int)).byteswap().view(float)
    )
    assert find_duplicates(x[::2], y[::2]) is not None
    assert find_duplicates(x, y) is None


def test_distant_clusters_get_separate_grids(queried_grids):
    rng = np.random.default_rng(0)
    centres = np.array([(0, 0), (1e6, 1e6), (0, -1e5)])
    points = rng.normal(size=(120_000, 2)) + np.tile(centres, (40_000, 1))
    assert_matches_shapely([make_lasso(rng, centre, 1, 12) for centre in centres], points)
    grid_centres = {
        tuple(np.round(get_grid_bounds(grid).mean(axis=0), -2)) for grid in queried_grids
    }
    assert grid_centres >= set(map(tuple, centres))


def test_grid_is_coarsened_to_limit_segment_count(queried_grids):
    x = np.linspace(0, 1, 30_000)
    sawtooth = np.column_stack([x, np.arange(len(x)) % 2])
    points = np.random.default_rng(0).uniform(-20, 20, (40_000, 2))
    assert_matches_shapely([sawtooth], points)
    bottom, top = queried_grids[0].y_bins.compute_indices(
        np.array([0, 1]) - queried_grids[0].y_bins.origin
    )
    assert (top - bottom + 1) * len(sawtooth) <= 1_000_000


def test_matching_is_thread_safe():
    rng = np.random.default_rng(0)
    outlines = [make_lasso(rng, rng.normal(size=2), 1, 200) for _ in range(5)]
    point_sets = [rng.normal(size=(row_count, 2)) for row_count in (300, 30_000, 3_000, 90_000) * 2]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda points: assert_matches_shapely(outlines, points), point_sets))


@pytest.mark.parametrize("size", [1e-300, 1, 1e300])
def test_encloses_area_rejects_degenerate_outlines(size):
    enclosing = [
        name
        for name, outline in EDGE_CASE_OUTLINES.items()
        if encloses_area(np.array(outline) * size)
    ]
    assert enclosing == list(EDGE_CASE_OUTLINES)[:-3]
    assert not encloses_area([(0, 0), (size, size)])


def test_cytometry_gates_match_reference_membership(outside_data):
    events = pd.read_csv(outside_data / "cytometry.csv")
    drawing = Drawing.load(outside_data / "cytometry_gates.json")
    expected = events[[f"in_{region.label}" for region in drawing.regions]].to_numpy(bool)
    assert sorted(expected.sum(axis=0)) == [183, 1325, 1582]
    for size in (len(events), 1_000):  # with a grid, and without
        batches = [
            match_rows(drawing, events[start : start + size])
            for start in range(0, len(events), size)
        ]
        np.testing.assert_array_equal(
            np.vstack([matches.expand_to_rows(matches.inside) for matches in batches]), expected
        )
