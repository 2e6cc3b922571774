"""Candidate charts for the rows of one leaf: a pair of columns, and projections."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from drawtool.editor.suggest.tree.nodes import TreeAxis, TreeChart
from drawtool.editor.suggest.tree.training_set import TrainingSet, assign_quantile_bins, sum_by_bin
from rules.utils.array_types import FloatArray, IndexArray

_LEVELS = np.array([0.08, 0.25, 0.5, 0.75, 0.92])
_BIN_COUNT = len(_LEVELS) + 2
_FINE_LEVELS = np.linspace(0, 1, 13)[1:-1]
_MAX_PAIRED_AXES = 24
_MAX_PAIRS = 70
_MAX_TARGET_COMPONENTS = 4
_BIN_PRIOR_WEIGHT = 3  # in rows
_MIN_PROJECTION_ROWS = 16
_RIDGE_FACTOR = 0.1  # times the square root of the row count
_MAX_DEVIATIONS = 3  # outliers are clipped to this while a projection is fitted


def propose_charts(
    data: TrainingSet, rows: IndexArray, known_pairs: list[tuple[int, int]]
) -> Iterator[TreeChart]:
    """Yield up to three charts for `rows`.

    Pairs are formed from the axes that score best alone. `known_pairs` of axis indices are also
    scored, because an interaction may have no effect on either axis alone.
    """
    weights = data.statistics[0, rows]
    residuals = _compute_principal_residuals(data.targets[:, rows], weights)
    statistics = np.vstack([weights, residuals * weights])
    axes = [_create_axis(data, index, rows, statistics) for index in range(len(data.axes))]
    if len(axes) == 1:
        yield (axes[0],)
        return
    bins = assign_quantile_bins(np.array([axis.coordinates[rows] for axis in axes]), _LEVELS)
    ranking = np.argsort(-_score_bins(bins, statistics), kind="stable")[:_MAX_PAIRED_AXES]
    x, y = np.transpose([*islice(combinations(ranking, 2), _MAX_PAIRS), *known_pairs])
    best = _score_bins(bins[x] * _BIN_COUNT + bins[y], statistics).argmax()
    yield axes[x[best]], axes[y[best]]

    directions = _fit_directions(data.terms[:, rows], residuals, weights)
    projections = tuple(TreeAxis.from_weights(data, direction) for direction in directions)
    if not projections:
        return
    if len(projections) == 2:
        yield projections
    values = projections[0].coordinates[None, rows]
    fine_bins = assign_quantile_bins(values, _FINE_LEVELS)
    sums = sum_by_bin(fine_bins, statistics, len(_FINE_LEVELS) + 2)[:, 0]
    statistics[1:] -= (sums[1:] / (sums[0] + 1))[:, fine_bins[0]] * weights
    pair_bins = assign_quantile_bins(values, _LEVELS) * _BIN_COUNT + bins[ranking]
    index = ranking[_score_bins(pair_bins, statistics).argmax()]
    if index in data.term_indices:  # as a projection, it can gain terms during refinement
        yield projections[0], TreeAxis.from_weights(data, 1.0 * np.equal(data.term_indices, index))
    else:
        yield projections[0], axes[index]


def _compute_principal_residuals(targets: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the leading principal components of the centred `targets`."""
    centred = targets - np.average(targets, axis=1, weights=weights, keepdims=True)
    eigenvalues, eigenvectors = np.linalg.eigh(centred * weights @ centred.T)
    count = np.clip((eigenvalues > 1e-9 * eigenvalues[-1]).sum(), 1, _MAX_TARGET_COMPONENTS)
    return np.asarray(eigenvectors.T[::-1][:count] @ centred)


def _create_axis(
    data: TrainingSet, index: int, rows: IndexArray, statistics: FloatArray
) -> TreeAxis:
    """Return the axis at `index`, with any categories sorted by their mean residual in `rows`."""
    if not (count := len(data.axes[index].categories)):
        return TreeAxis.from_index(data, index)
    codes = np.nan_to_num(data.coordinates[index], nan=count).astype(np.intp)
    weights, sums = sum_by_bin(codes[None, rows], statistics[:2], count + 1)[:, 0, :count]
    order = np.argsort(sums / (weights + _BIN_PRIOR_WEIGHT), kind="stable")
    coordinates = np.append(np.argsort(order), np.nan)[codes]
    return TreeAxis(coordinates, index, category_order=order, is_discrete=True)


def _score_bins(bins: IndexArray, statistics: FloatArray) -> FloatArray:
    """Return the sum of squares that the shrunk bin means explain, for each row of `bins`."""
    sums = sum_by_bin(bins, statistics, _BIN_COUNT**2)
    return np.asarray(((sums[1:] ** 2).sum(axis=0) / (sums[0] + _BIN_PRIOR_WEIGHT)).sum(axis=1))


def _fit_directions(terms: FloatArray, residuals: FloatArray, weights: FloatArray) -> FloatArray:
    """Return up to two directions of reduced-rank ridge regression, each with unit variance."""
    is_complete = np.isfinite(terms).all(axis=0)
    if len(terms) < 2 or is_complete.sum() < _MIN_PROJECTION_ROWS:
        return np.empty((0, len(terms)))
    terms, residuals, weights = (
        terms[:, is_complete],
        residuals[:, is_complete],
        weights[is_complete],
    )
    fractions = weights / weights.sum()
    terms -= (terms @ fractions)[:, None]
    variances = terms**2 @ fractions
    limits = _MAX_DEVIATIONS * np.sqrt(variances)[:, None]
    terms = terms.clip(-limits, limits)
    terms -= (terms @ fractions)[:, None]
    ridge = np.diag(_RIDGE_FACTOR * np.sqrt(weights.sum()) * (variances + 0.05))
    covariances = terms * weights @ residuals.T
    coefficients = np.linalg.solve(terms * weights @ terms.T + ridge, covariances)
    directions = (coefficients @ np.linalg.eigh(covariances.T @ coefficients)[1]).T[::-1][:2]
    deviations = (directions @ terms).std(axis=1)
    return np.asarray(directions[deviations > 1e-9] / deviations[deviations > 1e-9, None])
