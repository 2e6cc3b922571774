"""For any bins, a grid agrees with the oracle outside its boundary cells."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.geometry.binning import AxisBins, BinSpan
from rules.geometry.grid_index import GridIndex, PolygonEdges
from tests.rules.oracle import is_in_outline

SPANS = [
    BinSpan(0, 8),
    BinSpan(-3, 20),
    BinSpan(3.3, 4.1),
    BinSpan(0, 8, uniform_width=0.01),
    BinSpan(2, 1e9, uniform_width=1),
]


def build_grid(outline, spans, row_count):
    x, y = np.transpose([outline, np.roll(outline, -1, axis=0)], (2, 0, 1))
    return GridIndex.from_edges(
        PolygonEdges(x, y, np.zeros(len(outline), np.intp)), spans, row_count
    )


def assert_resolved_points_match_oracle(outline, spans, points):
    with np.errstate(all="ignore"):
        grid = build_grid(outline, spans, 8)
        codes, boundary_indices = grid.look_up_points(*points.T)
    resolved_indices = np.delete(np.arange(len(points)), boundary_indices)
    expected = [is_in_outline(outline, *point) for point in points[resolved_indices]]
    assert grid.inside[codes[resolved_indices]].astype(bool).tolist() == expected


def sample_near_bin_edges(bins, rng, count):
    """Return `count` values on bin edges, or within a float32 or float64 rounding error of one."""
    offsets = rng.choice(bins.compute_bin_edges(), count)
    perturbations = rng.choice([0, 2.0**-52, 2.0**-25, 2.0**-24, 2.0**-22, 0.01], count)
    return bins.origin + offsets * (1 + perturbations * rng.choice([-1, 1], count))


@settings(max_examples=100)
@given(st.sampled_from(SPANS), st.sampled_from(SPANS), st.integers(3, 6), st.integers(0, 10**6))
def test_vertices_and_points_on_bin_edges_match_oracle(x_span, y_span, vertex_count, seed):
    rng = np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        empty_grid = build_grid(np.zeros((3, 2)), (x_span, y_span), 8)

        def sample_points(count):
            return np.column_stack(
                [
                    sample_near_bin_edges(bins, rng, count)
                    for bins in (empty_grid.x_bins, empty_grid.y_bins)
                ]
            )

        # Few distinct coordinates, so that horizontal and vertical edges are common.
        outline = rng.permuted(np.tile(sample_points(3), (2, 1)), axis=0)[:vertex_count]
        perturbations = 1 + rng.choice([0, -1, 1], (60, 2)) * rng.choice([2e-16, 3e-8], (60, 2))
        edge_points = outline[0] + rng.random((20, 1)) * (outline[1] - outline[0])
        query_points = np.vstack(
            [sample_points(60), np.resize(outline, (60, 2)) * perturbations, edge_points]
        )
    assert_resolved_points_match_oracle(outline, (x_span, y_span), query_points)


@pytest.mark.parametrize("distance", [1e9, 1e13, 1e16, 1e18])
def test_edge_with_endpoints_far_outside_grid_matches_oracle(distance):
    rng = np.random.default_rng(0)
    for endpoint in rng.uniform(0.5, 1, (8, 2)) * distance:
        outline = np.array([-endpoint, endpoint, endpoint * (1, -1)])
        assert_resolved_points_match_oracle(
            outline, (BinSpan(0, 8), BinSpan(0, 8)), rng.uniform(0, 8, (50, 2))
        )


@pytest.mark.parametrize("span", SPANS)
def test_bin_indices_are_monotonic(span):
    bins = AxisBins.from_span(span, 100)
    magnitudes = 10.0 ** np.arange(-320, 308, 0.01)
    with np.errstate(over="ignore"):
        indices = bins.compute_indices(
            np.concatenate([[-np.inf], -magnitudes[::-1], [-0.0, 0], magnitudes, [np.inf]])
        )
    assert (np.diff(indices) >= 0).all()
    assert (indices[0], indices[-1]) == (0, bins.bin_count - 1)
    assert bins.compute_indices(bins.compute_bin_edges()).tolist() == list(range(bins.bin_count))
    assert 70 <= bins.bin_count <= 150


@pytest.mark.parametrize(
    "span", [BinSpan(1, 1), BinSpan(0, 1e-40), BinSpan(0, 1e40), BinSpan(-1e308, 1e308)]
)
def test_from_span_returns_none_beyond_float32_range(span):
    assert AxisBins.from_span(span, 100) is None
