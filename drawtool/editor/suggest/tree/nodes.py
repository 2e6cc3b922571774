"""The parts of a tree. Leaf 0 holds the uncovered rows, and leaf k the rows of the k-th split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from drawtool.editor.suggest.tree.training_set import TrainingSet, is_discrete
from rules.utils.array_types import BoolArray, FloatArray, IndexArray


@dataclass(frozen=True, eq=False)
class TreeAxis:
    """The axis at `index` of a training set, or the projection of its terms on `weights`.

    `coordinates` has one value per row. `category_order` lists the category at each coordinate.
    """

    coordinates: FloatArray
    index: int | None = None
    weights: FloatArray | None = None
    category_order: IndexArray | None = None
    is_discrete: bool = False

    @classmethod
    def from_index(cls, data: TrainingSet, index: int) -> TreeAxis:
        return cls(data.coordinates[index], index, is_discrete=is_discrete(data.axes[index]))

    @classmethod
    def from_weights(cls, data: TrainingSet, weights: FloatArray) -> TreeAxis:
        is_used = weights != 0  # an unused term may be missing
        return cls(weights[is_used] @ data.terms[is_used], weights=weights)


type TreeChart = tuple[TreeAxis, ...]


@dataclass(frozen=True, eq=False)
class Split:
    """A region on `chart` that takes rows from `leaf`.

    Each row of `edges` has a coefficient per axis and a constant, whose sum is positive inside.
    """

    leaf: int
    chart: TreeChart
    edges: FloatArray

    def compute_mask(self) -> BoolArray:
        return np.asarray(
            (self.edges[:, :-1] @ stack_coordinates(self.chart) > -self.edges[:, -1:]).all(axis=0)
        )


def stack_coordinates(chart: TreeChart) -> FloatArray:
    return np.array([axis.coordinates for axis in chart])


def list_charts(splits: Sequence[Split]) -> list[TreeChart]:
    return list(dict.fromkeys(split.chart for split in splits))


def generate_leaf_indices(splits: Sequence[Split], row_count: int) -> Iterator[IndexArray]:
    """Yield the leaf of each row before the first split, and after each one."""
    leaves = np.zeros(row_count, np.intp)
    yield leaves
    for number, split in enumerate(splits, start=1):
        leaves = np.where((leaves == split.leaf) & split.compute_mask(), number, leaves)
        yield leaves
