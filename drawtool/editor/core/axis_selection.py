"""Selects the plottable columns and the default axis of each."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rules.data.column_types import infer_column_type
from rules.data.columns import Columns
from rules.data.values import Value, to_json_value
from rules.errors import DataError, format_values
from rules.model.axis import Axis
from rules.model.scales import ScaleName
from rules.utils.array_types import FloatArray

MAX_CATEGORIES = 1_000

_MAX_JITTERED_INTEGERS = 16
_MAX_CATEGORICAL_INTEGERS = 64
_SAMPLE_SIZE = 5_000
_MIN_SAMPLE_SIZE = 30
_MAX_UNIQUE_CATEGORIES = 30  # up to this many strings are categories even if none repeats
_MIN_LOG_SKEWNESS = 1.5
_MIN_LOG_RATIO = 20  # of the largest magnitude to the 2nd percentile


def find_plottable_columns(frame: pd.DataFrame) -> list[str]:
    """Return the column names of `frame`, excluding free-text and empty columns."""
    columns = Columns(frame)
    return [
        name for name in columns.names if _find_rejection_reason(columns.get_series(name)) is None
    ]


def list_scales(frame: pd.DataFrame, column: str) -> tuple[ScaleName, ...]:
    """Return the valid scales for `column`. A log scale requires a positive value."""
    series = _get_plottable_series(frame, column)
    column_type = infer_column_type(series)
    if column_type != "number":
        return (column_type,)
    has_positive = (_sample_finite_numbers(series) > 0).any() or (_to_floats(series) > 0).any()
    scales: tuple[ScaleName, ...] = (
        ("linear", "log", "symlog") if has_positive else ("linear", "symlog")
    )
    return (*scales, "category") if _has_few_integers(series, _MAX_CATEGORICAL_INTEGERS) else scales


def choose_axis(frame: pd.DataFrame, column: str, scale: ScaleName | None = None) -> Axis:
    """Return an axis for `column`. The default scale displays every finite value.

    >>> frame = pd.DataFrame({"size": np.geomspace(1, 1e6, 40), "kind": ["b", "a"] * 20})
    >>> choose_axis(frame, "size").scale, choose_axis(frame, "kind").categories
    ('log', ('a', 'b'))
    """
    series = _get_plottable_series(frame, column)
    if scale is not None and scale not in (scales := list_scales(frame, column)):
        raise DataError(
            f"Column {column!r} cannot be shown on a {scale} scale. "
            f"Choose from {format_values(scales)}."
        )
    column_type = infer_column_type(series)
    if "category" in (column_type, scale):
        return Axis(column, "category", categories=_list_categories(series), jitter=True)
    if column_type == "date":
        return Axis(column, "date")
    if scale in (None, "linear") and _has_few_integers(series, _MAX_JITTERED_INTEGERS):
        return Axis(column, jitter=True)
    sample = _sample_finite_numbers(series)
    scale = scale or _choose_numeric_scale(series, sample)
    return Axis(
        column, scale, linear_width=_choose_linear_width(sample) if scale == "symlog" else 1.0
    )


def _get_plottable_series(frame: pd.DataFrame, column: str) -> pd.Series[Any]:
    series = Columns(frame).get_series(column)
    if reason := _find_rejection_reason(series):
        raise DataError(f"Column {column!r} cannot be an axis: it {reason}. Choose another.")
    return series


def _find_rejection_reason(series: pd.Series[Any]) -> str | None:
    if infer_column_type(series) == "number":
        return None if len(_sample_finite_numbers(series)) else "has no finite value"
    sample = _sample_series(series).dropna()
    if sample.empty and (sample := _sample_series(series.dropna())).empty:
        return "has no value"
    if infer_column_type(series) == "date":
        return None
    distinct = sample.nunique()
    if distinct > _MAX_UNIQUE_CATEGORIES and 2 * distinct > len(sample):
        return "is free text, with few values that repeat"
    if distinct > MAX_CATEGORIES:
        return f"has more than {MAX_CATEGORIES:,} categories"
    return None


@lru_cache(maxsize=8)
def _sample_indices(row_count: int) -> NDArray[np.int64]:
    return np.sort(np.random.default_rng(0).choice(row_count, _SAMPLE_SIZE, replace=False))


def _sample_series(series: pd.Series[Any]) -> pd.Series[Any]:
    return series if len(series) <= _SAMPLE_SIZE else series.take(_sample_indices(len(series)))


def _to_floats(series: pd.Series[Any]) -> FloatArray:
    return series.to_numpy(dtype=np.float64, na_value=np.nan)


def _sample_finite_numbers(series: pd.Series[Any]) -> FloatArray:
    """Return the finite values in a sample of `series`, or in all of it if it is sparse."""
    sample = _to_floats(_sample_series(series))
    if np.isfinite(sample).sum() < _MIN_SAMPLE_SIZE:
        sample = _to_floats(series)
    return sample[np.isfinite(sample)]


def _has_few_integers(series: pd.Series[Any], max_count: int) -> bool:
    def is_within_limit(numbers: FloatArray) -> bool:
        distinct = pd.unique(numbers)
        distinct = distinct[np.isfinite(distinct)]
        return len(distinct) <= max_count and bool((distinct == np.floor(distinct)).all())

    sample = _sample_finite_numbers(series)
    has_repeats = 2 * len(pd.unique(sample)) <= len(sample)
    return has_repeats and is_within_limit(sample) and is_within_limit(_to_floats(series))


def _list_categories(series: pd.Series[Any]) -> tuple[Value, ...]:
    """Return the sorted values of `series`. An unused level could leak from the holdout set."""
    values = {to_json_value(value) for value in series.drop_duplicates().dropna().tolist()}
    return tuple(sorted(values, key=lambda value: (isinstance(value, str), value)))


def _choose_numeric_scale(series: pd.Series[Any], sample: FloatArray) -> ScaleName:
    """Return log or symlog if `sample` spans orders of magnitude and that reduces its skew."""
    magnitudes = np.abs(sample[sample != 0])
    if len(magnitudes) < _MIN_SAMPLE_SIZE:
        return "linear"
    if magnitudes.max() / _MIN_LOG_RATIO < np.quantile(magnitudes, 0.02):
        return "linear"
    is_positive = sample.min() > 0 and not (_to_floats(series) <= 0).any()
    nonlinear_axis = Axis(
        "", "log" if is_positive else "symlog", linear_width=_choose_linear_width(sample)
    )
    before, after = _measure_skew(sample), _measure_skew(nonlinear_axis.to_scaled(sample))
    return nonlinear_axis.scale if before > _MIN_LOG_SKEWNESS and after < 0.6 * before else "linear"


def _measure_skew(values: FloatArray) -> float:
    """Return the maximum of absolute skewness and a kurtosis term, with outliers clipped."""
    clipped = np.clip(values, *np.quantile(values, [0.002, 0.998], method="nearest"))
    centred = clipped / (np.abs(clipped).max() or 1.0)
    centred -= centred.mean()
    squares = centred * centred
    if not (variance := squares.mean()):
        return 0.0
    skewness = abs((squares * centred).mean()) / variance**1.5
    excess_kurtosis = (squares * squares).mean() / variance**2 - 3
    return float(max(skewness, np.sqrt(max(excess_kurtosis, 0)) / 2))


def _choose_linear_width(sample: FloatArray) -> float:
    """Return a power of ten near the 10th percentile magnitude (the median if signs differ)."""
    magnitudes = np.abs(sample[sample != 0])
    if not len(magnitudes):
        return 1.0
    threshold = np.quantile(magnitudes, 0.5 if sample.min() < 0 < sample.max() else 0.1)
    return float(f"1e{np.clip(round(np.log10(threshold)), -300, 300)}")
