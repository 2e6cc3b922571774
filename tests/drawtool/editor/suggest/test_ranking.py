import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from drawtool.editor.suggest.ranking import rank_charts


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(6_000, 12))).add_prefix("x")


def find_best_columns(frame, y_true, focus_mask=None):
    chart = rank_charts(frame, y_true, focus_mask)[0]
    return {chart.x.column, chart.y.column}


def test_interaction_without_marginal_effects_ranks_first(frame):
    y_true = (frame.x3 * frame.x8 > 0).to_numpy(np.int16)
    assert find_best_columns(frame, y_true) == {"x3", "x8"}


def test_numeric_target_with_missing_values_ranks_its_inputs_first(frame):
    y_true = (frame.x1 + frame.x2).mask(frame.x0 > 1).to_numpy()
    assert find_best_columns(frame, y_true) == {"x1", "x2"}


def test_focus_mask_changes_best_pair(frame):
    focus_mask = (frame.index % 5 == 0) & (np.abs(frame.x0 + frame.x1) < 1).to_numpy()
    y_true = np.where(focus_mask, frame.x5 + frame.x6 > 0, frame.x0 + frame.x1 > 0).astype(np.int16)
    y_true[focus_mask] += 2
    assert find_best_columns(frame, y_true) == {"x0", "x1"}
    assert find_best_columns(frame, y_true, focus_mask) == {"x5", "x6"}


def test_clustered_pair_ranks_first_without_target(frame):
    frame[["x4", "x9"]] += np.array([(0, 0), (8, 0), (0, 8)])[frame.index % 3]
    assert find_best_columns(frame, None) == {"x4", "x9"}


def test_id_columns_are_excluded_when_rows_are_sorted_by_target(frame):
    y_true = (frame.index >= 3_000).astype(np.int16)
    frame = frame[["x0", "x1"]].assign(number=frame.index, patientId=frame.index // 3)
    assert find_best_columns(frame, y_true) == {"x0", "x1"}


def test_single_column_gives_histogram(frame):
    assert [chart.y for chart in rank_charts(frame[["x0"]], None)] == [None]


def test_ranking_loads_neither_scikit_learn_nor_scipy():
    script = """
import sys
import numpy as np, pandas as pd
from drawtool.editor.suggest import projections, ranking, regions

frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3))).add_prefix("x")
ranking.rank_charts(frame, np.arange(50) % 2)
print(sorted({"scipy", "sklearn"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
