"""The editor in a notebook cell."""

import atexit
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, Self
from urllib.parse import urljoin

from drawtool.editor.autosave import write_backup
from drawtool.editor.core import edits
from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.maps.map_charts import MapOptions
from drawtool.editor.notebook_files import CellFile
from drawtool.editor.workspace import Workspace
from drawtool.tables import Table
from drawtool.views.app import App
from rules.data.columns import find_column
from rules.data.values import Value, to_json_value
from rules.drawing import Drawing
from rules.errors import DataError, RulesError
from rules.utils.keyword_alias import accept_keyword_alias
from server.access import Address

PUBLIC_URL_VARIABLE = "DRAWTOOL_PUBLIC_URL"

_open_editors: list[InteractiveCharts] = []


class InteractiveCharts:
    """The editor for a data frame. Display it as a cell's last expression, or open `url`.

    Running the cell again replaces the editor and reopens the same drawing.

    Parameters
    ----------
    frame : pandas, Polars or Arrow table
    labels : str or list
        The target column, or the labels to draw on unlabelled data.
    color : str, optional
        The column that initially colours the points.
    drawing : Drawing or parsed JSON, optional
        The initial drawing. Ignored if `path` already contains one.
    path : path, optional
        The autosave file. Defaults to a file in `drawtool-notebook`, named by a hash of the
        cell id, the data and the arguments. If the data changes, the drawing carries over.
    map : str or list, optional
        A column of text, vectors or image paths, or numeric columns or globs, to draw on a map of.
    model : str, optional
        The pretrained model for `map`: a Hugging Face name, or a directory.
    images : str, optional
        A column of image paths, to show thumbnails of. Relative paths start from
        `frame.attrs["image_directory"]`, or else from the working directory.
    image_root : path, optional
        Images are shown only from under the directory that relative paths start from, and this.
    holdout, id, group, time
        The selection of holdout rows, as for `drawtool draw`.
    public_url : str, optional
        On a remote hub, the editor's URL behind the proxy, with `{port}` as a placeholder.
        Defaults to the environment variable DRAWTOOL_PUBLIC_URL, or else on JupyterHub to the
        route of jupyter-server-proxy.
    height : int
        The height of the iframe, in pixels.
    """

    @accept_keyword_alias("dataf", "frame")
    def __init__(
        self,
        frame: Any,
        labels: str | Sequence[Value] = (),
        color: str | None = None,
        *,
        drawing: Any = None,
        path: str | os.PathLike[str] | None = None,
        map: str | Sequence[str] = (),
        model: str | None = None,
        images: str | None = None,
        image_root: str | os.PathLike[str] | None = None,
        holdout: float | None = None,
        id: str | None = None,
        group: str | None = None,
        time: str | None = None,
        public_url: str | None = None,
        height: int = 720,
    ) -> None:
        table, holdout_options = Table.from_frame(frame), HoldoutOptions(holdout, id, group, time)
        patterns = (map,) if isinstance(map, str) else tuple(map)
        if model and not patterns:
            raise RulesError(f"model={model!r} needs a column of text or image paths in `map`.")
        table = table.add_vector_columns(patterns)
        map_options = MapOptions(patterns, model, images, Path(image_root) if image_root else None)
        initial_drawing = None if drawing is None else Drawing.from_data(drawing)
        target = labels if isinstance(labels, str) else None
        label_values = [] if isinstance(labels, str) else [to_json_value(label) for label in labels]
        color_column = None if color is None else find_column(color, table.frame.columns)
        self._cell_id, self._execution_id = _get_execution_ids()
        self._height = height
        cell_file = None
        if not path:
            task = (target, label_values, initial_drawing and initial_drawing.to_data())
            cell_file = CellFile.from_arguments(task, self._cell_id, table, holdout_options)
            path = cell_file.create_path()
        self.path = Path(path).resolve()
        for other in list(_open_editors):
            is_rerun = (
                self._cell_id is not None
                and other._cell_id == self._cell_id
                and other._execution_id != self._execution_id
            )
            if is_rerun or other.path == self.path:
                other.close()
        address = _make_address(public_url)
        open_workspace = partial(
            Workspace,
            table,
            self.path,
            target=target,
            labels=label_values,
            holdout_options=holdout_options,
            initial_drawing=initial_drawing,
            add_first_chart=False,
            map_options=map_options,
        )
        self._workspace, self._notice = _open_with_predecessor(open_workspace, self.path, cell_file)
        self._workspace.initial_color_column = color_column
        rows = self._workspace.rows
        if warning := self._workspace.images.describe_forbidden_cell(self.drawing, rows.frame):
            warnings.warn(warning.replace("--image-root", "`image_root`"), stacklevel=3)
        self._app = App(self._workspace, address, self.path.parent, allows_table_settings=True)
        self.url = self._app.server.url
        _open_editors.append(self)
        atexit.register(self.close)  # keeps a copy if another program overwrote the file

    @property
    def drawing(self) -> Drawing:
        """The current drawing."""
        return self._workspace.drawing

    def add_chart(
        self,
        x: str,
        y: str | None = None,
        size: float | None = None,
        alpha: float | None = None,
        width: int | None = None,
        height: int | None = None,
        legend: bool | None = None,
    ) -> Self:
        """Add a scatter plot of columns `x` and `y`, or a histogram of `x` if `y` is None.

        The other parameters are accepted for compatibility with human-learn, and have no effect.
        """
        rows = self._workspace.rows
        column_names = [
            find_column(name, rows.frame.columns) for name in (x, y) if name is not None
        ]
        if rows.target in column_names:
            raise DataError(f"{rows.target!r} is the target, so it cannot be an axis.")
        x_axis, y_axis = (
            rows.get_axis(column_names[0]),
            None if y is None else rows.get_axis(column_names[1]),
        )
        self._workspace.apply_edit(lambda drawing: edits.add_chart(drawing, x_axis, y_axis))
        return self

    def data(self) -> dict[str, Any]:
        """Return the drawing as parsed JSON, which every drawn estimator accepts."""
        return self.drawing.to_data()

    def to_json(self, path: str | os.PathLike[str]) -> None:
        """Save a copy of the drawing to `path`.

        If that file has regions that this editor never had, it is kept under a dated name.
        """
        path = Path(path)
        if path.is_file() and not self._can_replace_file(path):
            backup_path = write_backup(path, path.read_bytes())
            warnings.warn(
                f"{path} had content that this editor never had. It is kept as {backup_path}.",
                stacklevel=2,
            )
        self.drawing.save(path)

    def close(self) -> None:
        """Stop the server. The drawing stays in `path`, and `data` still works."""
        if self in _open_editors:
            _open_editors.remove(self)
            atexit.unregister(self.close)
            self._app.close()

    def _can_replace_file(self, path: Path) -> bool:
        with suppress(RulesError):
            return self._workspace.has_held_regions(Drawing.load(path))
        return path.stat().st_size == 0

    def __repr__(self) -> str:
        return f"{self._notice} Open the editor at {self.url}".lstrip()

    def _repr_html_(self) -> str:
        url, path = escape(self.url), escape(_format_path(self.path))
        return (
            f'<p><a href="{url}" target="_blank" rel="noopener noreferrer">Open the editor in a '
            f"tab</a>. Every edit is saved to <code>{path}</code>. {escape(self._notice)}</p>"
            f'<iframe src="{url}" title="drawtool" style="width:100%;height:{int(self._height)}px;'
            'border:1px solid #d0d5dd;box-sizing:border-box"></iframe>'
        )


