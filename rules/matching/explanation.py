"""Per-row labels and explanations of a drawing, as pandas objects."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rules.data.columns import Columns
from rules.matching.decision import find_deciding_regions
from rules.matching.match import Matches, match_rows
from rules.matching.row_labels import (
    SOURCES,
    LabelledRows,
    compute_row_labels,
    compute_row_sources,
    find_manual_rows,
)
from rules.matching.votes import STATUSES
from rules.model.base_drawing import BaseDrawing
from rules.utils.array_types import BoolArray
from rules.utils.gather import gather_rows
from rules.utils.parallel import map_chunks


def label_rows(drawing: BaseDrawing, X: Any) -> pd.Series[Any]:
    data = Columns.from_data(X)
    labels = _build_label_array(match_rows(drawing, data), find_manual_rows(drawing, data))
    return pd.Series(labels, index=data.index, name="drawn_label")


def explain_rows(drawing: BaseDrawing, X: Any) -> pd.DataFrame:
    data = Columns.from_data(X)
    matches, manual = match_rows(drawing, data), find_manual_rows(drawing, data)
    status = matches.expand_to_rows(matches.votes.status.astype(np.int8))
    regions = select_names(matches.inside, [region.id for region in drawing.regions])
    charts = select_names(matches.abstentions, [chart.id for chart in drawing.charts])
    columns = {
        "label": _build_label_array(matches, manual),
        "status": pd.Categorical.from_codes(status, pd.Index(STATUSES)),
        "regions": matches.expand_to_rows(regions),
        "abstained": matches.expand_to_rows(charts),
        "unplaceable": matches.expand_to_rows(matches.votes.unplaceable),
        "decided_by": _name_deciding_regions(matches, manual),
    }
    if drawing.manual_labels:
        sources = compute_row_sources(matches, manual)
        columns["source"] = pd.Categorical.from_codes(sources, pd.Index(SOURCES))
    return pd.DataFrame(columns, index=data.index, copy=False)


def select_names(flags: BoolArray, names: Sequence[str]) -> NDArray[np.object_]:
    """Return for each row of the boolean matrix `flags` the tuple of `names` where it is true."""
    row_indices, column_indices = np.nonzero(flags)
    selected = tuple(np.array(names, dtype=object)[column_indices])
    starts = np.searchsorted(row_indices, np.arange(len(flags) + 1)).tolist()
    return np.fromiter(
        (selected[start:stop] for start, stop in pairwise(starts)), object, len(flags)
    )


def _name_deciding_regions(matches: Matches, manual: LabelledRows) -> pd.Categorical:
    """Return the name, or else the id, of the region that decided each row; missing if none did."""
    names = [region.name or region.id for region in matches.drawing.regions]
    name_indices = {name: index for index, name in enumerate(dict.fromkeys(names))}
    name_codes = np.array([*map(name_indices.get, names), -1], np.int16)
    codes = matches.expand_to_rows(name_codes[find_deciding_regions(matches.votes)])
    codes[manual.rows] = -1
    return pd.Categorical.from_codes(codes, pd.Index(name_indices, dtype="str"), validate=False)


def _build_label_array(matches: Matches, manual: LabelledRows) -> Any:
    classes, labels, codes = matches.drawing.classes, matches.votes.label, matches.codes
    if len(manual.rows):  # one pattern for each label, and a last one for none
        labels = np.append(np.arange(len(classes)), -1)
        codes = (compute_row_labels(matches, manual) % len(labels)).astype(np.uint16)
    if classes and not isinstance(classes[0], str):
        array_type = (
            pd.arrays.BooleanArray if isinstance(classes[0], bool) else pd.arrays.IntegerArray
        )
        return array_type(
            gather_rows(np.array(classes)[labels], codes), gather_rows(labels < 0, codes)
        )
    text: Any = pd.array([*map(str, classes)], dtype="str")
    chunks = map_chunks(
        lambda rows: text.take(labels.take(codes[rows]), allow_fill=True), len(matches)
    )
    return text._concat_same_type(chunks)  # documented ExtensionArray API; copies no strings
