"""The objective of region fitting: the expected row count of each class in each raster cell."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from drawtool.editor.suggest.class_probabilities import estimate_probabilities
from drawtool.editor.suggest.polygon_fit import PolygonRegularisation
from drawtool.editor.suggest.raster import CellArray, Raster
from drawtool.editor.suggest.sample import Sample
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray, FloatArray

_MARGIN_IN_BANDWIDTHS = 2.5
_BASELINE_FACTOR = 0.8  # below 1, so that adjacent regions leave no uncovered cells between them


@dataclass(frozen=True)
class GainMap:
    """`mass` is the expected row count per class and cell; `support` marks cells near its rows.

    `baseline` is the value of a cell that no region covers. A region also gains `support_bonus`
    for each dominant cell of its class and loses it for any other cell. This term alone
    determines the region's shape where there are no rows.
    """

    raster: Raster
    mass: CellArray
    support: BoolArray
    baseline: CellArray
    row_count: int
    support_bonus: float

    @classmethod
    def from_sample(
        cls,
        chart: Chart,
        coordinates: FloatArray,
        sample: Sample,
        margin_scale: float = 1.0,
        required_class: int | None = None,
    ) -> Self:
        """`coordinates` must be finite. `margin_scale` multiplies the margin around the points."""
        row_count, class_count = len(sample), int(sample.class_codes.max()) + 1
        sample = replace(sample, weights=sample.weights / sample.weights.mean())
        margin = margin_scale * min(0.36 * row_count**-0.25, 0.12)
        resolution = int(np.clip(4 * row_count**0.5, 128, min(512, (2e6 / class_count) ** 0.5)))
        raster = Raster(
            chart, coordinates, sample.class_codes, resolution, 1.5 * margin, required_class
        )
        estimate = estimate_probabilities(raster, coordinates, sample, class_count)
        bandwidth = margin / _MARGIN_IN_BANDWIDTHS
        fine_bandwidth = min(estimate.bandwidth, bandwidth)
        counts = estimate.counts.sum(axis=0)
        density = 0.7 * raster.smooth_cells(counts, fine_bandwidth, preserve_sum=True)
        density += 0.3 * raster.smooth_cells(counts, bandwidth, preserve_sum=True)
        occupancy = (estimate.counts > 0).astype(np.float32)
        kernel_at_margin = np.exp(-(_MARGIN_IN_BANDWIDTHS**2) / 2)
        support = raster.smooth_cells(occupancy, bandwidth) > kernel_at_margin
        mass = density * estimate.probabilities
        second_largest = (
            np.partition(mass, -2, axis=0)[-2] if class_count > 1 else np.zeros_like(density)
        )
        baseline = np.float32(_BASELINE_FACTOR) * second_largest
        support_bonus = 2 * row_count**0.5 / support.any(axis=0).sum()
        return cls(raster, mass, support, baseline, row_count, float(support_bonus))

    def binarise_classes(self, class_code: int, beta: float = 1.0) -> Self:
        """Return the one-vs-rest map in which `class_code` is class 0.

        The cells with positive gain maximise the F-beta score, so that a rare class also gets a
        region. A `beta` below 1 favours precision, and one above 1 favours recall.
        """
        positive = self.mass[class_code]
        negative = self.mass.sum(axis=0) - positive
        threshold = _find_threshold(positive, negative, beta)
        baseline = negative * np.float32(threshold / (1 - threshold))
        mass, support = np.array([positive, baseline]), self.support[[class_code] * 2]
        return replace(self, mass=mass, support=support, baseline=baseline)

    @property
    def dominant_cells(self) -> BoolArray:
        """For each class, the cells of its support in which it has the largest mass."""
        return np.asarray(self.support & (self.mass == self.mass.max(axis=0)))

    @property
    def region_penalty(self) -> float:
        """The minimum gain of an additional region, in rows."""
        return max(1.5, 0.08 * float(self.row_count**0.5))

    def compute_regularisation(self, max_vertices: int) -> PolygonRegularisation:
        return PolygonRegularisation(
            max_vertices,
            vertex_penalty=0.004 * self.row_count**0.5,
            length_penalty=self.support_bonus * 0.02 * max(self.raster.shape),
        )


def _find_threshold(positive: CellArray, negative: CellArray, beta: float) -> float:
    """Return the optimal threshold, the best F-beta score over 1 + beta², by fixed-point iteration.

    The lower limit is twice the prevalence of the positive class, or the threshold of a perfect
    score if that is smaller.
    """
    threshold, positive_total = np.float32(0), positive.sum()
    for _ in range(8):
        is_selected = positive * (1 - threshold) > negative * threshold
        true_positives, false_positives = positive[is_selected].sum(), negative[is_selected].sum()
        threshold = true_positives / (
            true_positives + false_positives + beta**2 * positive_total + 1e-9
        )
    prevalence = float(positive_total / (positive_total + negative.sum()))
    return max(float(threshold), min(1 / (1 + beta**2), 2 * prevalence))
