"""Renders a report for the terminal."""

from functools import partial

from rich.console import Console, Group

from rules.benchmark.reporting import tables
from rules.benchmark.reporting.base_report import BaseReport
from rules.formats.report_table import capture_text, escape_text, render_table


def render_text(report: BaseReport, width: int) -> str:
    return capture_text(partial(print_report, report), width)


def print_report(report: BaseReport, console: Console) -> None:
    """Sentences are not wrapped, so that a line-based search finds them."""
    for warning in report.warnings:
        console.print(escape_text(f"Warning: {warning}", "bold yellow"), soft_wrap=True)
    console.print(escape_text(report.verdict, "bold"), soft_wrap=True)
    console.print(escape_text(tables.describe_setup(report)), soft_wrap=True)
    console.print(Group(*render_table(tables.build_headline_table(report), console.width)))
    if filled_rows := tables.describe_filled_rows(report):
        console.print(escape_text(filled_rows), soft_wrap=True)
    if regions := tables.build_region_table(report):
        console.print(Group(*render_table(regions, console.width)))
    if report.notes:
        console.print()
    for note in report.notes:
        console.print(escape_text(f"Note: {note}"), soft_wrap=True)
    for table in (
        tables.build_primary_metric_table(report),
        tables.build_coverage_table(report),
        tables.build_secondary_metrics_table(report),
        tables.build_ablation_table(report),
        tables.build_confusion_table(report),
        tables.build_disagreement_table(report, include_rows=False),
        tables.build_cost_table(report),
    ):
        if table:
            console.print(Group(*render_table(table, console.width)))
