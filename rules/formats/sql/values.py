"""A row's value for a numeric target in SQL, as `predict_values` gives it."""

import math

from sqlglot import exp

from rules.errors import DrawingError
from rules.formats.sql.regions import RegionColumns
from rules.formats.sql.steps import QuerySteps, Stage
from rules.formats.sql.syntax import build_column, build_number, join_operands
from rules.formats.sql.voters import Voters
from rules.matching.drawn_values import get_stored_means
from rules.model.base_drawing import BaseDrawing

_MEAN_TEMPLATE = "CASE WHEN :count > 0 THEN CAST(:total AS DOUBLE) / :count ELSE :uncovered END"


def build_predicted_value(
    drawing: BaseDrawing, steps: QuerySteps, columns: RegionColumns
) -> exp.Expr:
    """Add the columns that the value depends on to `steps`, and return the value."""
    if (means := get_stored_means(drawing)) is None:
        raise DrawingError(
            f"The drawing has no means of its target {drawing.target!r} for its current regions. "
            "Open it in the editor with the table that it was drawn on, or call `fit_values`."
        )
    region_means = {
        region: mean
        for region, mean in zip(drawing.regions, means.regions.tolist(), strict=True)
        if not math.isnan(mean)
    }
    value = build_number(means.uncovered)
    if region_means:
        voters = Voters(drawing, steps, columns, list(region_means))
        terms = [voters.build_vote(region, mean) for region, mean in region_means.items()]
        votes = [voters.build_vote(region) for region in region_means]
        total = steps.add_column(Stage.VOTES, "sum of means", join_operands(exp.Add, terms))
        count = steps.add_column(Stage.VOTES, "region count", join_operands(exp.Add, votes))
        value = steps.dialect.fill_template(
            _MEAN_TEMPLATE, total=build_column(total), count=build_column(count), uncovered=value
        )
    return exp.cast(columns.mask_unplaceable(value), "double", copy=False)
