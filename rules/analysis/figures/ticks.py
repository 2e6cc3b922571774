"""Ticks in data units, for an axis that is drawn in scaled space."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.ticker import MaxNLocator

from rules.data.time_zones import from_local_time, parse_time_zone, to_local_time
from rules.model.axis import Axis
from rules.utils.array_types import FloatArray

_MAX_CATEGORY_TICKS = 20
_MAX_DECADE_TICKS = 8
_MIN_TIMESTAMP, _MAX_TIMESTAMP = -3e13, 2e14  # epoch milliseconds that Matplotlib's dates cover
_DAY = 86_400_000
# The format for ticks that are at least so many milliseconds apart.
_DATE_FORMATS = (
    (360 * _DAY, "%Y"),
    (27 * _DAY, "%Y-%m"),
    (0.9 * _DAY, "%Y-%m-%d"),
    (60_000, "%Y-%m-%d\n%H:%M"),
    (1_000, "%Y-%m-%d\n%H:%M:%S"),
    (0, "%H:%M:%S.%f"),
)
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

type Ticks = tuple[FloatArray, list[str]]  # coordinates and labels


def compute_ticks(axis: Axis, low: float, high: float, *, is_integer: bool = False) -> Ticks:
    """Return the ticks of `axis` between the coordinates `low` and `high`.

    >>> compute_ticks(Axis("price", "log"), 0, 3)
    (array([0., 1., 2., 3.]), ['1', '10', '100', '1000'])
    """
    scale = axis.transform
    if scale.is_categorical:
        indices = [index for index in range(len(axis.categories)) if low <= index <= high]
        indices = indices[:: max(1, -(-len(indices) // _MAX_CATEGORY_TICKS))]
        return np.array(indices, float), [str(axis.categories[index]) for index in indices]
    if scale.is_temporal and _MIN_TIMESTAMP < low < high < _MAX_TIMESTAMP:
        return _compute_date_ticks(axis, low, high)
    values = _list_decade_values(axis, low, high) if scale.is_nonlinear else np.empty(0)
    if len(values) >= 3:
        return axis.to_scaled(values), _format_numbers(values, min_exponent=5)
    start, stop = axis.from_scaled([low, high]).clip(-1e300, 1e300)
    ticks = MaxNLocator(6, steps=[1, 2, 2.5, 5, 10], integer=is_integer).tick_values(start, stop)
    values = np.array([float(f"{value:.14g}") for value in ticks if start <= value <= stop])
    values[np.abs(values) < (stop - start) * 1e-9] = 0
    return axis.to_scaled(values), _format_numbers(values, min_exponent=7)


def format_percent_tick(fraction: float, tick_index: float) -> str:
    return f"{100 * fraction:z.6g}%"


def _list_decade_values(axis: Axis, low: float, high: float) -> FloatArray:
    """Return zero and powers of ten, or if those are few, their multiples by 2 and 5 too."""
    powers = 10.0 ** np.arange(-300, 301)
    if axis.transform.is_in_domain([0]).all():  # near zero, the powers crowd together
        powers = powers[powers >= axis.linear_width]
    for factors in ([1], [1, 2, 5]):
        magnitudes = np.outer(powers, factors).ravel()
        values = np.concatenate([-magnitudes[::-1], [0], magnitudes])
        coordinates = axis.to_scaled(values)
        values = values[(coordinates >= low) & (coordinates <= high)]
        if len(values) >= 3:
            break
    step = max(1, -(-len(values) // _MAX_DECADE_TICKS))
    values = values[np.abs(values).argmin() % step :: step] if len(values) else values
    coordinates = axis.to_scaled(values)
    distances = np.abs(coordinates)
    is_crowded = (distances > 0) & (distances < (high - low) / 14) & (values == 0).any()
    return np.asarray(values[~is_crowded])


def _format_numbers(values: FloatArray, min_exponent: int) -> list[str]:
    magnitudes = np.abs(values[values != 0])
    is_plain = ((magnitudes >= 1e-4) & (magnitudes < 10**min_exponent)).all()
    separator = "," if (magnitudes >= 1e4).any() else ""
    texts = [f"{v:z{separator}.14g}" if is_plain or not v else _format_power(v) for v in values]
    return [text.replace("-", "\N{MINUS SIGN}") for text in texts]


def _format_power(value: float) -> str:
    mantissa, _, exponent = f"{value:.12e}".partition("e")
    factor = f"{float(mantissa):.13g}"
    prefix = factor[:-1] if factor in ("1", "-1") else f"{factor}\N{MULTIPLICATION SIGN}"
    return f"{prefix}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def _compute_date_ticks(axis: Axis, low: float, high: float) -> Ticks:
    time_zone = parse_time_zone(axis.time_zone)
    start, stop = (to_local_time(bound, axis.time_zone) for bound in (low, high))
    date_api: Any = dates  # Matplotlib has no annotations for it
    locator = date_api.AutoDateLocator(time_zone, minticks=2, maxticks=5).get_locator(start, stop)
    times = [date_api.num2date(value, time_zone) for value in locator.tick_values(start, stop)]
    times = [time for time in times if start <= time <= stop]
    coordinates = np.array([from_local_time(time, axis.time_zone) for time in times])
    step = max((b - a for a, b in pairwise(coordinates)), default=min(high - low, _DAY))
    date_format = next(text for min_step, text in _DATE_FORMATS if step >= min_step)
    return coordinates, [time.strftime(date_format) for time in times]
