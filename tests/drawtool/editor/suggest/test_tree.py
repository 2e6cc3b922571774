from functools import partial

import numpy as np
import pytest

from drawtool.editor.suggest.detail import DEFAULT_DETAIL
from drawtool.editor.suggest.tree.chart_search import propose_charts
from drawtool.editor.suggest.tree.edge_search import find_edges
from drawtool.editor.suggest.tree.fitting import sum_correct_weights
from drawtool.editor.suggest.tree.growth import grow_tree
from drawtool.editor.suggest.tree.nodes import TreeAxis, list_charts
from drawtool.editor.suggest.tree.refinement import refine_tree
from drawtool.editor.suggest.tree.teacher import predict_targets
from drawtool.editor.suggest.tree.training_set import TrainingSet
from rules import Axis

ROW_COUNT = 600


@pytest.fixture
def values():
    return np.random.default_rng(0).normal(size=(12, ROW_COUNT))


def create_training_set(values, codes):
    names = [f"x{index}" for index in range(len(values))]
    axes = [Axis(name) for name in names]
    return TrainingSet.from_coordinates("classes", axes, values, codes, np.ones(len(codes)), names)


def test_teacher_fits_an_interaction_among_irrelevant_and_missing_values(values):
    codes = (values[0] * values[1] > 0) + 2 * (values[0] > 0.8)
    values[2, ::3] = np.nan
    data = create_training_set(values, codes)
    probabilities = predict_targets(data, np.arange(300), data.coordinates[:, 300:])
    assert probabilities.sum(axis=0) == pytest.approx(1)
    assert (probabilities.argmax(axis=0) == codes[300:]).mean() > 0.9


def test_edges_ignore_rounding_errors_on_a_constant_axis(values):
    codes = (values[0] > 0).astype(int)
    data = create_training_set(values, codes)
    chart = TreeAxis(values[0]), TreeAxis(0.7 + 1e-10 * codes)
    _, edges = find_edges(data, chart, np.arange(ROW_COUNT), data.statistics, 1, False)
    assert np.abs(edges).max() < 10


def test_refinement_corrects_rows_and_standardises_projections(values):
    data, rows = create_training_set(values, values[:6].argmax(axis=0)), np.arange(ROW_COUNT)
    grown = grow_tree(data, rows, DEFAULT_DETAIL, partial(propose_charts, known_pairs=[]), 8)
    refined = refine_tree(data, rows, grown)
    assert sum_correct_weights(data, refined) > sum_correct_weights(data, grown)
    axes = [axis for chart in list_charts(refined) for axis in chart if axis.weights is not None]
    assert axes
    assert [axis.coordinates.std() for axis in axes] == pytest.approx([1] * len(axes), abs=1e-3)
