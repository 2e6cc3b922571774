"""Renders a report as one HTML page that needs no script and no network."""

from dataclasses import dataclass

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from rules.benchmark.reporting import tables
from rules.benchmark.reporting.base_report import BaseReport
from rules.benchmark.reporting.summary import format_number


@dataclass(frozen=True)
class _IntervalBar:
    """A model's score and interval, in percent of the plot width."""

    role: str
    value: float
    low: float
    high: float


def render_html(report: BaseReport, *, include_test_rows: bool) -> str:
    environment = Environment(
        loader=PackageLoader("rules.benchmark.reporting", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    reason = report.metric_reason if report.conclusive else None
    return environment.get_template("report.html").render(
        report=report,
        setup=tables.describe_setup(report),
        verdict=report.verdict.removesuffix(f" {reason}"),
        reason=reason,
        headline=tables.build_headline_table(report),
        headline_plot=_build_interval_plot(report, tables.list_headline_models(report)),
        filled_rows=tables.describe_filled_rows(report),
        regions=tables.build_region_table(report),
        primary_metric=tables.build_primary_metric_table(report),
        primary_plot=_build_interval_plot(report, list(report.scores)),
        coverage=tables.build_coverage_table(report),
        secondary_metrics=tables.build_secondary_metrics_table(report),
        ablation=tables.build_ablation_table(report),
        confusion=tables.build_confusion_table(report),
        disagreements=tables.build_disagreement_table(report, include_rows=include_test_rows),
        costs=tables.build_cost_table(report),
    )


def _build_interval_plot(
    report: BaseReport, models: list[str]
) -> tuple[list[_IntervalBar | None], list[tuple[float, str]]]:
    """Return a bar per model, and the ticks. The dummy does not extend the axis range."""
    scores = [report.scores[model][report.metric] for model in models]
    roles = report.models["role"][models].tolist()
    intervals = np.array([(score.value, score.low, score.high) for score in scores])
    range_values = intervals[np.array(roles) != "baseline"]
    if not len(range_values := range_values[np.isfinite(range_values)]):
        return [None] * len(scores), []
    margin = np.ptp(range_values) * 0.06 or abs(range_values[0]) * 0.05 or 1.0
    low, high = range_values.min() - margin, range_values.max() + margin
    intervals = np.where(np.isnan(intervals), intervals[:, :1], intervals)
    percentages = np.clip((intervals - low) / (high - low) * 100, 0, 100)
    bars = [
        _IntervalBar(role, *row.round(1).tolist()) if np.isfinite(row[0]) else None
        for role, row in zip(roles, percentages, strict=True)
    ]
    return bars, _compute_ticks(low, high)


def _compute_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Return the offset in percent and the label of each tick from `low` to `high`."""
    steps = 10 ** np.floor(np.log10((high - low) / 4)) * np.array([1, 2, 5, 10])
    step = steps[(high - low) / steps <= 4.5][0]
    values = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
    return [
        (
            round((value - low) / (high - low) * 100, 1),
            f"{value:z.6g}" if step < 1e3 else format_number(value),
        )
        for value in values
    ]
