"""`match_rows`, the only function that determines which regions contain which rows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rules.data.columns import Columns
from rules.matching.approximate_axis import ApproximateAxis
from rules.matching.chart_geometry import ChartGeometry
from rules.matching.date_check import check_date_column
from rules.matching.votes import Votes
from rules.model.axis import Axis
from rules.model.base_drawing import BaseDrawing
from rules.model.chart import Chart, Parent
from rules.utils.array_types import BoolArray, CodeArray, UInt64Array
from rules.utils.factorize import combine_encodings
from rules.utils.gather import gather_rows
from rules.utils.parallel import CHUNK_SIZE, map_chunks

MIN_APPROXIMATED_ROWS = 14_000  # with fewer, converting every float32 exactly is faster


class _RegionLayer(NamedTuple):
    """Regions that are located together, and their indices in the drawing's charts and regions."""

    geometry: ChartGeometry
    chart_index: int
    region_slice: slice


@dataclass
class Matches:
    """Region membership per pattern, where a pattern groups rows with identical membership.

    `codes` has the pattern of each row. Patterns may be duplicated, and may have no rows.
    `layers` has for each of the drawing's layers a code per pattern, and a bitmask per code.
    """

    drawing: BaseDrawing
    codes: CodeArray
    layers: list[tuple[CodeArray, UInt64Array]]

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def pattern_count(self) -> int:
        return len(self.layers[0][0]) if self.layers else 1

    @property
    def inside(self) -> BoolArray:
        """Patterns by `drawing.regions`: true where the region contains the pattern."""
        return self._membership[0]

    @property
    def abstentions(self) -> BoolArray:
        """Patterns by `drawing.charts`: true where the chart cannot evaluate the pattern."""
        return self._membership[1]

    @cached_property
    def _membership(self) -> tuple[BoolArray, BoolArray]:
        drawing = self.drawing
        # Column-major order, because they are written here and read by `Votes` by column.
        inside = np.empty((self.pattern_count, len(drawing.regions)), np.bool_, order="F")
        abstains = np.zeros((self.pattern_count, len(drawing.charts)), np.bool_, order="F")
        for layer, (codes, masks) in zip(_get_layers(drawing), self.layers, strict=True):
            inside[:, layer.region_slice] = layer.geometry.unpack_masks(masks).T.take(codes, 1).T
            abstains[:, layer.chart_index] = codes == 0
        if any(chart.parent for chart in drawing.charts):
            _apply_parent_constraints(drawing, inside, abstains)
        return inside, abstains

    def list_pattern_keys(self) -> list[Hashable]:
        """Return for each pattern a key that determines its membership, in any call."""
        columns = []
        for codes, masks in self.layers:
            keys_by_code = masks.tolist()
            keys_by_code[0] = None  # non-finite, as opposed to outside every region
            columns.append(map(keys_by_code.__getitem__, codes.tolist()))
        return [*zip(*columns, strict=True)]

    @cached_property
    def votes(self) -> Votes:
        return Votes(self.drawing, self.inside, self.abstentions)

    def expand_to_rows(self, table: NDArray[Any]) -> NDArray[Any]:
        """Convert `table` from one entry per pattern to one entry per row."""
        return gather_rows(table, self.codes)

    def get_region_mask(self, region_id: str) -> BoolArray:
        """Return a mask of the patterns that the region `region_id` contains."""
        return self.inside[:, [region.id for region in self.drawing.regions].index(region_id)]

    def get_parent_mask(self, parent: Parent) -> BoolArray:
        """Return a mask of the patterns that satisfy `parent`, ignoring abstentions."""
        return np.asarray(self.get_region_mask(parent.region) == parent.inside)

    def get_abstention_mask(self, chart: Chart) -> BoolArray:
        """Return a mask of the patterns on which `chart` abstains."""
        return self.abstentions[
            :, [candidate.id for candidate in self.drawing.charts].index(chart.id)
        ]

    def get_scope_mask(self, chart: Chart) -> BoolArray | None:
        """Return a mask of the rows that `chart` shows, or None if it has no parent."""
        if chart.parent is None:
            return None
        return self.expand_to_rows(
            self.get_parent_mask(chart.parent) & ~self.get_abstention_mask(chart)
        )

    def count_rows(
        self, groups: NDArray[Any] | None = None, group_count: int = 1, weights: Any = None
    ) -> Any:
        """Count the rows, or sum their `weights`, per pattern or per pattern and group.

        `groups` has an integer in `range(group_count)` for each row.
        """
        bin_count = self.pattern_count * group_count

        def count_chunk(rows: slice) -> Any:
            keys = self.codes[rows].astype(np.intp)
            if groups is not None:
                keys *= group_count
                keys += groups[rows]
            return np.bincount(keys, None if weights is None else weights[rows], bin_count)

        # Chunks are much longer than `bin_count`, which bounds the memory of the partial counts.
        counts = np.add.reduce(map_chunks(count_chunk, len(self), max(CHUNK_SIZE, 16 * bin_count)))
        return counts if groups is None else counts.reshape(-1, group_count)


