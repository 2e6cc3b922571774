"""Stores the region means of a numeric target in a drawing, and gives rows their values."""

from typing import Any

import numpy as np
import pandas as pd

from rules.data.columns import Columns
from rules.errors import DataError, DrawingError
from rules.matching.match import Matches, match_rows
from rules.matching.region_means import RegionMeans
from rules.model.base_drawing import BaseDrawing
from rules.model.region_values import RegionValues
from rules.utils.array_types import FloatArray


def store_means[D: BaseDrawing](drawing: D, means: RegionMeans) -> D:
    """Return `drawing` with `means` as its `values`, or with none if no row had a target."""
    if not np.isfinite(means.uncovered):
        return drawing.replace(values=None)
    regions = [
        (region.id, mean)
        for region, mean in zip(drawing.regions, means.regions.tolist(), strict=True)
        if np.isfinite(mean)
    ]
    values = RegionValues(drawing.compute_rules_digest(), tuple(regions), float(means.uncovered))
    return drawing.replace(values=values)


def fit_values[D: BaseDrawing](drawing: D, X: Any) -> D:
    """Return `drawing` with the means of its target over the rows of `X` that are not sealed."""
    if drawing.target is None:
        raise DrawingError("The drawing has no target, so its regions have no values.")
    data = Columns.from_data(X).mask_missing_codes(drawing.reading.missing_codes)
    target = data.read_numbers(drawing.target)
    is_used = np.isfinite(target) & (~drawing.split.sealed(data) if drawing.split else True)
    if not is_used.any():
        raise DataError(f"No visible row has a number in the target {drawing.target!r}.")
    matches = match_rows(drawing, data)
    counts, sums = (matches.count_rows(weights=np.where(is_used, w, 0.0)) for w in (1, target))
    return store_means(drawing, RegionMeans.from_votes(matches.votes, counts, sums))


def get_stored_means(drawing: BaseDrawing) -> RegionMeans | None:
    """Return the means in `drawing.values`, or None if there are none for the current rules."""
    values = drawing.values
    if values is None or values.rules_digest != drawing.compute_rules_digest():
        return None
    means = dict(values.regions)
    region_means = np.array([means.get(region.id, np.nan) for region in drawing.regions])
    return RegionMeans(region_means, values.uncovered)


def compute_pattern_values(matches: Matches, means: RegionMeans) -> FloatArray:
    """Return the value of each pattern; NaN if it is unplaceable, since labelling never guesses."""
    return np.where(matches.votes.unplaceable, np.nan, means.predict_patterns(matches.votes))


def predict_values(drawing: BaseDrawing, X: Any) -> pd.Series[float]:
    if (means := get_stored_means(drawing)) is None:
        raise DrawingError(
            "The drawing has no values for its current regions. Call `fit_values` with the table "
            "that it was drawn on, or open it in the editor."
        )
    data = Columns.from_data(X)
    matches = match_rows(drawing, data)
    values = matches.expand_to_rows(compute_pattern_values(matches, means))
    return pd.Series(values, index=data.index, name="drawn_value")
