"""Renders Jinja templates to HTML, with autoescaping for text from the user's data."""

import json
import math
from pathlib import Path
from typing import Any

import bokeh
import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from drawtool.editor.core.parent_choices import list_parent_regions
from drawtool.editor.core.side_edits import list_open_sides
from drawtool.editor.display import hierarchy
from drawtool.editor.display.label_shortcuts import assign_label_shortcuts
from drawtool.tables.export.writers import MAX_SHEET_ROWS
from drawtool.views.template_cache import open_template_cache
from drawtool.views.wording import reword_for_page
from rules.data.time_zones import format_time_zone
from rules.formats.text import describe_interval
from rules.matching.precedence import compute_precedence

ASSET_DIRECTORY = Path(__file__).with_name("assets")
_MISSING_VALUE = "\N{EN DASH}"


def _format_number(value: float) -> str:
    if math.isnan(value):
        return _MISSING_VALUE
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"


def _format_percent(fraction: float) -> str:
    return _MISSING_VALUE if math.isnan(fraction) else f"{fraction:.1%}"


def _bind_action(action: str, /, **arguments: Any) -> Markup:
    """Return the HTML attributes that make a control send `action` with `arguments`."""
    return Markup('data-do="{}" data-arguments="{}"').format(action, json.dumps(arguments))


environment = Environment(
    loader=PackageLoader("drawtool.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    bytecode_cache=open_template_cache(),
)
environment.globals.update(
    bind_action=_bind_action,
    bokeh_version=bokeh.__version__,
    max_sheet_rows=MAX_SHEET_ROWS,
    script_names=sorted(path.name for path in ASSET_DIRECTORY.glob("*.js")),
)
environment.filters.update(
    assign_label_shortcuts=assign_label_shortcuts,
    describe_interval=describe_interval,
    list_parent_regions=list_parent_regions,
    reword_for_page=reword_for_page,
    build_chart_tree=hierarchy.build_chart_tree,
    build_region_tree=hierarchy.build_region_tree,
    compute_precedence=compute_precedence,
    list_open_sides=list_open_sides,
    to_json=json.dumps,
    to_builtins=msgspec.to_builtins,
    format_count="{:,}".format,
    format_time_zone=format_time_zone,
    format_percent=_format_percent,
    format_number=_format_number,
)


def render_template(name: str, /, **variables: Any) -> str:
    return environment.get_template(f"{name}.html").render(variables)