def _make_address(public_url: str | None) -> Address:
    """Return a loopback address whose URL is `public_url`, or else is set by the environment."""
    public_url = public_url or os.environ.get(PUBLIC_URL_VARIABLE)
    service_prefix = os.environ.get("JUPYTERHUB_SERVICE_PREFIX")
    if public_url or not service_prefix:
        return Address(port=0, public_url=public_url)
    # Both are empty on a hub that is not configured with its own URL.
    hub_url = os.environ.get("JUPYTERHUB_PUBLIC_URL") or os.environ.get(
        "JUPYTER_BOKEH_EXTERNAL_URL", ""
    )
    proxy_url = urljoin(hub_url, f"{service_prefix.rstrip('/')}/proxy/{{port}}/")
    return Address(port=0, public_url=proxy_url, accepts_any_host=proxy_url.startswith("/"))


def _format_path(path: Path) -> str:
    """Return `path` relative to the working directory if it is inside it, or else absolute."""
    directory = Path.cwd().resolve()
    return str(path.relative_to(directory) if path.is_relative_to(directory) else path)


def _open_with_predecessor(
    open_workspace: Callable[..., Workspace], path: Path, cell_file: CellFile | None
) -> tuple[Workspace, str]:
    """Open `path`, from the cell's earlier drawing if it is new. Also return a notice, or ""."""
    predecessor = cell_file.find_predecessor() if cell_file else None
    if predecessor is None:
        return open_workspace(), ""
    previous_path, drawing = predecessor
    if not path.exists():
        with suppress(RulesError):  # its columns or its split do not fit
            workspace = open_workspace(initial_drawing=drawing)
            return workspace, f"The drawing was carried over from {previous_path}."
    workspace = open_workspace()
    if workspace.drawing.regions:
        return workspace, ""
    return workspace, f"An earlier drawing, for other data or options, is in {previous_path}."


def _get_execution_ids() -> tuple[str | None, str | None]:
    """Return the ids of the current cell and its execute request, each None if unavailable."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    request = getattr(shell, "parent_header", None) or {}
    return request.get("metadata", {}).get("cellId"), request.get("header", {}).get("msg_id")
