"""A synthetic data set that is generated from brush strokes."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Concatenate

import numpy as np
import pandas as pd
import shapely

from drawtool.editor.display.marks import Viewport
from rules.errors import DataError
from rules.model.base_drawing import PALETTE
from rules.utils.array_types import FloatArray

MAX_POINTS = 20_000
_PIXELS_PER_POINT = 4


def _hold_lock[**P, R](
    method: Callable[Concatenate[Sketch, P], R],
) -> Callable[Concatenate[Sketch, P], R]:
    @wraps(method)
    def call_locked(sketch: Sketch, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with sketch.lock:
            return method(sketch, *args, **kwargs)

    return call_locked


@dataclass
class Sketch:
    """Shared by all tabs. Each method is atomic; hold `lock` to combine calls or read fields."""

    labels: list[str] = field(default_factory=lambda: ["a", "b", "c", "d"])
    viewport: Viewport = Viewport((0.0, 100.0), (0.0, 100.0))  # noqa: RUF009 - immutable
    strokes: list[tuple[int, FloatArray]] = field(default_factory=list)
    redo_stack: list[tuple[int, FloatArray]] = field(default_factory=list)
    lock: threading.RLock = field(default_factory=threading.RLock, repr=False, compare=False)

    @_hold_lock
    def add_stroke(
        self,
        label: int,
        path: Sequence[Sequence[float]],
        pixel_size: Sequence[float],
        brush_size: float,
    ) -> None:
        """Add random points with the label index `label`, about `brush_size` pixels from `path`."""
        line = shapely.LineString(np.array([path[0], *path]) / pixel_size)
        point_count = 5 + int(line.length / _PIXELS_PER_POINT)
        if point_count + sum(len(points) for _, points in self.strokes) > MAX_POINTS:
            raise DataError(f"A sketch holds at most {MAX_POINTS:,} points.")
        generator = np.random.default_rng(len(self.strokes))
        centres = shapely.line_interpolate_point(
            line, generator.uniform(0, line.length, point_count)
        )
        points = (
            shapely.get_coordinates(centres) + generator.normal(0, brush_size / 2, (point_count, 2))
        ) * pixel_size
        points = points.round(max(0, 2 - int(np.floor(np.log10(min(pixel_size))))))
        low, high = np.transpose([self.viewport.x, self.viewport.y])
        self.strokes.append((label, points[((low <= points) & (points <= high)).all(axis=1)]))
        self.redo_stack.clear()

    @_hold_lock
    def undo(self) -> None:
        if self.strokes:
            self.redo_stack.append(self.strokes.pop())

    @_hold_lock
    def redo(self) -> None:
        if self.redo_stack:
            self.strokes.append(self.redo_stack.pop())

    @_hold_lock
    def set_label(self, index: int, name: str) -> None:
        """Rename the label at `index`, or append a label if `index` is `len(labels)`."""
        if not name.strip() or name.strip() in self.labels[:index] + self.labels[index + 1 :]:
            raise DataError("Each label needs a name of its own.")
        if name.strip()[0] in "=+-@":
            raise DataError("A spreadsheet would take that name for a formula. Choose another.")
        if index >= len(PALETTE):
            raise DataError(f"A sketch has at most {len(PALETTE)} labels.")
        self.labels[index : index + 1] = [name.strip()]

    @_hold_lock
    def set_bounds(self, x: tuple[float, float], y: tuple[float, float]) -> None:
        if not all(-1e100 < low < high < 1e100 for low, high in (x, y)):
            raise DataError("Each axis must run from a smaller number to a larger one.")
        self.viewport = Viewport(x, y)

    @_hold_lock
    def to_frame(self) -> pd.DataFrame:
        points = np.concatenate([np.empty((0, 2)), *(points for _, points in self.strokes)])
        labels = [self.labels[index] for index, points in self.strokes for _ in points]
        return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "label": labels})
