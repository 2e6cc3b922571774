"""Applies a drawing to each partition of a Dask frame."""

import warnings
from typing import Any

lazy from dask.dataframe.utils import make_meta  # type: ignore[attr-defined]

from rules.data.columns import find_column
from rules.data.frames import list_index_columns
from rules.matching.explanation import label_rows
from rules.matching.row_labels import describe_unmatched_labels
from rules.model.base_drawing import BaseDrawing


def label_partitions(drawing: BaseDrawing, frame: Any) -> Any:
    """Return a lazy series with the index of `frame`. Reads only the columns that it needs."""
    index_keys = list_index_columns(make_meta(frame))  # type: ignore[no-untyped-call]
    names = [str(key) for key in (*frame.columns, *index_keys)]
    if message := describe_unmatched_labels(drawing, names):
        warnings.warn(message, UserWarning, stacklevel=3)
        drawing = drawing.drop_manual_labels()
    key_columns = drawing.row_key.columns if drawing.row_key and drawing.manual_labels else ()
    used_names = {find_column(name, names) for name in (*drawing.columns, *key_columns)}
    used_keys = [key for key in frame.columns if str(key) in used_names]
    # Some Dask readers return the wrong row count when no column is selected.
    projection = frame[used_keys or list(frame.columns[:1])]
    meta = label_rows(drawing, make_meta(projection))  # type: ignore[no-untyped-call]
    return projection.map_partitions(_label_partition, drawing, meta=meta)


def _label_partition(partition: Any, drawing: BaseDrawing) -> Any:
    return label_rows(drawing, partition)
