"""The editor page, which keeps its panels and plots consistent with the workspace."""

import json
import threading
from dataclasses import dataclass
from functools import partial
from typing import Any, override

from bokeh.document import Document

from drawtool.editor.core.alerts import (
    AlertOptions,
    AlertScores,
    RankedRows,
    choose_alert_class,
    compute_alert_scores,
    list_amount_columns,
)
from drawtool.editor.core.merge import compute_axes_digest
from drawtool.editor.core.scores import Scores, get_scores
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.display.row_table import format_rows
from drawtool.editor.display.sample_counts import count_region_rows, list_samples
from drawtool.editor.loading import ensure_first_chart
from drawtool.editor.workspace import Workspace
from drawtool.views.actions import (
    charts,
    figures,
    files,
    final_test,
    labels,
    maps,
    regions,
    review,
    samples,
    scores,
    sql,
    suggestions,
    viewport,
)
from drawtool.views.actions.context import ActionContext
from drawtool.views.map_state import MapState
from drawtool.views.pages.base import AppController, Page
from drawtool.views.plot_manager import PlotManager
from drawtool.views.protocol.base import HandlerRegistry, Request
from drawtool.views.protocol.replies import ClientState, InlineFile
from drawtool.views.replay import handle_once
from drawtool.views.state import ViewState
from drawtool.views.surfaces import build_surfaces
from rules.formats.text import describe_parent, describe_shape
from server.bokeh_server import BokehServer

handlers = HandlerRegistry(
    charts.handlers,
    figures.handlers,
    files.handlers,
    final_test.handlers,
    labels.handlers,
    maps.handlers,
    regions.handlers,
    review.handlers,
    samples.handlers,
    scores.handlers,
    sql.handlers,
    suggestions.handlers,
    viewport.handlers,
)


@dataclass(frozen=True)
class _ScoreInput:
    """Everything that the scores depend on. `alert_class` is the index of a rare class."""

    snapshot: Snapshot
    alert_class: int | None
    alert_options: AlertOptions
    model_ranking: RankedRows | None

    def compute_scores(self) -> tuple[Scores, AlertScores | None]:
        if self.alert_class is None:
            return get_scores(self.snapshot), None
        return get_scores(self.snapshot), compute_alert_scores(
            self.snapshot, self.alert_class, self.alert_options, self.model_ranking
        )


