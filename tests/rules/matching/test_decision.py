import pytest

from rules import Axis, Chart, Drawing, Parent, Region
from rules.matching.decision import list_region_roles
from rules.matching.match import match_rows

X_REGIONS = [
    Region("outer", "a", range=(0, 10), name="Wide"),
    Region("inner", "b", range=(1, 2)),
    Region("top", "c", range=(9, 12), priority=1),
    Region("parent", "a", range=(20, 30)),
    Region("note", None, range=(40, 50)),
]
Y_REGIONS = [Region("y1", "b", range=(1, 3)), Region("y2", "b", range=(2, 4))]
DRAWING = Drawing(
    default_label="c",
    charts=[
        Chart("c1", Axis("x"), regions=X_REGIONS),
        Chart("c2", Axis("y"), regions=Y_REGIONS),
        Chart(
            "c3", Axis("y"), None, Parent("parent"), regions=[Region("child", "c", range=(8, 9))]
        ),
    ],
)


@pytest.mark.parametrize(
    ("x", "y", "decided_by", "expected"),
    [
        (5, 0, "Wide", ["outer decided"]),
        (1.5, 0, "inner", ["inner decided", "outer overridden inner inside"]),
        (9.5, 0, "top", ["top decided", "outer overridden top priority"]),
        (25, 8.5, "child", ["child decided", "parent overridden child descendant"]),
        (5, 2.5, "y1", ["y1 decided", "y2 agreed", "outer outvoted"]),
        (5, 1.5, "", ["outer tied", "y1 tied"]),
        (45, 0, "", ["note no vote"]),
    ],
)
def test_roles_and_deciding_region(x, y, decided_by, expected):
    rows = {"x": [99, x], "y": [99, y]}
    roles = [
        f"{region.id} {role}" + (f" {override.winner.id} {override.reason}" if override else "")
        for region, role, override in list_region_roles(match_rows(DRAWING, rows), 1)
    ]
    assert roles == expected
    assert DRAWING.explain(rows)["decided_by"].astype("str").fillna("").tolist() == ["", decided_by]


def test_regions_without_labels_are_averaged():
    regions = [Region("r1", range=(0, 2)), Region("r2", range=(1, 3)), Region("r3", range=(-9, 9))]
    drawing = Drawing(charts=[Chart("c1", Axis("x"), regions=regions)])
    roles = list_region_roles(match_rows(drawing, {"x": [1.5]}), 0)
    assert [item.role for item in roles] == ["averaged", "averaged", "overridden"]
