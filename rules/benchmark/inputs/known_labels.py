"""A test table of known labels, for drawings that were made on a table without them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rules.benchmark.inputs.dataset import Dataset
from rules.data.columns import Columns, find_column
from rules.drawing import Drawing
from rules.errors import DataError


def is_drawn_without_labels(drawings: Sequence[Drawing], X: Any, y: Any) -> bool:
    """Return whether no drawing was shown a target, and `X` has no value in the column `y`."""
    if not drawings or any(drawing.target or drawing.history.shown_rows for drawing in drawings):
        return False
    if not isinstance(y, str):
        return y is None
    columns = Columns(X)
    with suppress(DataError):
        return not columns.get_series(find_column(y, columns.names)).count()
    return True


def read_known_labels(
    test: Any, y: Any, weights: Any, column_names: Sequence[str] | None
) -> Dataset:
    """Read `test`: a table with the column `y`, `(X, y)` or `(X, y, weights)`."""
    if isinstance(test, tuple) and len(test) in (2, 3):
        test, y, weights = (*test, weights)[:3]
    if y is None:
        raise DataError("The rules record no target. Pass the test table's target column as `y`.")
    try:
        return Dataset.from_table(test, y, weights, column_names)
    except DataError as error:
        raise DataError(f"In the test table: {error}") from None
