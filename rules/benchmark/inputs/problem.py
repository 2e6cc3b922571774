"""The prediction problem: its task, its classes and its positive class."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rules.data.target import MAX_CLASSES
from rules.data.values import find_indices
from rules.errors import DataError, RulesError, format_values

type BenchmarkTask = Literal["classification", "regression", "outliers"]


@dataclass(frozen=True)
class Problem:
    """`classes` is sorted, and empty for regression.

    Binary problems always have a `positive_index`; with more classes it is optional.
    """

    task: BenchmarkTask
    classes: NDArray[Any]
    positive_index: int | None = None

    @classmethod
    def from_target(cls, task: BenchmarkTask, y: NDArray[Any], positive: Any = None) -> Problem:
        check_task(task)
        if task == "regression":
            return cls(task, np.empty(0))
        counts = pd.Series(y).value_counts().sort_index()
        classes = np.array(counts.index.tolist(), dtype=y.dtype)
        if len(classes) < 2:
            raise DataError(
                f"The target has only the class {format_values(classes.tolist())}; it needs two."
            )
        if len(classes) > MAX_CLASSES:
            raise DataError(
                f"The target has {len(classes):,} classes; the limit is {MAX_CLASSES:,}. "
                "If it is numeric, set `task` to 'regression'."
            )
        if task == "outliers" and len(classes) > 2:
            raise DataError(
                "The task 'outliers' needs a target with two classes, but it has "
                f"{format_values(classes.tolist())}. Make it true for the class of interest."
            )
        if len(classes) > 2 and positive is None:
            return cls(task, classes)
        positive_index = _choose_positive_index(task, classes, counts.to_numpy(), positive)
        return cls(task, classes, positive_index)

    @property
    def is_regression(self) -> bool:
        return self.task == "regression"

    def format_class(self, index: int) -> str:
        return format_values([self.classes.tolist()[index]])

    def encode_values(self, values: Any) -> NDArray[Any]:
        """Return floats, or indices into `classes` with `len(classes)` for an unknown label."""
        if self.is_regression:
            return np.asarray(values, dtype=np.float64)
        codes, unique_values = pd.factorize(np.asarray(values), use_na_sentinel=False)
        indices = find_indices(unique_values, tuple(self.classes))
        return np.where(indices < 0, len(self.classes), indices)[codes]


def check_task(task: str) -> None:
    tasks = get_args(BenchmarkTask.__value__)
    if task not in tasks:
        raise RulesError(f"`task` must be one of {format_values(tasks)}, got {task!r}.")


def _choose_positive_index(
    task: BenchmarkTask, classes: NDArray[Any], counts: NDArray[Any], positive: Any
) -> int:
    """Without `positive`, choose 1 or true, or the minority class for text and for outliers."""
    if positive is not None:
        if (index := int(find_indices([positive], tuple(classes))[0])) < 0:
            raise DataError(
                f"The positive class {positive!r} is not one of {format_values(classes.tolist())}."
            )
        return index
    if task == "classification" and classes.dtype.kind in "iub":
        return 1
    return int(counts[1] <= counts[0])
