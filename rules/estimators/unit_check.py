"""Detects training data that are not in the units of a drawing.

A drawing stores no data, and a region far from every row may describe a rare class. Distance
alone is therefore no evidence: each check below combines it with a second condition.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rules.data.columns import Columns
from rules.errors import DataError, format_values
from rules.matching.match import Matches
from rules.model.axis import Axis
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray, FloatArray

_SCALER_TOLERANCE = 1e-4  # allows for float32
_MIN_DISTINCT_VALUES = 10  # fewer do not establish the magnitude of a column
_MAX_RATIO = 300
_MAX_RATIO_WITH_MISSED_ROWS = 10
_MIN_MISSED_FRACTION = 0.2


def check_units(matches: Matches, data: Columns, *, has_missed_rows: bool = False) -> None:
    """Raise `DataError` if an axis has `data` in other units than its regions.

    `has_missed_rows` is evidence from the caller that some regions should contain rows of `data`
    but contain none.
    """
    data = data.mask_missing_codes(matches.drawing.reading.missing_codes)
    has_rows = matches.count_rows() > 0
    inside = matches.inside[has_rows]
    is_constant = bool((inside == inside[0]).all())
    max_ratio = np.inf
    if has_missed_rows:
        max_ratio = _MAX_RATIO_WITH_MISSED_ROWS
    elif is_constant and inside.shape[1] > 1:
        max_ratio = _MAX_RATIO
    for chart in _find_suspect_charts(matches, has_rows):
        for axis_index, axis in enumerate(chart.axes):
            if axis.transform.is_numeric and not axis.map:
                _check_axis(axis, _collect_coordinates(chart, axis_index), data, max_ratio)


def has_missed_classes(
    matches: Matches, classes_by_label: Mapping[int, Any], y: Any, weights: Any
) -> bool:
    """Return whether the labels whose regions contain no row are common classes in `y`.

    `classes_by_label` maps an index in `drawing.classes` to its class. A class must be common
    with and without `weights`, because boosting gives a rare class half of the total weight.
    """
    region_labels = matches.votes.region_labels
    has_rows = matches.inside[matches.count_rows() > 0].any(axis=0)
    missed_labels = set(region_labels.tolist()) - {-1, *region_labels[has_rows].tolist()}
    if not missed_labels:
        return False
    is_missed = pd.Series(y).isin([classes_by_label[label] for label in missed_labels]).to_numpy()
    return bool(
        min(is_missed.mean(), np.average(is_missed, weights=weights)) >= _MIN_MISSED_FRACTION
    )


def _find_suspect_charts(matches: Matches, has_rows: BoolArray) -> Iterator[Chart]:
    """Yield the charts with a region that contains all or none of the rows that they place.

    Other charts have every region's boundary among the data, so their columns need no scan.
    """
    start = 0
    for chart_index, chart in enumerate(matches.drawing.charts):
        stop = start + len(chart.regions)
        inside = matches.inside[has_rows & ~matches.abstentions[:, chart_index], start:stop]
        if (inside.all(axis=0) | ~inside.any(axis=0)).any():
            yield chart
        start = stop


def _collect_coordinates(chart: Chart, axis_index: int) -> list[float]:
    """Return the sorted finite coordinates of the regions of `chart` on one axis."""
    ends = [end for region in chart.regions for end in region.range or () if end is not None]
    vertices = [vertex[axis_index] for region in chart.regions for vertex in region.outline]
    return sorted(ends + vertices)


def _check_axis(axis: Axis, coordinates: list[float], data: Columns, max_ratio: float) -> None:
    values = _drop_non_finite(axis.read_values(data))
    if not coordinates or not len(values):
        return
    # The two medians ignore the few vertices that were drawn far outside the data.
    lower, upper = coordinates[(len(coordinates) - 1) // 2], coordinates[len(coordinates) // 2]
    low, high = float(values.min()), float(values.max())
    # The range of a small sample underestimates the range of the drawn data.
    margin = (high - low) * max(0.5, 5 / np.sqrt(len(values)))
    is_distant = max(lower - high, low - upper) > margin
    if is_distant and all(_is_scaler_output(data.read_numbers(name)) for name in axis.columns):
        cause = "They are the output of a scaler: remove it, or apply it to the other models only."
    elif max_ratio < np.inf and _differs_in_magnitude(values, lower, upper, max_ratio):
        cause = "Convert them to the drawn units, and remove any scaler before this estimator."
    else:
        return
    raise DataError(
        f"The values of {format_values(axis.columns)} are not in the drawing's units: on the axis "
        f"{axis.title!r}, X ranges from {low:.4g} to {high:.4g}, but the regions have coordinates "
        f"from {coordinates[0]:.4g} to {coordinates[-1]:.4g}. {cause}"
    )


def _is_scaler_output(column: FloatArray) -> bool:
    """Return whether `column` has the exact statistics that a scikit-learn scaler produces."""
    values = _drop_non_finite(column)
    if len(values) < 2 or (values == np.round(values)).all():
        return False  # indicators and counts can have these statistics by coincidence
    with np.errstate(over="ignore", invalid="ignore"):
        first_quartile, median, third_quartile = np.percentile(values, [25, 50, 75])
        centres_and_scales = [
            (values.mean(), values.std()),  # StandardScaler, PowerTransformer
            (values.mean(), values.std(ddof=1)),  # standardised with pandas
            (0, np.abs(values).max()),  # MinMaxScaler, MaxAbsScaler, QuantileTransformer
            (median, third_quartile - first_quartile),  # RobustScaler
        ]
    errors = np.abs(np.array(centres_and_scales) - (0, 1))
    return bool((errors < _SCALER_TOLERANCE).all(axis=1).any())


def _differs_in_magnitude(values: FloatArray, lower: float, upper: float, max_ratio: float) -> bool:
    """Return whether `values` and the interval [`lower`, `upper`] differ by over `max_ratio`."""
    magnitudes = np.abs(values)
    is_smaller = max(lower, -upper) / max_ratio > magnitudes.max()
    # A threshold near zero is normal for large values, so it must be below nearly all of them.
    is_larger = 0 < max(-lower, upper) < np.percentile(magnitudes, 5) / max_ratio
    return bool(is_smaller or is_larger) and len(np.unique(values)) >= _MIN_DISTINCT_VALUES


def _drop_non_finite(values: FloatArray) -> FloatArray:
    return values[np.isfinite(values)]
