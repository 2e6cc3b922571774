from rules import Axis, Chart, Drawing, Parent, Region
from tests.rules.drawings import make_box

X_AXIS = Axis("x")


def test_str_describes_each_region():
    category_axis = Axis("kind", "category", categories=["p", "q", "r"])
    regions = [
        Region("r2", "a", outline=make_box(0, 1, 2, 3)),
        Region("r3", "b", priority=1, outline=[(0, 0), (1, 0), (0, 1.5)]),
        Region("r4", "b", outline=[(0, 0), (1, 0), (1, 1), (1, 0)]),
    ]
    charts = [
        Chart("c1", category_axis, regions=[Region("r1", name="late", range=(0.5, None))]),
        Chart("c2", X_AXIS, Axis("y"), Parent("r1", inside=False), regions=regions),
    ]
    assert str(Drawing(charts=charts, default_label="z")).splitlines() == [
        "On kind:",
        "  late: kind in {q, r}",
        "On x vs y, for rows outside late:",
        "  a (r2): 0 <= x <= 2 and 1 <= y <= 3",
        "  b (r3): an outline of 3 corners within 0 <= x <= 1 and 0 <= y <= 1.5, priority 1",
        "  b (r4): an outline of 4 corners within 0 <= x <= 1 and 0 <= y <= 1",
        "Otherwise: z",
    ]
