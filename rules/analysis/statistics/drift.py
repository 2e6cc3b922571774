"""Compares the profile of a table with that of a reference table.

A measure has changed if its interval excludes zero and its effect is large enough to matter. The
intervals hold together with 95% confidence (Bonferroni), and rest on no normal approximation, which
fails for the few rows of a rare region.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from scipy.special import betaincinv

from rules.analysis.statistics.quantiles import Distribution
from rules.analysis.statistics.table_profile import TableProfile
from rules.drawing import Drawing
from rules.utils.array_types import FloatArray

FALSE_ALARM_RATE = 0.05
MIN_ODDS_RATIO = 1.25
MIN_DISTANCE = 0.1
# A share has no minimum, since a rare region matters at any size.
MIN_DIFFERENCES = {"share": 0.0, "precision": 0.01, "abstention": 0.01}
# A map places all the rows that it was fitted on, but not the most unusual rows of a fresh sample.
MIN_MAP_ABSTENTION_DIFFERENCE = 0.05


class Proportion(NamedTuple):
    successes: int
    size: int


class Effect(NamedTuple):
    """For a distribution, `reference` and `current` are medians and `effect` is a distance."""

    reference: float
    current: float
    effect: float
    low: float
    high: float
    changed: bool


class _Check(NamedTuple):
    kind: str
    id: str
    name: str
    measure: str
    reference: Proportion | Distribution
    current: Proportion | Distribution
    is_on_map: bool = False


def measure_drift(drawing: Drawing, reference: TableProfile, current: TableProfile) -> pd.DataFrame:
    """Return one row for each measure that both tables have rows for."""
    checks = [
        check
        for check in _iter_checks(drawing, reference, current)
        if check.reference.size and check.current.size
    ]
    alpha = FALSE_ALARM_RATE / max(len(checks), 1)
    rows = [(*check[:4], *_measure_effect(check, alpha)) for check in checks]
    frame = pd.DataFrame(rows, columns=[*_Check._fields[:4], *Effect._fields])
    return frame.astype({"changed": bool})


def compute_exact_interval(
    successes: ArrayLike, sizes: ArrayLike, alpha: float
) -> tuple[FloatArray, FloatArray]:
    """Return Clopper and Pearson's interval for a proportion, at the level 1 - `alpha`."""
    counts = np.asarray(successes)
    failures = np.asarray(sizes) - counts
    low = betaincinv(counts, failures + 1, alpha / 2)
    high = 1 - betaincinv(failures, counts + 1, alpha / 2)
    return np.where(counts > 0, low, 0.0), np.where(failures > 0, high, 1.0)


def _iter_checks(drawing: Drawing, *profiles: TableProfile) -> Iterator[_Check]:
    totals = [profile.counts.sum_groups() for profile in profiles]
    for index, region in enumerate(drawing.regions):
        subject = ("region", region.id, region.title)
        old, new = (Proportion(total.inside[0, index], total.rows[0]) for total in totals)
        yield _Check(*subject, "share", old, new)
        old, new = (Proportion(total.correct[0, index], total.known[0, index]) for total in totals)
        yield _Check(*subject, "precision", old, new)
        if drawing.predicts_values:
            old_values, new_values = (
                profile.target.get_distribution(index) for profile in profiles
            )
            yield _Check(*subject, "target", old_values, new_values)
    for index, chart in enumerate(drawing.charts):
        if chart.regions:
            old, new = (Proportion(total.abstained[0, index], total.rows[0]) for total in totals)
            yield _Check("chart", chart.id, chart.title, "abstention", old, new, bool(chart.map))
    for name in profiles[0].columns:
        if all(name in profile.columns for profile in profiles):
            old_values, new_values = (
                profile.columns[name].get_distribution() for profile in profiles
            )
            yield _Check("column", name, name, "distribution", old_values, new_values)


def _measure_effect(check: _Check, alpha: float) -> Effect:
    match check.reference, check.current:
        case Proportion() as reference, Proportion() as current:
            min_difference = (
                MIN_MAP_ABSTENTION_DIFFERENCE if check.is_on_map else MIN_DIFFERENCES[check.measure]
            )
            return _compare_proportions(reference, current, alpha, min_difference)
        case Distribution() as old, Distribution() as new:
            effect = _compare_distributions(old, new, alpha)
            if check.kind != "column":
                return effect
            # Unlike the median of values around zero, that of their magnitudes shows the unit.
            old_size, new_size = (item.take_magnitudes().estimate_median() for item in (old, new))
            return effect._replace(reference=old_size, current=new_size)
    raise TypeError(f"The {check.measure} check compares values of different types")


def _compare_proportions(
    reference: Proportion, current: Proportion, alpha: float, min_difference: float
) -> Effect:
    """Return the difference, with an interval that combines two exact ones by Newcombe's method."""
    counts, sizes = np.transpose([reference, current])
    old, new = values = counts / sizes
    lows, highs = compute_exact_interval(counts, sizes, alpha)
    below, above = values - lows, highs - values
    difference = new - old
    low = difference - np.hypot(below[1], above[0])
    high = difference + np.hypot(above[1], below[0])
    smaller_odds, larger_odds = sorted([old * (1 - new), new * (1 - old)])
    is_large = larger_odds >= MIN_ODDS_RATIO * smaller_odds and abs(difference) >= min_difference
    return Effect(old, new, difference, low, high, bool(is_large and not low <= 0 <= high))


def _compare_distributions(reference: Distribution, current: Distribution, alpha: float) -> Effect:
    """Return the Kolmogorov-Smirnov distance, with a Dvoretzky-Kiefer-Wolfowitz interval."""
    bins = np.union1d(reference.bins, current.bins)
    distance = float(np.abs(reference.compute_cdf(bins) - current.compute_cdf(bins)).max())
    margin = float(np.sqrt(np.log(2 / alpha) / 2 * (1 / reference.size + 1 / current.size)))
    return Effect(
        reference.estimate_median(),
        current.estimate_median(),
        distance,
        max(distance - margin, 0.0),
        min(distance + margin, 1.0),
        distance > margin and distance >= MIN_DISTANCE,
    )
