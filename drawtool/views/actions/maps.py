"""Handlers that add maps and find similar rows. None reads holdout rows."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from drawtool.editor.display.row_filters import SimilarityFilter
from drawtool.editor.maps import map_charts, summaries
from drawtool.editor.maps.map_charts import StepCallback
from drawtool.editor.maps.sources import is_identifier
from drawtool.views.actions.context import ActionContext
from drawtool.views.protocol import map_messages as messages
from drawtool.views.protocol.base import HandlerRegistry, ProtocolError
from rules.errors import DataError, RulesError
from rules.model.chart import Parent
from rules.model.map_reference import MapReference

# The form offers these alone, so that a shared link cannot make the server download any model.
_MODELS = {"text": "sentence-transformers/all-MiniLM-L6-v2", "image": "facebook/dinov2-small"}

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def show_map_form(context: ActionContext, message: messages.ShowMapForm) -> None:
    frame, choices = context.rows.frame, context.workspace.map_choices
    context.channel.open_dialog(
        "map",
        choices=choices,
        identifiers={name for name in choices.numeric_columns if is_identifier(name, frame[name])},
        has_models=find_spec("sentence_transformers") is not None,
    )


@handlers.register_handler
def add_map(context: ActionContext, message: messages.AddMap) -> None:
    workspace, column = context.workspace, message.column
    kinds = {source.column: source.kind for source in workspace.map_choices.sources}
    if column is None:
        selection = zip(message.numeric_columns, message.included, strict=False)
        kind, columns = "numbers", [name for name, is_included in selection if is_included]
        if len(columns) < 2:
            raise DataError("Tick at least two numeric columns.")
    elif column in kinds:
        kind, columns = kinds[column], [column]
    else:
        raise DataError(f"Column {column!r} has no text, vectors or image paths to map.")
    model = _MODELS.get(kind) if message.uses_model else None

    def fit_map(on_progress: StepCallback) -> MapReference:
        if kind == "image":
            workspace.images.check_cells(workspace.rows.frame[columns[0]])
        workspace.add_vector_columns(columns)
        drawing, rows = workspace.drawing, workspace.rows
        return map_charts.find_or_fit_map(drawing, rows, columns, model, on_progress)

    _start_fit(context, fit_map)
    context.channel.close_dialog()


@handlers.register_handler
def add_child_map(context: ActionContext, message: messages.AddChildMap) -> None:
    fit_map = partial(map_charts.fit_child_map, context.workspace.snapshot, message.region)
    _start_fit(context, fit_map, Parent(message.region))
    context.state.set_highlight(None)


@handlers.register_handler
def cancel_map(context: ActionContext, message: messages.CancelMap) -> None:
    context.maps.fit.cancel_job()


@handlers.register_handler
def find_similar_rows(context: ActionContext, message: messages.FindSimilarRows) -> None:
    rows, row_index = context.rows, message.row_index
    if row_index >= len(rows):
        raise ProtocolError(f"row_index must be below {len(rows)}, got {row_index}.")
    reference = _find_map(context)
    _start_search(context, partial(summaries.find_rows_like_row, rows, reference, row_index))
    context.channel.close_dialog()


@handlers.register_handler
def find_similar_text(context: ActionContext, message: messages.FindSimilarText) -> None:
    rows, reference = context.rows, _find_map(context, "text")
    _start_search(context, partial(summaries.find_rows_like_text, rows, reference, message.text))


def _start_fit(
    context: ActionContext,
    fit_map: Callable[[StepCallback], MapReference],
    parent: Parent | None = None,
) -> None:
    def add_chart(on_progress: StepCallback) -> None:
        reference = fit_map(on_progress)
        reference.compute_points(context.rows.columns, on_progress)
        on_progress("Saving the map", 0.0)  # raises if the job was cancelled meanwhile
        # On the worker, so that the map is kept even if the tab has been closed.
        context.apply_edit(map_charts.add_map_chart, reference, parent)

    if context.maps.fit.job:
        raise RulesError("Another map is being made. Wait for it, or cancel it.")
    context.maps.fit.start_job(add_chart)


def _find_map(context: ActionContext, kind: str | None = None) -> MapReference:
    """Return the map of `kind` to search, preferring one of all rows that is on the page."""
    charts = sorted(context.drawing.charts, key=lambda chart: (bool(chart.parent), chart.hidden))
    for chart in charts:
        if chart.map and kind in (None, chart.map.kind):
            return chart.map
    raise DataError("Similar rows are found with a map. Add one first.")


def _start_search(context: ActionContext, find_rows: Callable[[], SimilarityFilter]) -> None:
    context.channel.run_with_progress(
        "Finding similar rows", lambda _: find_rows(), context.state.set_highlight
    )
