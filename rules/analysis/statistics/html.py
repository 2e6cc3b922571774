"""Renders the statistics as one HTML page that needs no script and no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from rules.analysis.figures.style import encode_figure
from rules.analysis.inputs.batches import describe_scans
from rules.analysis.statistics import tables
from rules.analysis.statistics.base_report import BaseStatisticsReport
from rules.analysis.statistics.figures import MAX_PANELS, plot_shares, plot_tables


def render_html(report: BaseStatisticsReport) -> str:
    environment = Environment(
        loader=PackageLoader("rules.analysis.statistics", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    share_figure = plot_shares(report)
    return environment.get_template("report.html").render(
        report=report,
        table_name=describe_scans(report.scans),
        result=tables.describe_result(report),
        changes=tables.describe_changes(report),
        tables=tables.build_tables(report),
        chart_figure=_render_svg(plot_tables(report)),
        share_figure=share_figure and _render_svg(share_figure),
        max_panels=MAX_PANELS,
    )


def _render_svg(figure: Figure) -> Markup:
    svg = encode_figure(figure, "svg", dots_per_inch=200).decode()
    return Markup(svg[svg.index("<svg") :])  # Matplotlib has escaped the text
