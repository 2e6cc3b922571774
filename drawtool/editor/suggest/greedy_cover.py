"""Greedy search for a stack of regions in which each region's gain exceeds its penalty."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
lazy from scipy import ndimage

from drawtool.editor.suggest.boxes import find_best_box
from drawtool.editor.suggest.detail import Detail
from drawtool.editor.suggest.gain_map import GainMap
from drawtool.editor.suggest.polygon_fit import fit_polygon, rasterise_polygon, trace_contour
from drawtool.editor.suggest.raster import CellArray, VertexArray
from rules.utils.array_types import BoolArray

_MAX_ITERATIONS = 5
_MAX_LAYERS_PER_CLASS = 12
_FIRST_REGION_FRACTION = 0.3  # of the mass of a class: enough for one region, however rare it is
_MIN_OVERLAP_MASS = 0.1  # in rows


@dataclass(frozen=True)
class Layer:
    """A region for one class in raster coordinates, with the `mask` of the cells inside it."""

    class_code: int
    vertices: VertexArray
    mask: BoolArray


def cover_classes(gain_map: GainMap, class_count: int, detail: Detail) -> list[tuple[Layer, int]]:
    """Return layers for the first `class_count` classes, with priorities that resolve overlaps."""
    stack = _LayerStack(gain_map, detail.max_vertices)
    for _ in range(_MAX_ITERATIONS):
        seeds = [(code, mask) for code in range(class_count) for mask in stack.find_seeds(code)]
        # Largest first, so that an enclosed component is stacked above the one that encloses it.
        seeds.sort(key=lambda seed: -_compute_bounding_area(seed[1]))
        if not sum(stack.add_layer(code, mask) for code, mask in seeds):
            break
        stack.refit_layers()
    while len(stack.layers) > detail.max_regions:
        stack.remove_weakest_layer()
    return list(zip(stack.layers, stack.compute_priorities(), strict=True))


def fit_enclosing_layer(gain_map: GainMap, max_vertices: int) -> Layer | None:
    """Return one layer around all seeds of class 0, or None if there is no seed."""
    stack = _LayerStack(gain_map, max_vertices)
    seeds = list(stack.find_seeds(0))
    return stack.fit_layer(0, np.logical_or.reduce(seeds)) if seeds else None


class _LayerStack:
    """The search state: `layers` from bottom to top. The top layer of a cell gives its class."""

    def __init__(self, gain_map: GainMap, max_vertices: int) -> None:
        self._gain_map = gain_map
        self._regularisation = gain_map.compute_regularisation(max_vertices)
        self._dominant_cells = gain_map.dominant_cells
        self._uses_boxes = gain_map.raster.has_discrete_axis
        self.layers: list[Layer] = []

    def find_seeds(self, class_code: int) -> Iterator[BoolArray]:
        """Yield the connected components whose gain reaches the penalty, largest gain first."""
        row_gain, _ = self._compute_gains(class_code, self.layers, [])
        components, count = ndimage.label(self._dominant_cells[class_code] & (row_gain > 0))
        gains = np.bincount(components.ravel(), row_gain.ravel(), count + 1)[1:]
        for index in np.argsort(-gains, kind="stable")[:_MAX_LAYERS_PER_CLASS]:
            if gains[index] >= self._compute_penalty(class_code, self.layers):
                yield components == index + 1

    def fit_layer(self, class_code: int, seed: BoolArray) -> Layer:
        """Return a new top layer, initialised from the cells of `seed`."""
        _, gain = self._compute_gains(class_code, self.layers, [])
        if self._uses_boxes:
            return self._create_layer(class_code, _fit_box(gain, seed))
        max_contour_vertices = 3 * self._regularisation.max_vertices
        vertices = trace_contour(seed, max_contour_vertices)
        if gain[rasterise_polygon(vertices, gain.shape)].sum() < 0.7 * gain[seed].sum():
            # The contour includes a hole. Cover half of the annulus; a later iteration continues.
            vertices = trace_contour(_select_left_component(seed), max_contour_vertices)
        return self._create_layer(class_code, fit_polygon(gain, vertices, self._regularisation))

    def add_layer(self, class_code: int, seed: BoolArray) -> bool:
        """Add a layer fitted to `seed` if its gain reaches the penalty. Return whether it did."""
        row_gain, _ = self._compute_gains(class_code, self.layers, [])
        penalty = self._compute_penalty(class_code, self.layers)
        if row_gain[seed].sum() < penalty:
            return False
        layer = self.fit_layer(class_code, seed)
        if is_accepted := bool(row_gain[layer.mask].sum() >= penalty):
            self.layers.append(layer)
        return is_accepted

    def refit_layers(self) -> None:
        """Refit each layer with the others fixed, and remove it if it gains below the penalty."""
        for index in reversed(range(len(self.layers))):
            current, below, above = (
                self.layers[index],
                self.layers[:index],
                self.layers[index + 1 :],
            )
            row_gain, gain = self._compute_gains(current.class_code, below, above)
            if self._uses_boxes:
                vertices = _fit_box(gain, current.mask)
            else:
                vertices = fit_polygon(gain, current.vertices, self._regularisation)
            refitted = self._create_layer(current.class_code, vertices)
            best = max(current, refitted, key=lambda layer: gain[layer.mask].sum())
            penalty = self._compute_penalty(current.class_code, below + above)
            self.layers[index : index + 1] = [best] if row_gain[best.mask].sum() >= penalty else []

    def remove_weakest_layer(self) -> None:
        """Remove the layer with the least gain, preferring one whose class has another layer."""
        codes = [layer.class_code for layer in self.layers]

        def rank_layer(index: int) -> tuple[bool, float]:
            below, above = self.layers[:index], self.layers[index + 1 :]
            row_gain, _ = self._compute_gains(codes[index], below, above)
            return codes.count(codes[index]) == 1, float(row_gain[self.layers[index].mask].sum())

        del self.layers[min(range(len(codes)), key=rank_layer)]

    def compute_priorities(self) -> list[int]:
        """Return minimal priorities: 0 unless a layer overlaps rows in a layer of another class."""
        density = self._gain_map.mass.sum(axis=0)
        priorities: list[int] = []
        for layer in self.layers:
            lower_bounds = [
                priority + 1
                for other, priority in zip(self.layers, priorities, strict=False)
                if other.class_code != layer.class_code
                and density[other.mask & layer.mask].sum() > _MIN_OVERLAP_MASS
            ]
            priorities.append(max(lower_bounds, default=0))
        return priorities

    def _create_layer(self, class_code: int, vertices: VertexArray) -> Layer:
        return Layer(class_code, vertices, rasterise_polygon(vertices, self._gain_map.raster.shape))

    def _compute_penalty(self, class_code: int, other_layers: list[Layer]) -> float:
        """Return the minimum gain, in rows, of one more layer for `class_code`."""
        layer_count = sum(layer.class_code == class_code for layer in other_layers)
        if layer_count:
            return self._gain_map.region_penalty if layer_count < _MAX_LAYERS_PER_CLASS else np.inf
        class_mass = float(self._gain_map.mass[class_code].sum())
        return min(self._gain_map.region_penalty, _FIRST_REGION_FRACTION * class_mass)

    def _compute_gains(
        self, class_code: int, below: list[Layer], above: list[Layer]
    ) -> tuple[CellArray, CellArray]:
        """Return the gain per cell of a layer between `below` and `above`.

        The first array counts correctly labelled rows, and the second adds the support bonus.
        """
        mass, bonus = self._gain_map.mass, np.float32(self._gain_map.support_bonus)
        row_gain = mass[class_code] - self._gain_map.baseline
        has_bonus = self._dominant_cells[class_code].copy()
        for layer in below:
            np.subtract(mass[class_code], mass[layer.class_code], out=row_gain, where=layer.mask)
            if layer.class_code == class_code:
                has_bonus &= ~layer.mask
        for layer in above:
            row_gain[layer.mask] = 0
            has_bonus &= ~layer.mask
        return row_gain, row_gain + np.where(has_bonus, bonus, -bonus)


def _fit_box(gain: CellArray, mask: BoolArray) -> VertexArray:
    """Return the best box when only the cells of `mask` can contribute positive gain."""
    return find_best_box(np.where(mask, gain, np.minimum(gain, 0)))


def _compute_bounding_area(mask: BoolArray) -> int:
    """Return the area of the bounding box of a connected `mask`, in cells."""
    return int(mask.any(axis=0).sum() * mask.any(axis=1).sum())


def _select_left_component(mask: BoolArray) -> BoolArray:
    """Return the largest connected component left of the centroid, or `mask` if there is none."""
    is_left = np.arange(len(mask))[:, None] < np.nonzero(mask)[0].mean()
    components, count = ndimage.label(mask & is_left)
    if not count:
        return mask
    return np.asarray(components == np.bincount(components.ravel())[1:].argmax() + 1)
