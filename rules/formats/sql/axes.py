"""The columns of a query that hold each axis, NULL where a row has no finite coordinate."""

import math
import sys
from dataclasses import dataclass
from functools import cache

import pandas as pd
from sqlglot import exp

from rules.data.columns import to_epoch_milliseconds
from rules.data.values import Value
from rules.errors import DrawingError
from rules.formats.sql.categories import build_category_index, build_trimmed_text
from rules.formats.sql.steps import QuerySteps, Stage
from rules.formats.sql.syntax import (
    build_case,
    build_column,
    build_membership,
    build_negation,
    build_number,
    build_value,
    fill_template,
    join_operands,
)
from rules.model.axis import Axis
from rules.model.reading import Reading
from rules.model.scales import LogScale, SymlogScale

# These engines sort NaN above infinity, so the comparison is false for both.
_FINITE_TEMPLATE = f"ABS(:value) <= {sys.float_info.max}"
_BOOLEAN_TEMPLATE = """CAST(CASE LOWER(CAST(:cell AS TEXT))
    WHEN 'true' THEN 1 WHEN '1' THEN 1 WHEN '1.0' THEN 1
    WHEN 'false' THEN 0 WHEN '0' THEN 0 WHEN '0.0' THEN 0 END AS DOUBLE)"""
_SYMLOG_TEMPLATE = "SIGN(:value) * LN(1 + ABS(:value) / :width) / LN(1e1)"


@dataclass(frozen=True)
class AxisColumns:
    """The names of the columns with an axis in data units and in scaled space."""

    axis: Axis
    value: str
    coordinate: str


class AxisBuilder:
    """Adds the columns of axes to `steps`. Each table column and each axis is computed once."""

    def __init__(self, steps: QuerySteps, reading: Reading) -> None:
        self._steps, self._dialect, self._reading = steps, steps.dialect, reading
        self._missing_codes = reading.missing_codes
        self.add_axis = cache(self._add_axis)
        self._add_numbers = cache(self._add_numbers_uncached)

    def _add_axis(self, axis: Axis) -> AxisColumns:
        if axis.map:
            raise DrawingError(
                f"SQL cannot compute the map axis {axis.title!r}. Delete the regions on the map, "
                "or label the table with drawtool and load the result."
            )
        scale, title = axis.transform, axis.name or " ".join(axis.columns)
        if axis.column is None:
            combined = self._steps.add_column(
                Stage.COMBINED_VALUES, f"raw {title}", self._build_combination(axis)
            )
            value = self._add_valid_values(Stage.AXIS_VALUES, title, combined)
        elif scale.is_categorical:
            value = self._add_category_indices(axis.column, axis.categories)
        else:
            value = self._add_numbers(
                axis.column, scale.is_temporal or self._has_dates(axis.column)
            )

        if isinstance(scale, LogScale):
            positive = fill_template("CASE WHEN :x > 0 THEN :x END", x=build_column(value))
            value = self._steps.add_column(Stage.LOG_DOMAIN, f"positive {title}", positive)
            # SQLGlot's own node becomes LOG(10, x), which PostgreSQL lacks for doubles.
            scaled: exp.Expr = exp.Anonymous(this="LOG10", expressions=[build_column(value)])
        elif isinstance(scale, SymlogScale):
            width = build_number(scale.linear_width)
            scaled = self._dialect.fill_template(
                _SYMLOG_TEMPLATE, value=build_column(value), width=width
            )
        else:
            return AxisColumns(axis, value, value)
        coordinate = self._steps.add_column(Stage.SCALED_VALUES, f"{axis.scale} {title}", scaled)
        return AxisColumns(axis, value, coordinate)

    def _has_dates(self, column: str) -> bool:
        return self._reading.resolve_column(column).kind == "dates"

    def _build_combination(self, axis: Axis) -> exp.Expr:
        operands = [
            build_column(self._add_numbers(column, self._has_dates(column)))
            for column in axis.columns
        ]
        if axis.ratio:
            return self._dialect.fill_template(":x / NULLIF(:y, 0)", x=operands[0], y=operands[1])
        # Left to right, as in Python: the order of a floating-point sum changes its last digit.
        total = build_number(axis.offset)
        for (_, weight), operand in zip(axis.weights, operands, strict=True):
            total = exp.Add(
                this=total, expression=exp.Mul(this=build_number(weight), expression=operand)
            )
        return total

    def _add_numbers_uncached(self, column: str, has_dates: bool) -> str:
        cell, dialect = self._steps.build_cell(column), self._dialect
        codes = self._missing_codes.numbers
        if has_dates:
            microseconds = dialect.fill_template(dialect.microseconds_template, cell=cell)
            number = dialect.fill_template("CAST(:x AS DOUBLE) / 1000", x=microseconds)
            codes = tuple(
                to_epoch_milliseconds(pd.Series(self._missing_codes.dates, dtype="M8[us]"))
            )
        elif self._reading.resolve_column(column).kind == "booleans":
            number, codes = fill_template(_BOOLEAN_TEMPLATE, cell=cell), ()
        else:
            trimmed = exp.Trim(this=exp.cast(cell, "text"))
            is_token = build_membership(
                trimmed, map(build_value, ("", *self._missing_codes.tokens))
            )
            number = dialect.fill_template(dialect.number_template, cell=cell, is_token=is_token)
        raw = self._steps.add_column(Stage.CELLS, f"raw {column}", number)
        return self._add_valid_values(Stage.COLUMN_VALUES, column, raw, codes)

    def _add_valid_values(
        self, stage: Stage, title: str, raw: str, codes: tuple[float, ...] = ()
    ) -> str:
        """Add the column `raw` with NULL in place of NaN, infinities and `codes`."""
        conditions = [fill_template(_FINITE_TEMPLATE, value=build_column(raw))]
        if finite_codes := [build_number(code) for code in codes if math.isfinite(code)]:
            conditions.append(build_negation(build_membership(build_column(raw), finite_codes)))
        valid = build_case([(join_operands(exp.And, conditions), build_column(raw))])
        return self._steps.add_column(stage, title, valid)

    def _add_category_indices(self, column: str, categories: tuple[Value, ...]) -> str:
        cell_text = exp.cast(self._steps.build_cell(column), "text")
        text = self._steps.add_column(Stage.CELLS, f"raw {column}", cell_text)
        trimmed = self._steps.add_column(
            Stage.CELLS, f"trimmed {column}", build_trimmed_text(cell_text)
        )
        index = build_category_index(
            build_column(text),
            build_column(trimmed),
            categories,
            self._missing_codes,
            self._dialect,
        )
        return self._steps.add_column(Stage.COLUMN_VALUES, column, exp.cast(index, "double"))
