"""The editor's baselines: straightforward Bokeh apps. Usage: plain_bokeh.py KIND TABLE."""

import sys

import numpy as np
import pandas as pd
from bokeh.layouts import column
from bokeh.models import ColumnDataSource, Div, LassoSelectTool
from bokeh.plotting import figure
from bokeh.server.server import Server
lazy import shapely


def build_bare_document(document, frame):
    plot = figure()
    plot.scatter(*(frame[name] for name in frame.select_dtypes("number").columns[:2]))
    document.add_root(plot)


def make_lasso_plot():
    lasso = LassoSelectTool(continuous=False)
    plot = figure(tools=[lasso], active_drag=lasso, width=800, height=500)
    return plot, Div(name="score")


def build_scatter_document(document, frame):
    plot, score = make_lasso_plot()
    source = ColumnDataSource({name: frame[name].to_numpy() for name in "xy"})
    plot.scatter("x", "y", source=source, size=2)
    y_true = frame["kind"].to_numpy() == 0

    def update_score(attr, old, indices):
        score.text = f"{y_true[indices].sum()} of {len(indices)}"

    source.selected.on_change("indices", update_score)
    document.add_root(column(plot, score))


def build_image_document(document, frame):
    plot, score = make_lasso_plot()
    x, y, y_true = (frame[name].to_numpy() for name in ("x", "y", "kind"))
    counts, _, _ = np.histogram2d(y, x, (160, 260), [(-6, 6)] * 2)
    plot.image([np.log1p(counts)], x=-6, y=-6, dw=12, dh=12, palette="Viridis256")
    polygons = []

    def update_score(event):
        outline = np.column_stack([event.geometry["x"], event.geometry["y"]])
        polygons.append(shapely.Polygon(outline))
        shapely.prepare(polygons)
        y_pred = np.full(len(x), -1, np.int8)
        for index, polygon in enumerate(polygons):
            y_pred[shapely.intersects_xy(polygon, x, y)] = index % 3
        score.text = f"{np.count_nonzero(y_pred == y_true)} of {np.count_nonzero(y_pred >= 0)}"

    plot.on_event("selectiongeometry", update_score)
    document.add_root(column(plot, score))


if __name__ == "__main__":
    kind, path = sys.argv[1:3]
    frame = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
    build_document = {
        "bare": build_bare_document,
        "scatter": build_scatter_document,
        "image": build_image_document,
    }[kind]
    server = Server(
        lambda document: build_document(document, frame),
        address="127.0.0.1",
        port=0,
        websocket_max_message_size=2**30,
    )
    server.start()
    print(f"http://localhost:{server.port}/", flush=True)
    server.io_loop.start()
