"""The tables of a report as formatted strings, shared by the text and HTML renderers."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rules.benchmark.reporting.base_report import BaseReport
from rules.benchmark.reporting.summary import classify_difference, format_number
from rules.benchmark.scoring.intervals import Difference, Score
from rules.formats.report_table import ReportCell, ReportTable

_MAX_MATRIX_CLASSES = 12
_MAX_LISTED_ROWS = 20
_MAX_LISTED_CLASSES = 5


def describe_setup(report: BaseReport) -> str:
    target = f" of {report.target}" if report.target else ""
    task = "Outlier detection" if report.task == "outliers" else report.task.capitalize() + target
    is_stated = report.positive is None or "positive class" in report.verdict
    positive = "" if is_stated else f" The positive class is {report.positive}."
    return (
        f"{task}. Fitted on {report.train_rows:,} rows, and scored on {report.test_rows:,} rows "
        f"{report.method}.{positive}"
    )


def describe_filled_rows(report: BaseReport) -> str | None:
    """Return a sentence on the rows whose prediction is learned, and not given by the rules."""
    coverage = report.coverage.get(report.rules)
    if coverage is None:
        return None
    if report.task == "regression":
        if not (uncovered_count := coverage.status_counts["uncovered"]):
            return None
        return (
            f"The headline score fills uncovered test rows ({uncovered_count:,}) with a "
            "value learned from the training rows."
        )
    if not (counts := list(coverage.filled_counts.items())):
        return None
    classes = [f"{label} for {count:,}" for label, count in counts[:_MAX_LISTED_CLASSES]]
    classes += ["and others"] * (len(counts) > _MAX_LISTED_CLASSES)
    return (
        f"The headline score fills uncovered and conflicting test rows with a class "
        f"learned from the training rows: {', '.join(classes)}. Counting those rows as not right, "
        f"accuracy on all rows is {format_number(coverage.on_all.value)}."
    )


def list_headline_models(report: BaseReport) -> list[str]:
    """Return the names of the rules, the best learned model and the dummy, where they ran."""
    dummies = report.models.index[report.models["role"] == "baseline"]
    return [name for name in (report.rules, report.best, *dummies[:1]) if name is not None]


def build_headline_table(report: BaseReport) -> ReportTable:
    table = _build_comparison_table(report, list_headline_models(report))
    direction = "Higher" if report.metrics[0].higher_is_better else "Lower"
    best_note = f" The best learned model is {report.best}." if report.best else ""
    return replace(table, caption=f"{direction} is better. Ranges are 95% intervals.{best_note}")


def build_primary_metric_table(report: BaseReport) -> ReportTable:
    table = _build_comparison_table(report, list(report.scores))
    return replace(table, title=f"{table.title} of all models")


def build_region_table(report: BaseReport) -> ReportTable | None:
    if report.regions is None or report.regions.empty:
        return None
    is_regression = report.task == "regression"
    rows = [
        [
            ReportCell(record["title"]),
            ReportCell(f"{record['rows']:,}"),
            ReportCell(format_number(record["mean"]))
            if is_regression
            else _format_interval(Score(record["precision"], record["low"], record["high"])),
        ]
        for record in report.regions.to_dict("records")
    ]
    header = ["region", "test rows", "mean target" if is_regression else "precision"]
    return ReportTable("Regions", "", header, rows)


def _build_comparison_table(report: BaseReport, models: list[str]) -> ReportTable:
    metric, rows, test_note = report.metrics[0], [], ""
    for model in models:
        scores = report.scores[model]
        comparison_cells = [ReportCell("")] * 3
        if difference := report.differences.get(model, {}).get(metric.name):
            outcome = classify_difference(difference, metric) if report.conclusive else "tie"
            comparison_cells = [
                _format_interval(difference, "+"),
                ReportCell(_format_p_value(difference.p_adjusted)),
                ReportCell("unclear" if outcome == "tie" else outcome),
            ]
            test_note = (
                f"p is from the {difference.test} test, with Holm's correction for "
                f"{len(report.differences)} comparisons."
            )
        rows.append([ReportCell(model), _format_interval(scores[metric.name]), *comparison_cells])
    header = ["model", metric.title, f"minus {report.rules}", "p", "result"]
    return ReportTable(metric.title[0].upper() + metric.title[1:], test_note, header, rows)


def build_secondary_metrics_table(report: BaseReport) -> ReportTable | None:
    if not (metrics := report.metrics[1:]):
        return None
    rows = [
        [ReportCell(model), *(_format_interval(scores[metric.name]) for metric in metrics)]
        for model, scores in report.scores.items()
    ]
    is_macro_averaged = report.task == "classification" and report.positive is None
    caption = "Built-in metrics are means over the classes." if is_macro_averaged else ""
    header = ["model", *(metric.title for metric in metrics)]
    return ReportTable("Other metrics", caption, header, rows)


def build_coverage_table(report: BaseReport) -> ReportTable | None:
    if not report.coverage:
        return None
    title = "RMSE" if report.task == "regression" else "accuracy"
    header = ["rules", "coverage", f"{title} on covered rows", f"{title} on all rows"]
    rows = [
        [
            ReportCell(name),
            *map(_format_interval, (coverage.fraction, coverage.on_covered, coverage.on_all)),
        ]
        for name, coverage in report.coverage.items()
    ]
    name, first_coverage = next(iter(report.coverage.items()))
    caption = (
        "Test rows under {}: {decided:,} decided, {conflict:,} in conflict, {uncovered:,} "
        "uncovered."
    ).format(name, **first_coverage.status_counts)
    if report.task != "regression":
        caption += " Here a row in conflict, or without a label, is not right."
    return ReportTable("Coverage", caption, header, rows)


def build_ablation_table(report: BaseReport) -> ReportTable | None:
    if report.ablation is None or report.ablation.empty:
        return None
    rows = [
        [
            ReportCell(f"{record['kind']} {record['title']}"),
            ReportCell(format_number(record["value"])),
            _format_interval(Score(record["change"], record["low"], record["high"]), "+"),
        ]
        for record in report.ablation.to_dict("records")
    ]
    caption = "Editing the drawing to suit these figures spends the test rows."
    header = ["switched off", report.ablation_metric.title, "change"]
    return ReportTable("Ablation", caption, header, rows)


def build_confusion_table(report: BaseReport) -> ReportTable | None:
    if (matrix := report.confusion) is None:
        return None
    title = f"Confusion matrix of {report.rules}"
    if len(matrix) <= _MAX_MATRIX_CLASSES:
        rows = [
            [ReportCell(str(true_class)), *(ReportCell(f"{count:,}") for count in counts)]
            for true_class, counts in matrix.iterrows()
        ]
        header = ["", *map(str, matrix.columns)]
        return ReportTable(title, "True classes run down, predictions across.", header, rows)
    errors = matrix.to_numpy() * (1 - np.eye(*matrix.shape, dtype=np.intp))
    largest = np.argsort(-errors, axis=None, kind="stable")[:_MAX_LISTED_ROWS]
    rows = [
        [
            ReportCell(str(matrix.index[true_index])),
            ReportCell(str(matrix.columns[predicted_index])),
            ReportCell(f"{count:,}"),
        ]
        for true_index, predicted_index in zip(
            *np.unravel_index(largest, errors.shape), strict=True
        )
        if (count := errors[true_index, predicted_index])
    ]
    header = ["true", "predicted", "rows"]
    return ReportTable(title, "The commonest mistakes.", header, rows, text_column_count=2)


def build_disagreement_table(report: BaseReport, *, include_rows: bool) -> ReportTable | None:
    if (frame := report.disagreements) is None:
        return None
    if report.task == "regression":
        if not include_rows:
            return None
        caption = "The rows with the predictions furthest apart."
    else:
        rules_correct, model_correct = (
            (frame[column] == frame["truth"]).sum() for column in ("rules", "model")
        )
        caption = (
            f"They disagree on {len(frame):,} of the test rows. Right on those: {report.rules} "
            f"{rules_correct:,}, {report.best} {model_correct:,}."
        )
    listed = frame.iloc[: _MAX_LISTED_ROWS if include_rows else 0, :9]
    if len(listed):
        caption += f" Shown: {len(listed)}. Rows count from 1, without the header."
    listed = listed.set_axis(listed.index + 1)  # as in the editor's row table
    header = ["row", "truth", report.rules, str(report.best), *listed.columns[3:]]
    rows = [
        [ReportCell(_format_value(value)) for value in row] for row in listed.itertuples(name=None)
    ]
    title = f"Where {report.rules} and {report.best} disagree"
    return ReportTable(title, caption, header, rows, text_column_count=4)


def build_cost_table(report: BaseReport) -> ReportTable:
    rows = [
        [
            ReportCell(str(name)),
            ReportCell(model["about"]),
            ReportCell(_format_duration(model["fit_seconds"])),
            ReportCell(_format_duration(model["predict_seconds"])),
            ReportCell(_format_size(model["size_bytes"])),
        ]
        for name, model in report.models.iterrows()
    ]
    header = ["model", "what it is", "fit", "predict", "size"]
    return ReportTable("Models and their cost", "", header, rows, text_column_count=2)


def _format_interval(score: Score | Difference, sign: str = "") -> ReportCell:
    numbers = np.array([score.value, score.low, score.high])
    # Scientific notation is used only if all three numbers are small.
    if not (is_small := np.abs(numbers) < 1e-3).all():
        numbers[is_small] = numbers[is_small].round(3)
    value, low, high = (format_number(number, sign) for number in numbers.tolist())
    return ReportCell(value, f"{low} to {high}" if np.isfinite(score.low) else "")


def _format_p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else format_number(p)


def _format_duration(seconds: float) -> str:
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def _format_size(size_bytes: Any) -> str:
    return "n/a" if pd.isna(size_bytes) else f"{size_bytes / 1e3:,.1f} kB"


def _format_value(value: Any) -> str:
    return "" if pd.isna(value) else f"{value:.6g}" if isinstance(value, float) else str(value)
