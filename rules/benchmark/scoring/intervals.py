"""95% confidence intervals for scores and their differences, and significance tests."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import stats
from scipy.special import stdtr, stdtrit

from rules.benchmark.scoring.resampling import Bootstrap, count_degrees_of_freedom
from rules.utils.array_types import FloatArray


@dataclass(frozen=True)
class Score:
    """A value with its 95% confidence interval; NaN where undefined.

    `sample_size` is the number of rows that inform the value, if those are not all the rows.
    """

    value: float
    low: float
    high: float
    replicates: FloatArray = field(default_factory=lambda: np.empty(0), repr=False, compare=False)
    is_proportion: bool = field(default=False, repr=False, compare=False)
    sample_size: float = field(default=np.inf, repr=False, compare=False)


@dataclass(frozen=True)
class Difference:
    """A model's score minus the rules'. `p_adjusted` is corrected for multiple comparisons."""

    value: float
    low: float
    high: float
    p: float
    p_adjusted: float
    test: str


UNDEFINED_SCORE = Score(np.nan, np.nan, np.nan)
_TAIL_SAMPLE_FACTOR = 12  # the unseen loss is the largest of a sample that is this much larger
_MAX_TAIL_INDEX = 1.5


def compute_wilson_interval(
    values: FloatArray, sample_size: float, bootstrap: Bootstrap, *, is_binomial: bool = False
) -> Score:
    """Return Wilson's interval for a score in [0, 1] that is based on `sample_size` rows.

    `values` has the score and then its bootstrap replicates, which give the variance unless the
    score `is_binomial` over i.i.d. rows. Unlike a percentile interval, this one does not collapse
    to a point at 0 or 1.
    """
    value, replicates = float(np.clip(values[0], 0, 1)), values[1:]
    if not np.isfinite(value) or not sample_size:
        return UNDEFINED_SCORE
    trial_count = sample_size  # the number of Bernoulli trials with the variance of this score
    if not (is_binomial and bootstrap.is_iid):
        variance = _estimate_variance(replicates, bootstrap)
        if np.isnan(variance):
            return Score(value, 0.0, 1.0, is_proportion=True)
        if variance > 1e-20 and 0 < value < 1:
            trial_count = value * (1 - value) / variance
        else:
            sample_size, trial_count = min(sample_size, bootstrap.group_count), np.inf
    shrinkage, min_shrinkage = bootstrap.critical_value**2 / np.array([trial_count, sample_size])
    half_width = np.sqrt(shrinkage * value * (1 - value) + shrinkage**2 / 4)
    low, high = (value + shrinkage / 2 + np.array([-half_width, half_width])) / (1 + shrinkage)
    # Resamples cannot contain an unobserved outcome, so keep Wilson's margin for a count of zero.
    low = min(low, value / (1 + min_shrinkage))
    high = max(high, (value + min_shrinkage) / (1 + min_shrinkage))
    bounds = float(np.clip(low, 0, value)), float(np.clip(high, value, 1))
    return Score(value, *bounds, replicates, is_proportion=True, sample_size=sample_size)


def compute_ratio_interval(
    numerators: FloatArray, denominators: FloatArray, bootstrap: Bootstrap
) -> Score:
    """Return the studentised bootstrap interval for a ratio of sums over units, such as a mean."""
    if not denominators.sum() > 0:
        return UNDEFINED_SCORE
    value = float(numerators.sum() / denominators.sum())
    residuals = numerators - value * denominators  # centred, to avoid cancellation in the squares
    terms = [residuals, denominators, residuals**2, residuals * denominators, denominators**2]
    sums = bootstrap.draw_counts @ np.column_stack(terms)
    residual_sums, denominator_sums, residual_squares, products, denominator_squares = sums.T
    with np.errstate(all="ignore"):
        shifts = residual_sums / denominator_sums
        squares = residual_squares - 2 * shifts * products + shifts**2 * denominator_squares
        standard_errors = np.sqrt(squares) / denominator_sums
        pivots = (shifts / standard_errors)[1:]
    if not len(pivots := pivots[np.isfinite(pivots)]):
        bound = value if bootstrap.unit_count > 1 else np.nan
        return Score(value, bound, bound)
    high, low = value - np.quantile(pivots, [0.025, 0.975]) * standard_errors[0]
    return Score(value, float(np.clip(low, 0, value)), max(float(high), value), value + shifts[1:])


def compute_mean_loss_interval(
    loss_sums: FloatArray, weight_sums: FloatArray, bootstrap: Bootstrap
) -> Score:
    """Return the interval of a mean loss, whose upper bound allows for one unseen large loss.

    Resamples cannot contain a loss above the observed ones, so they miss a long tail. Hill's
    estimate of the tail index extrapolates the unseen loss from the largest `loss_sums`.
    """
    score = compute_ratio_interval(loss_sums, weight_sums, bootstrap)
    losses = np.sort(loss_sums[loss_sums > 0])[::-1]
    if len(losses) < 2:
        return score
    tail_count = int(np.sqrt(len(losses)))
    tail_index = np.log(losses[:tail_count]).mean() - np.log(losses[tail_count])
    unseen_loss = losses[0] * _TAIL_SAMPLE_FACTOR ** min(tail_index, _MAX_TAIL_INDEX)
    margin = float((unseen_loss - losses.mean()) / weight_sums.sum())
    return replace(score, high=score.high + max(margin, 0.0))


def compute_percentile_interval(value: float, replicates: FloatArray) -> Score:
    if not np.isfinite(value) or not np.isfinite(replicates).any():
        return Score(value, np.nan, np.nan)
    low, high = np.quantile(replicates[np.isfinite(replicates)], [0.025, 0.975])
    return Score(value, min(float(low), value), max(float(high), value), replicates)


def compute_difference(score: Score, reference: Score, bootstrap: Bootstrap) -> Difference:
    """Return `score` minus `reference`, with an interval and an unadjusted p-value.

    For proportions, each is the more conservative of the paired test's and Newcombe's.
    """
    value = score.value - reference.value
    with np.errstate(all="ignore"):
        results = [_run_paired_test(score, reference, bootstrap)]
        if score.is_proportion or reference.is_proportion:
            margins = _compute_newcombe_margins(score, reference, bootstrap)
            statistic = np.abs(value) / margins[0 if value > 0 else 1] * bootstrap.critical_value
            results.append((*margins, 2 * stdtr(bootstrap.degrees_of_freedom, -statistic)))
    lower_margin, upper_margin, p = np.fmax.reduce(results).tolist()
    p = 1.0 if value == 0 else p
    limit = 1.0 if score.is_proportion and reference.is_proportion else np.inf
    low, high = np.clip([value - lower_margin, value + upper_margin], -limit, limit).tolist()
    return Difference(value, low, high, p, p, "paired bootstrap")


def compute_mcnemar_p_value(first_only_correct: int, second_only_correct: int) -> float:
    """Return the exact two-sided p-value, from the counts of the two kinds of discordant row."""
    counts = first_only_correct, second_only_correct
    return min(1.0, float(2 * stats.binom.cdf(min(counts), sum(counts), 0.5)))


def apply_holm_correction(p_values: Sequence[float]) -> FloatArray:
    """Return `p_values` adjusted to control the family-wise error rate."""
    p = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def _compute_newcombe_margins(
    score: Score, reference: Score, bootstrap: Bootstrap
) -> tuple[float, float]:
    """Return the lower and upper margin of a difference of proportions, from Wilson intervals."""
    # Models that agree on every test row may differ on others, so allow for one discordant row.
    max_correlation = max(0.0, 1 - 2 / bootstrap.group_count)
    correlation = min(_compute_correlation(score.replicates, reference.replicates), max_correlation)

    def combine_margins(first: float, second: float) -> float:
        square = first**2 + second**2 - 2 * correlation * first * second
        return float(np.sqrt(np.maximum(square, 0)))

    return (
        combine_margins(score.value - score.low, reference.high - reference.value),
        combine_margins(score.high - score.value, reference.value - reference.low),
    )


def _run_paired_test(
    score: Score, reference: Score, bootstrap: Bootstrap
) -> tuple[float, float, float]:
    """Return both margins and p from the paired replicates, where shared errors cancel."""
    first, second = (
        item.replicates if len(item.replicates) else np.array(item.value)
        for item in (score, reference)
    )
    standard_error = np.sqrt(_estimate_variance(np.atleast_1d(first - second), bootstrap))
    unit_count = min(bootstrap.unit_count, max(score.sample_size, reference.sample_size))
    degrees_of_freedom = count_degrees_of_freedom(unit_count)
    # A continuity correction: the effect of one typical unit, in standard errors.
    correction = unit_count**-0.5
    margin = float((stdtrit(degrees_of_freedom, 0.975) + correction) * standard_error)
    statistic = np.maximum(abs(score.value - reference.value) / standard_error - correction, 0)
    return margin, margin, float(2 * stdtr(degrees_of_freedom, -statistic))


def _estimate_variance(replicates: FloatArray, bootstrap: Bootstrap) -> float:
    """Return the bootstrap variance; NaN with fewer than two units or no finite `replicates`."""
    finite = replicates[np.isfinite(replicates)]
    if bootstrap.unit_count < 2 or not len(finite):
        return np.nan
    return float(finite.var() * bootstrap.unit_count / (bootstrap.unit_count - 1))


def _compute_correlation(first: FloatArray, second: FloatArray) -> float:
    if len(first) != len(second):
        return 0.0
    pairs = np.array([first, second])[:, np.isfinite(first) & np.isfinite(second)]
    if not pairs.size or (np.ptp(pairs, axis=1) <= 1e-12 * np.abs(pairs).max(axis=1)).any():
        return 0.0
    return float(np.asarray(np.corrcoef(pairs))[0, 1])