type PointLocator = Callable[[ChartGeometry], tuple[CodeArray, UInt64Array]]


def match_rows(drawing: BaseDrawing, X: Any, locate: PointLocator | None = None) -> Matches:
    """Find the regions that contain each row of `X`, reading only `drawing.columns`.

    Edges are straight in scaled space and inclusive; a self-intersecting outline uses the even-odd
    rule. To match the same rows repeatedly, pass a caching `locate`.
    """
    data = Columns.from_data(X).mask_missing_codes(drawing.reading.missing_codes)
    locate = locate or _create_locator(data.restrict_dates(partial(check_date_column, drawing)))
    if not (layers := _get_layers(drawing)):
        return Matches(drawing, np.zeros(len(data), np.uint8), [])
    return Matches(drawing, *combine_encodings(locate(layer.geometry) for layer in layers))


def _get_layers(drawing: BaseDrawing) -> list[_RegionLayer]:
    return _build_layers(id(drawing), drawing)


@lru_cache(maxsize=16)
def _build_layers(drawing_id: int, drawing: BaseDrawing) -> list[_RegionLayer]:
    """`drawing_id` keeps the cache from comparing equal drawings, vertex by vertex, per call."""
    layers, region_offset = [], 0
    for chart_index, chart in enumerate(drawing.charts):
        for geometry in ChartGeometry.from_chart(chart):
            region_slice = slice(region_offset, region_offset + len(geometry.regions))
            layers.append(_RegionLayer(geometry, chart_index, region_slice))
            region_offset = region_slice.stop
    return layers


def _create_locator(data: Columns) -> PointLocator:
    # Only the previous layer's coordinates are cached, which bounds memory at two columns.
    cache: dict[Axis, Any] = {}
    is_approximate = len(data) >= MIN_APPROXIMATED_ROWS
    read_axis = ApproximateAxis if is_approximate else Axis.compute_coordinates

    def locate(geometry: ChartGeometry) -> tuple[CodeArray, UInt64Array]:
        nonlocal cache
        axes: list[Any] = [
            cache[axis] if axis in cache else read_axis(axis, data) for axis in geometry.axes
        ]
        cache = dict(zip(geometry.axes, axes))  # noqa: B905
        if is_approximate:
            return geometry.locate_approximate_points(axes)
        return geometry.locate_points(axes)

    return locate


def _apply_parent_constraints(drawing: BaseDrawing, inside: BoolArray, abstains: BoolArray) -> None:
    """Restrict `inside` and `abstains`, in place, to each chart's parent region.

    The logic is three-valued: membership is unknown where a chart abstains, and a chart abstains
    on the patterns whose membership in its parent region is unknown.
    """
    region_indices = {region.id: index for index, region in enumerate(drawing.regions)}
    chart_indices = {
        region.id: chart_index
        for chart_index, chart in enumerate(drawing.charts)
        for region in chart.regions
    }
    possible = np.empty_like(inside)

    def compute_depth(chart_index: int) -> int:
        parent = drawing.charts[chart_index].parent
        return 1 + compute_depth(chart_indices[parent.region]) if parent else 0

    for chart_index in sorted(range(len(drawing.charts)), key=compute_depth):
        chart = drawing.charts[chart_index]
        region_columns = [region_indices[region.id] for region in chart.regions]
        possible[:, region_columns] = inside[:, region_columns] | abstains[:, [chart_index]]
        if chart.parent:
            parent_index = region_indices[chart.parent.region]
            certainly_in_scope = inside[:, parent_index]
            possibly_in_scope = possible[:, parent_index]
            if not chart.parent.inside:
                certainly_in_scope, possibly_in_scope = ~possibly_in_scope, ~certainly_in_scope
            inside[:, region_columns] &= certainly_in_scope[:, None]
            possible[:, region_columns] &= possibly_in_scope[:, None]
            abstains[:, chart_index] = possibly_in_scope & (
                abstains[:, chart_index] | ~certainly_in_scope
            )
