import io

import pytest

from drawtool.tables import write_labelled
from rules import Axis, Chart, Drawing, Region
from tests.drawtool.tables.drawings import make_range_drawing


def test_summary_counts_abstentions_that_another_chart_hides(read_content, small_batches):
    site_axis = Axis("site", "category", categories=["north", "south"])
    charts = [
        Chart("c1", site_axis, regions=[Region("r1", "a", priority=1, range=(-0.5, 0.5))]),
        Chart("c2", Axis("x"), regions=[Region("r2", "b", range=(0, 9))]),
    ]
    table = read_content("site,x\n" + "north,1\nwest,1\nNA,1\n" * 50 + "east,1\n")
    tally = write_labelled(Drawing(charts=charts), table, io.BytesIO())
    assert (tally.labels, tally.unplaceable) == ({"a": 50, "b": 101}, 0)
    assert dict(tally.abstained) == {"c1": 101, "c2": 0}
    assert tally.unseen_categories == {"site": ["west", "east"]}
    assert str(tally).splitlines()[-2:] == [
        "Chart c1 (site) abstained on 101 rows.",
        "Categories of 'site' that the drawing lacks: 'west', 'east'.",
    ]


@pytest.mark.parametrize("categories", [[1, 2], ["a", "1"]])
def test_unseen_categories_are_truncated(read_content, categories):
    drawing = make_range_drawing(Axis("v", "category", categories=categories), 0, 1)
    table = read_content("v\nx\n1\n" + "".join(f"{i}\n" for i in range(3, 40)), text_columns="v")
    summary = str(write_labelled(drawing, table, io.BytesIO()))
    assert "lacks: 'x', '3', '4', '5', '6', '7', '8', '9', '10', '11' and more." in summary