class EditorPage(Page):
    """After a change, sends the drawing at once, then the scores, then the table and the plots."""

    NAME = "editor"
    PANELS = ("toolbar", "banner", "side", "strip", "charts", "rows", "scores")

    def __init__(
        self, app: AppController, document: Document, server: BokehServer, workspace: Workspace
    ) -> None:
        super().__init__(app, document, server, f"{workspace.table.name} · drawtool")
        self._workspace = workspace
        # All panels render this snapshot, even if another tab edits the workspace meanwhile.
        self._snapshot = workspace.snapshot
        self._state = ViewState.from_snapshot(self._snapshot, workspace.initial_color_column)
        self._plots = PlotManager(self._snapshot, self._state, self.channel, self.send_update)
        self._maps = MapState(self.channel, self.send_update)
        self._context = ActionContext(
            workspace,
            self._state,
            self.channel,
            self._plots,
            self.transfers,
            self._maps,
            server.keys.query_string,
            app.allows_table_settings,
        )
        self._scores: Scores | None = None
        self._alerts: AlertScores | None = None
        self._scored_input: _ScoreInput | None = None
        self._refresh_pending = threading.Event()

    @override
    def start_session(self) -> None:
        super().start_session()
        self.channel.add_close_callback(self._workspace.subscribe(self._schedule_refresh))
        self._workspace.apply_edit(
            lambda drawing: ensure_first_chart(drawing, self._workspace.rows), client_id=None
        )
        if self._context.client.last_edit_id >= 0:
            self._state.active_label = self._context.client.active_label

    @override
    def handle_request(self, request: Request) -> None:
        self._context.client_id = request.client_id
        super().handle_request(request)

    @override
    def dispatch_request(self, request: Request) -> None:
        try:
            handle_once(self._context.client, request, partial(self._run_handler, request))
        finally:
            if request.edit_id is not None:
                self._workspace.record_handled_request()

    @override
    def refresh_view(self) -> None:
        self._refresh_pending.clear()
        self._snapshot = snapshot = self._workspace.snapshot
        self._update_references()
        self._plots.update_views(snapshot)
        self._maps.request_update(snapshot, self._plots.charts, self._state.selected_region_id)
        self.send_update()
        if self._scored_input == (score_input := self._get_score_input()):
            self._plots.request_paint()
        else:
            self.channel.run_in_background(
                "scores", score_input.compute_scores, partial(self._apply_scores, score_input)
            )

    @override
    def get_template_variables(self) -> dict[str, Any]:
        drawing, table_result = self._snapshot.drawing, self._plots.table_result
        return {
            "workspace": self._workspace,
            "client": self._context.client,
            "rows": self._snapshot.rows,
            "snapshot": self._snapshot,
            "state": self._state,
            "plots": self._plots,
            "maps": self._maps,
            "get_image_url": self._context.get_image_url,
            "format_rows": format_rows,
            "drawing": drawing,
            "colors": drawing.colors,
            "scores": self._scores,
            "scored_snapshot": self._scored_input and self._scored_input.snapshot,
            "samples": list_samples(self._workspace.rows, self._workspace.table),
            "count_region_rows": count_region_rows,
            "alerts": self._alerts,
            "list_amount_columns": list_amount_columns,
            "scores_are_stale": self._scored_input != self._get_score_input(),
            "row_table": table_result and table_result.row_table,
            "coloring": table_result and table_result.coloring,
            "describe_parent": describe_parent,
            "describe_shape": describe_shape,
        }

    @override
    def build_client_state(self) -> ClientState:
        drawing, state, autosave = self._snapshot.drawing, self._state, self._workspace.autosave
        unsaved_drawing = None
        if autosave.error_message:
            unsaved_drawing = InlineFile(autosave.path.name, json.dumps(drawing.to_data()))
        return ClientState(
            surfaces=build_surfaces(drawing, state, self._plots, self._maps),
            selected_region_id=state.selected_region_id,
            active_color=drawing.colors.get(state.active_label),
            active_label_arguments=json.dumps({"label": state.active_label}),
            axes_digests={c.id: compute_axes_digest(c) for c in drawing.charts if not c.hidden},
            unsaved_drawing=unsaved_drawing,
        )

    def _run_handler(self, request: Request) -> bool:
        """Dispatch `request`, and return whether it changed the drawing."""
        workspace, state = self._workspace, self._state
        if request.is_replay and request.action != "set_active_label":
            # The previous connection may have delivered earlier requests after this one started.
            state.active_label = self._context.client.active_label
        self._update_references()  # another tab may have edited since the last refresh
        before = workspace.drawing
        try:
            handlers.dispatch_request(self._context, request)
        finally:
            # A label that this tab removed itself is replaced by the first one, with no notice.
            if (label := workspace.resolve_label(state.active_label)) is not None:
                state.active_label = label
            state.drop_stale_references(workspace.drawing)
            if request.edit_id is not None:
                self._context.client.active_label = state.active_label
        return workspace.drawing is not before

    def _update_references(self) -> None:
        """Follow a rename of the active label, and drop references to removed objects."""
        label = self._state.active_label
        self._state.active_label = self._workspace.resolve_label(label)
        if label is not None and self._state.active_label is None:
            self.channel.show_notice(
                f"Another tab removed the label {label!r}, so new regions have no label."
            )
        self._state.drop_stale_references(self._workspace.drawing)

    def _schedule_refresh(self) -> None:
        """Coalesce workspace changes, this page's own included, into one refresh. Thread-safe."""
        if not self._refresh_pending.is_set():
            self._refresh_pending.set()
            self.channel.schedule_callback(self._run_pending_refresh)

    def _run_pending_refresh(self) -> None:
        if self._refresh_pending.is_set():
            self.refresh_view()

    def _get_score_input(self) -> _ScoreInput:
        alert_class = choose_alert_class(self._snapshot.rows, self._state.active_label)
        ranking = self._workspace.baseline_job.rankings.get(alert_class)
        return _ScoreInput(self._snapshot, alert_class, self._state.alert_options, ranking)

    def _apply_scores(
        self, score_input: _ScoreInput, result: tuple[Scores, AlertScores | None]
    ) -> None:
        if score_input == self._get_score_input():
            self._scored_input, (self._scores, self._alerts) = score_input, result
            self.send_update()
            self._plots.request_paint()
