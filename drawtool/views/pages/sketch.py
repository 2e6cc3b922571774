"""The sketch page, for painting a synthetic data set."""

from itertools import count
from pathlib import Path
from typing import Any, override

import numpy as np
from bokeh.document import Document

from drawtool.editor.drawing_files import get_rules_path
from drawtool.editor.sketch import Sketch
from drawtool.editor.workspace import Workspace
from drawtool.tables import read_table
from drawtool.views.pages.base import AppController, Page
from drawtool.views.plots import PlotView
from drawtool.views.protocol import common_messages, sketch_messages
from drawtool.views.protocol.base import HandlerRegistry, Request
from drawtool.views.protocol.replies import (
    ClientState,
    CopyText,
    DownloadFile,
    InlineFile,
    SketchSurface,
)
from rules.errors import DataError
from rules.model.axis import Axis
from rules.model.base_drawing import PALETTE
from server.bokeh_server import BokehServer


class SketchPage(Page):
    NAME = "sketch"
    PANELS = ("toolbar", "side", "charts")

    def __init__(
        self, app: AppController, document: Document, server: BokehServer, sketch: Sketch
    ) -> None:
        super().__init__(app, document, server, "Sketch · drawtool")
        self.sketch = sketch
        self.active_label_index = 0
        self.brush_size = 24.0  # pixels
        self._view = self._create_view()

    @override
    def dispatch_request(self, request: Request) -> None:
        handlers.dispatch_request(self, request)

    @override
    def refresh_view(self) -> None:
        if self._view.default_viewport != self.sketch.viewport:
            self._view = self._create_view()
        self.channel.mount_plots([self._view.plot])
        with self.sketch.lock:
            frame = self.sketch.to_frame()
            codes = np.array([self.sketch.labels.index(name) for name in frame["label"]], np.uint8)
        data = {name: frame[name].to_numpy() for name in "xy"}
        self._view.set_data({**data, "code": codes, "alpha": np.full(len(codes), 0.8)}, PALETTE)
        self.send_update()

    @override
    def get_template_variables(self) -> dict[str, Any]:
        return {
            "sketch": self.sketch,
            "active_label_index": self.active_label_index,
            "brush_size": self.brush_size,
            "palette": PALETTE,
            "point_counts": self.sketch.to_frame()["label"].value_counts().to_dict(),
        }

    @override
    def build_client_state(self) -> ClientState:
        view = self._view
        surface = SketchSurface("paint", view.plot.id, view.default_spans, self.brush_size)
        return ClientState({"sketch": surface}, active_color=PALETTE[self.active_label_index])

    def _create_view(self) -> PlotView:
        view = PlotView("points", self.sketch.viewport, point_size=6)
        view.add_axes([Axis("x"), Axis("y")])
        return view


def _format_csv(sketch: Sketch) -> str:
    frame = sketch.to_frame()
    if frame.empty:
        raise DataError("Paint some points first.")
    return frame.to_csv(index=False, lineterminator="\n")


def save_sketch(sketch: Sketch, directory: Path) -> Path:
    """Write `sketch` to the first unused `sketch-N.csv` in `directory`, and return that path."""
    paths = (directory / f"sketch-{number}.csv" for number in count(1))
    with sketch.lock:  # two tabs must not choose the same path
        path = next(p for p in paths if not p.exists() and not get_rules_path(p).exists())
        path.write_text(_format_csv(sketch), encoding="utf-8")
    return path


handlers = HandlerRegistry[SketchPage]()


@handlers.register_handler
def add_stroke(page: SketchPage, message: sketch_messages.AddStroke) -> None:
    page.sketch.add_stroke(
        page.active_label_index, message.points, message.pixel_size, page.brush_size
    )


@handlers.register_handler
def select_sketch_label(page: SketchPage, message: sketch_messages.SelectSketchLabel) -> None:
    page.active_label_index = min(message.index, len(page.sketch.labels) - 1)


@handlers.register_handler
def rename_sketch_label(page: SketchPage, message: sketch_messages.RenameSketchLabel) -> None:
    page.sketch.set_label(message.index, message.value)


@handlers.register_handler
def add_label(page: SketchPage, message: common_messages.AddLabel) -> None:
    with page.sketch.lock:
        index = len(page.sketch.labels)
        page.sketch.set_label(index, message.name)
    page.active_label_index = index


@handlers.register_handler
def set_brush_size(page: SketchPage, message: sketch_messages.SetBrushSize) -> None:
    page.brush_size = message.value


@handlers.register_handler
def set_sketch_bounds(page: SketchPage, message: sketch_messages.SetSketchBounds) -> None:
    page.sketch.set_bounds(message.x, message.y)


@handlers.register_handler
def undo_edit(page: SketchPage, message: common_messages.UndoEdit) -> None:
    page.sketch.undo()


@handlers.register_handler
def redo_edit(page: SketchPage, message: common_messages.RedoEdit) -> None:
    page.sketch.redo()


@handlers.register_handler
def download_sketch(page: SketchPage, message: sketch_messages.DownloadSketch) -> None:
    page.channel.send_reply(DownloadFile(InlineFile("sketch.csv", _format_csv(page.sketch))))


@handlers.register_handler
def copy_sketch(page: SketchPage, message: sketch_messages.CopySketch) -> None:
    page.channel.send_reply(CopyText(_format_csv(page.sketch)))


@handlers.register_handler
def open_sketch_in_editor(page: SketchPage, message: sketch_messages.OpenSketchInEditor) -> None:
    path = save_sketch(page.sketch, page.app.directory)
    page.table_form.open_in_background(
        lambda _: Workspace(read_table(path), get_rules_path(path), target="label")
    )
