from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from rules import Axis, Chart, Drawing, Region, RulesError, compute_statistics, plot_drawing
from rules.analysis.figures.marks import MAX_POINTS
from rules.analysis.figures.ticks import compute_ticks
from tests.rules.analysis.tables import BatchedScan, make_drawing, make_table
from tests.rules.drawings import make_box

DAY = 86_400_000


@pytest.mark.parametrize(
    ("axis", "limits", "expected"),
    [
        (Axis("x"), (-0.25, 0.35), ["-0.2", "-0.1", "0", "0.1", "0.2", "0.3"]),
        (Axis("x"), (2006.5, 2009.2), ["2006.5", "2007", "2007.5", "2008", "2008.5", "2009"]),
        (Axis("x", "log"), (9, 120), ["10", "20", "50", "100"]),
        (Axis("x", "log"), (0.5, 2e12), ["10⁰", "10²", "10⁴", "10⁶", "10⁸", "10¹⁰", "10¹²"]),
        (Axis("x", "log"), (100.5, 104.5), ["101", "102", "103", "104"]),
        (
            Axis("x", "symlog", linear_width=10),
            (-150, 1200),
            ["-100", "-10", "0", "10", "100", "1000"],
        ),
        (Axis("x", "date"), (-DAY / 2, 3.2 * DAY), [f"1970-01-0{day}" for day in (1, 2, 3, 4)]),
        (Axis("x", "date", time_zone="+09:00"), (0, 800 * DAY), ["1971", "1972"]),
        (Axis("x", "category", categories=["a", "b", "c"]), (0.5, 2.5), ["b", "c"]),
    ],
)
def test_ticks_are_in_data_units(axis, limits, expected):
    low, high = axis.to_scaled(limits)
    coordinates, labels = compute_ticks(axis, low, high)
    assert [label.replace("\N{MINUS SIGN}", "-") for label in labels] == expected
    assert (np.diff([low - 1e-9, *coordinates, high + 1e-9]) > 0).all()


def test_regions_show_their_share_of_the_chart_and_labels_do_not_overlap():
    drawing, table = make_drawing(), make_table()
    figure = plot_drawing(drawing, [BatchedScan(table, 250)])
    regions = compute_statistics(drawing, table).regions
    expected = [f"{r.label or r.id}: {regions['parent_share'][r.id]:.1%}" for r in drawing.regions]
    assert [text.get_text() for axes in figure.axes for text in axes.texts] == expected
    assert [text.get_text() for text in figure.legends[0].texts] == ["a", "b"]
    assert figure.axes[0].patches[1].get_xy()[:, 0].min() < 0  # unbounded: past the left edge

    boxes = [Region(f"r{i}", outline=make_box(i / 20, 0, 1 + i / 20, 1)) for i in range(6)]
    figure = plot_drawing(Drawing(charts=[Chart("c1", Axis("x"), Axis("y"), regions=boxes)]), table)
    figure.draw_without_rendering()
    extents = [text.get_window_extent() for text in figure.axes[0].texts]
    assert not any(first.overlaps(second) for first, second in combinations(extents, 2))


def test_large_table_is_a_density_with_a_rare_class_as_points():
    table = make_table(row_count=2 * MAX_POINTS).dropna(subset="x").assign(kind="a")
    table.iloc[::1_000, -1] = "b"
    [axes] = plot_drawing(make_drawing(), [BatchedScan(table, 9_000)], charts=["c1"]).axes
    assert len(axes.collections[0].get_offsets()) == (table["kind"] == "b").sum()
    image, (left, right, bottom, top) = axes.images[0].get_array(), axes.images[0].get_extent()
    common = table[table["kind"] == "a"]
    counts, *_ = np.histogram2d(
        common["y"], common["x"], image.shape[:2], [(bottom, top), (left, right)]
    )
    assert ((image[..., 3] > 0) == (counts > 0)).all()


def test_user_text_is_never_mathtext_or_markup(tmp_path):
    column, label, name, category = r"$\bad{$", "_$x^2$", "<b>&$$\\frac$$", "$a$\x01電"
    axes = Axis(column), Axis("c", "category", categories=[category])
    region = Region("r1", label, name, outline=make_box(0, -1, 2, 1))
    drawing = Drawing(target="$t$", charts=[Chart("c1", *axes, regions=[region])])
    table = pd.DataFrame({column: [1], "c": [category], "$t$": [label]})
    with mpl.rc_context({"text.usetex": True}):
        plot_drawing(drawing, table, tmp_path / "figure.svg")
    texts = {e.text for e in ElementTree.parse(tmp_path / "figure.svg").findall(".//{*}text")}
    assert {column, label, f"{name}: 100%", "$a$�電", "$t$"} <= texts
    html = compute_statistics(drawing, table, by="c", reference=table).to_html()
    assert "<b>" not in html
    assert html.count("&lt;b&gt;&amp;$$\\frac$$") == 4  # two figures and two tables


@pytest.mark.parametrize("values", [[np.nan, np.nan], [5, 5], [-1.7e308, 1.7e308]])
def test_degenerate_column_gives_a_figure(values):
    region = Region("r1", outline=make_box(0, 0, 1, 1))
    drawing = Drawing(target="t", charts=[Chart("c1", Axis("x"), Axis("y"), regions=[region])])
    figure = plot_drawing(drawing, {"x": values, "y": [0, 1], "t": [0.5, np.nan]})
    figure.draw_without_rendering()
    assert np.isfinite(figure.axes[0].get_xlim()).all()
    assert len(figure.axes[0].get_xticks()) >= 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "figure.jpg"}, r"End the name in \.svg, \.png or \.pdf"),
        ({"charts": ["c9"]}, "no chart 'c9' with regions. Choose an id from 'c1: x vs y'"),
        ({"x_limits": (0, 1)}, "need a single chart"),
        ({"charts": ["c1"], "x_limits": (1, 0)}, "two ascending values"),
        ({"charts": ["c2"], "y_limits": (0, 1)}, "histogram"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises(RulesError, match=message):
        plot_drawing(make_drawing(), make_table(), **options)


@pytest.mark.parametrize("target", ["kind", None])
def test_legend_of_many_classes_keeps_the_largest(target):
    labels = [f"class {index:02}" for index in range(23)]
    regions = [
        Region(f"r{index}", label, outline=make_box(index - 0.4, -1, index + 0.4, 1))
        for index, label in enumerate(labels)
    ]
    drawing = Drawing(target=target, charts=[Chart("c1", Axis("x"), Axis("y"), regions=regions)])
    x = np.arange(23).repeat(np.arange(1, 24))
    figure = plot_drawing(drawing, pd.DataFrame({"x": x, "y": 0, "kind": np.take(labels, x)}))
    assert [text.get_text() for text in figure.legends[0].texts] == [*labels[3:], "other"]
