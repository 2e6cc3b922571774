"""A table as it would be opened: its drawing, its columns' types and offers to read it otherwise.

A preview has no rows, because the holdout split depends on a target that is not yet final.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import UNSET

from drawtool.editor.drawing_files import DrawingFiles
from drawtool.editor.table_choice import TableChoice
from drawtool.tables import Table
from drawtool.tables.option_hints import find_option_hints
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.samples import read_tables
from rules.data.columns import find_column
from rules.drawing import Drawing
from rules.errors import DataError, format_values
from rules.model.reading import EMPTY_READING, Reading

_MISSING_CODES = (-99, -999, -9999, -99999, -999.9, -999.25, -99.9, 999, 9999, 99999, 999999)
_FLOAT32_TOLERANCE = 2**-24
_KIND_TITLES = {"f": "numbers", "i": "whole numbers", "b": "true or false", "M": "dates"}


class ColumnPreview(NamedTuple):
    name: str
    kind_title: str
    missing_count: int


class Offer(NamedTuple):
    """Proposes `value` for the `ReadOptions` field `option`, because of `reason`."""

    question: str
    option: str
    value: str
    reason: str = ""


@dataclass(frozen=True)
class TablePreview:
    """Has a `table` or an `error`. `saved` is the drawing to continue, at `saved_path` if any."""

    files: DrawingFiles
    target: str | None
    saved: Drawing | None
    saved_path: Path | None
    reading: Reading
    table: Table | None = None
    error: str | None = None
    columns: tuple[ColumnPreview, ...] = ()
    offers: tuple[Offer, ...] = ()
    cache_key: object = field(default=None, repr=False)


def load_preview(choice: TableChoice, previous: TablePreview | None = None) -> TablePreview:
    """Read the table of `choice`, or take it from `previous` if that was read in the same way."""
    options = choice.read_options
    files = DrawingFiles.from_input(choice.input_paths, options.sheet, choice.preferred_path)
    first = choice.uploaded_drawing or next(iter(files.drawings.values()), None)
    default_target = first.target if first else choice.default_target
    target = default_target if choice.target is UNSET else choice.target
    saved_path, saved = _find_saved_drawing(choice, files, target)
    if template := saved or create_reading_template(first):
        template = template.replace(reading=choice.discard_replaced(template.reading))
    key = (choice.input_paths, options, ParsingHints.from_drawing(template))
    try:
        if previous and previous.table and previous.cache_key == key:
            table, columns, offers = previous.table, previous.columns, previous.offers
        else:
            table = read_tables(choice.input_paths, options, template)
            columns, offers = _describe_columns(table.frame), _offer_missing_codes(table.frame)
    except DataError as error:
        reading, message = template.reading if template else EMPTY_READING, str(error)
        return TablePreview(
            files, target, saved, saved_path, reading, error=message, offers=_offer_fixes(message)
        )
    if target and saved is None:
        requested, target = target, None
        with suppress(DataError):  # this sheet, or this header, may not have the column
            target = find_column(requested, table.frame.columns)
        saved_path, saved = _find_saved_drawing(choice, files, target)
    return TablePreview(
        files, target, saved, saved_path, table.reading, table, None, columns, offers, key
    )


def _find_saved_drawing(
    choice: TableChoice, files: DrawingFiles, target: str | None
) -> tuple[Path | None, Drawing | None]:
    if choice.is_new_drawing:
        return None, None
    if uploaded := choice.uploaded_drawing:
        paths = (path for path, drawing in files.drawings.items() if drawing == uploaded)
        return next(paths, None), uploaded
    path = files.find_path(target)
    return path, files.drawings[path] if path else None


def create_reading_template(other: Drawing | None) -> Drawing | None:
    """Return a drawing with only the reading options of `other`, for a new one of its table."""
    return Drawing(reading=other.reading) if other and other.reading != EMPTY_READING else None


def _describe_columns(frame: pd.DataFrame) -> tuple[ColumnPreview, ...]:
    return tuple(
        ColumnPreview(str(name), _KIND_TITLES.get(column.dtype.kind, "text"), column.isna().sum())
        for name, column in frame.items()
    )


def _offer_fixes(error: str) -> tuple[Offer, ...]:
    return tuple(
        Offer(
            _ask_if_missing(hint.value) if hint.name == "missing" else str(hint),
            hint.name,
            hint.value,
        )
        for hint in find_option_hints(error)
        if hint.value is not None
    )


def _offer_missing_codes(frame: pd.DataFrame) -> tuple[Offer, ...]:
    numbers = frame.select_dtypes("number")
    offers = []
    for code in sorted({*_find_outlying_codes(column) for _, column in numbers.items()}):
        # A code applies to the whole table, so every column that has it is named.
        counts = {name: _match_code(column, code).sum() for name, column in numbers.items()}
        names = format_values((name for name, count in counts.items() if count), 4)
        reason = f"{sum(counts.values()):,} in {names}"
        offers.append(Offer(_ask_if_missing(f"{code:g}"), "missing", f"{code:g}", reason))
    return tuple(offers)


def _find_outlying_codes(column: pd.Series[Any]) -> list[float]:
    """Return the usual codes that are an extreme of `column`, apart from its other values."""
    extremes = [float(value) for value in (column.min(), column.max()) if pd.notna(value)]
    codes: list[float] = []
    for code in _MISSING_CODES:
        if any(math.isclose(value, code, rel_tol=_FLOAT32_TOLERANCE) for value in extremes):
            others = column[~_match_code(column, code)].dropna()
            low, high = (float(others.min()), float(others.max())) if len(others) else (0.0, 0.0)
            if code < 0 <= low or max(low - code, code - high) > high - low:
                codes.append(code)
    return codes


def _match_code(column: pd.Series[Any], code: float) -> pd.Series[bool]:
    return column.eq(np.float32(code) if column.dtype == np.float32 else code).fillna(False)


def _ask_if_missing(value: str) -> str:
    return f"Treat {value} as missing?"
