from xml.etree import ElementTree

import numpy as np
import pytest

from rules import Axis, Chart, Drawing, Parent, Region
from rules.formats.svg import render_chart_svg
from tests.rules.drawings import make_box, make_outline_drawing

SQUARE = make_box(0, 0, 1, 1)
X_AXIS = Axis("x")


def test_html_escapes_user_text():
    name = '<b>"x" & y</b>'
    range_chart = Chart("c1", Axis(name), regions=[Region("r1", name=name, range=(None, None))])
    child_chart = Chart(
        "c2", X_AXIS, Axis(name), Parent("r1"), regions=[Region("r2", name, outline=SQUARE)]
    )
    root = ElementTree.fromstring(Drawing(charts=[range_chart, child_chart])._repr_html_())
    assert not root.findall(".//b")
    assert len(root.findall(".//{*}polygon")) == 2
    assert name in [text.text for text in root.findall(".//{*}text")]


@pytest.mark.parametrize("magnitude", [1e-300, 1, 1.7e308])
def test_svg_renders_finite_points_at_any_magnitude(magnitude):
    drawing = make_outline_drawing(make_box(-magnitude, -magnitude, magnitude, magnitude))
    points = [np.array([0, magnitude, np.nan]), np.array([0, 0, 0])]
    svg = render_chart_svg(drawing.charts[0], drawing.colors, points, ["#000000"] * 3)
    assert svg.count("h0") == 2
    assert "nan" not in svg


def test_long_title_at_an_edge_extends_into_the_image():
    regions = [
        Region(f"r{x}", name="minimum, bill, payment", outline=make_box(x, 0, x + 1, 1))
        for x in (0, 10, 20)
    ]
    svg = render_chart_svg(Chart("c1", X_AXIS, Axis("y"), regions=regions), {None: "#000000"})
    titles = ElementTree.fromstring(svg).findall("{*}text")[:3]
    assert [title.get("text-anchor") for title in titles] == ["start", "middle", "end"]
