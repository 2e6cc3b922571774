"""The statistics report, as text, JSON and HTML."""

lazy from rich.console import Console

from rules.analysis.serialization import encode_report, list_records
from rules.analysis.statistics.base_report import BaseStatisticsReport
lazy from rules.analysis.statistics import tables
lazy from rules.analysis.statistics.html import render_html
lazy from rules.formats.report_table import capture_text, print_sections


class StatisticsReport(BaseStatisticsReport):
    """The result of `compute_statistics`."""

    def to_json(self) -> str:
        return encode_report(
            {
                "report": "stats",
                "files": [scan.name for scan in self.scans],
                "row_count": self.row_count,
                "regions": list_records(self.regions),
                "charts": list_records(self.charts),
                "by": self.by,
                "regions_by_group": list_records(self.regions_by_group),
                "charts_by_group": list_records(self.charts_by_group),
                "reference_files": [scan.name for scan in self.reference_scans],
                "reference_row_count": self.reference_row_count,
                "has_drift": self.has_drift,
                "drift": list_records(self.drift),
                "notes": self.notes,
            }
        )

    def to_html(self) -> str:
        """Return one self-contained page. Its figures read the tables again."""
        return render_html(self)

    def print_to(self, console: Console) -> None:
        changes = (f"  {change}" for change in tables.describe_changes(self))
        lines = [tables.describe_result(self), *changes]
        print_sections(console, [*lines, *tables.build_tables(self)], self.notes)

    def __repr__(self) -> str:
        return capture_text(self.print_to, 100)
