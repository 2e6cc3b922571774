"""Charts and their regions."""

from itertools import chain

import numpy as np

from rules.data.values import Value, to_json_value
from rules.errors import DrawingError
from rules.geometry.unbounded import SIDES, Side
from rules.model.axis import Axis
from rules.model.base import FrozenModel, are_all_finite, check_condition
from rules.model.map_reference import MapReference
from rules.utils.array_types import FloatArray

MAX_PRIORITY = 1_000_000


class Region(FrozenModel, frozen=True, cache_hash=True):
    """An `outline` on a chart with two axes, or a `range` on a chart with one, in data units.

    The boundary is inclusive. A null bound of a range is unbounded. On each `unbounded` side of an
    outline, a row's coordinate is clamped to the outline's extent before the test. A region without
    a `label` casts no vote, but can be the parent of other charts. With `overrides_enclosing`, it
    overrides its ancestors and the regions around it that have the same `priority`.
    """

    id: str
    label: Value | None = None
    name: str = ""
    note: str = ""
    priority: int = 0
    suggested: bool = False
    range: tuple[float | None, float | None] | None = None
    outline: tuple[tuple[float, float], ...] = ()
    unbounded: tuple[Side, ...] = ()
    overrides_enclosing: bool = True

    def __post_init__(self) -> None:
        self._set_field("label", None if self.label is None else to_json_value(self.label))
        super().__post_init__()
        if self.unbounded:
            self._set_field("unbounded", tuple(side for side in SIDES if side in self.unbounded))
        check_condition(
            abs(self.priority) <= MAX_PRIORITY,
            f"`priority` must be at most {MAX_PRIORITY:,} in absolute value, got {self.priority}",
        )
        if self.range is None:
            check_condition(
                len(self.outline) >= 3,
                f"An outline needs at least three vertices, got {len(self.outline)}",
            )
            if not are_all_finite(chain.from_iterable(self.outline)):
                index = [*map(are_all_finite, self.outline)].index(False)
                raise DrawingError(
                    f"Vertex {index} of the outline, {self.outline[index]}, is not finite"
                )
            return
        bounds = [bound for bound in self.range if bound is not None]
        check_condition(not self.outline, "A region has an `outline` or a `range`, not both")
        check_condition(
            not self.unbounded,
            f"`unbounded` needs an `outline`; in the range {self.range}, use null for no bound",
        )
        check_condition(
            are_all_finite(bounds),
            f"A bound of the range {self.range} is not finite; use null for no bound",
        )
        check_condition(bounds == sorted(bounds), f"The range {self.range} ends before it starts")

    @property
    def title(self) -> str:
        return self.name or (self.id if self.label is None else f"{self.label} ({self.id})")


class Parent(FrozenModel, frozen=True):
    """Restricts a chart to the rows inside, or outside, a region of another chart."""

    region: str
    inside: bool = True


class Chart(FrozenModel, frozen=True):
    """One or two axes, and the regions drawn on them. A `hidden` chart still votes.

    A chart `from_brush` holds one range of a rule from parallel coordinates, and the editor deletes
    it with that rule.
    """

    id: str
    x: Axis
    y: Axis | None = None
    parent: Parent | None = None
    hidden: bool = False
    regions: tuple[Region, ...] = ()
    from_brush: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for region in self.regions:
            check_condition(
                (region.range is None) == (self.y is not None),
                f"Region {region.id!r} needs "
                + ("an `outline`, as its chart has two axes" if self.y else "a `range`"),
            )
            for axis_index, axis in enumerate(self.axes):
                if axis.transform.is_nonlinear:
                    check_condition(
                        axis.transform.is_in_domain(get_axis_values(region, axis_index)).all(),
                        f"Region {region.id!r} has a coordinate that the {axis.scale} axis "
                        f"{axis.title!r} cannot show; a log axis needs positive numbers",
                    )

    @classmethod
    def from_map(cls, id: str, reference: MapReference, parent: Parent | None = None) -> Chart:
        return cls(id, Axis(map=reference), Axis(map=reference, dimension=1), parent)

    @property
    def map(self) -> MapReference | None:
        """The map that both axes belong to, if there is one."""
        return self.x.map if self.y and self.y.map == self.x.map else None

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (self.x, self.y) if self.y else (self.x,)

    @property
    def title(self) -> str:
        if self.map:
            return f"Map of {self.map.title}"
        return " vs ".join(axis.name or axis.title for axis in self.axes)

    def scale_region(self, region: Region) -> FloatArray:
        """Return `region` in scaled space: (vertices, 2), or two bounds, infinite if unbounded."""
        if region.range is not None:
            low, high = region.range
            return np.array(
                [
                    -np.inf if low is None else self.x.to_scaled(low),
                    np.inf if high is None else self.x.to_scaled(high),
                ]
            )
        outline = np.array(region.outline)
        for axis_index, axis in enumerate(self.axes):
            outline[:, axis_index] = axis.to_scaled(outline[:, axis_index])
        return outline


def get_axis_values(region: Region, axis_index: int) -> list[float]:
    if region.range is not None:
        return [bound for bound in region.range if bound is not None]
    return [vertex[axis_index] for vertex in region.outline]
