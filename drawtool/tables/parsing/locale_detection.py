"""Detection of a column's decimal mark (`1,234`), date order (`03/04/2026`) and century.

An explicit option comes first, then what the file shows, then what the drawing records. The result
never depends on batch boundaries.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import reduce
from itertools import chain
from weakref import WeakKeyDictionary

import pyarrow as pa
import pyarrow.compute as pc

from drawtool.tables.parsing import dates
from drawtool.tables.parsing.notations import strip_unit
from drawtool.tables.parsing.numbers import DECIMAL_MARKS, match_numbers, parse_numbers
from drawtool.tables.parsing.text import mask_tokens, trim_whitespace
from drawtool.tables.source import Source, is_text_type
from rules.errors import DataError
from rules.model.reading import Reading

# Returns a mask of the values that are valid under a convention (decimal mark or date order).
type Matcher = Callable[[pa.Array, str], pa.Array]

_MAX_YEARS_AHEAD = 10
_MIN_HISTORIC_AGE = 50  # years; a column that reaches this far back has no future dates
_POINT_CURRENCIES = ("$", "US$", "£", "¥", "₹")
_SAMPLE_MARKS_CACHE: WeakKeyDictionary[Source, dict[str, str]] = WeakKeyDictionary()


class LocaleDetector:
    """Detects the conventions of one column of `source`, given the recorded `reading`."""

    def __init__(self, source: Source, column_index: int, reading: Reading) -> None:
        self._source, self._column_index, self._reading = source, column_index, reading
        self._name = source.column_names[column_index]

    def detect_decimal_mark(self, example: str, unit: str | None) -> str:
        """`example` is a number in the column, without its `unit`, with a point or a comma."""
        source = self._source
        if source.options.decimal:
            return source.options.decimal
        if mark := _select_majority_mark(next(self._iter_text(unit))):
            return mark
        recorded_mark = self._reading.resolve_column(self._name).decimal
        column_marks = _detect_sample_marks(source)
        sample_marks = set(column_marks.values())
        is_literal = "," not in example and sample_marks <= {"point"} and source.separator != ";"
        if is_literal and recorded_mark != "comma":
            return "point"
        if mark := self._scan_for_convention(match_numbers, DECIMAL_MARKS, unit):
            return mark
        if recorded_mark:
            sample_marks = self._select_changed_conventions(column_marks, "decimal")
        # In a comma-separated file, "1,5" in another column may be a list.
        if len(sample_marks) == 1 and (sample_marks == {"point"} or source.separator != ","):
            return min(sample_marks)
        if recorded_mark:
            return recorded_mark
        if unit in _POINT_CURRENCIES and "," in example and source.separator != ";":
            return "point"
        with_point, with_comma = (
            parse_numbers(pa.array([example]), mark)[0].as_py() for mark in DECIMAL_MARKS
        )
        raise DataError(
            f"In column {self._name!r} of {source.name}, {example!r} may be {with_point} or "
            f"{with_comma}. Pass --decimal point for the first, or --decimal comma for the second."
        )

    def detect_date_order(self, example: str) -> str:
        """`example` is a date in the column that does not start with a four-digit year."""
        given_order = self._source.options.date_order
        recorded_order = self._reading.resolve_column(self._name).date_order
        orders = dates.list_date_orders(example, "ymd" in (given_order, recorded_order))
        if given_order in orders:
            return str(given_order)
        if order := self._scan_for_convention(dates.match_date_order, orders):
            return order
        if recorded_order in orders:
            changed = self._select_changed_conventions(self._detect_sample_orders(), "date_order")
            return min(changed) if len(changed) == 1 else str(recorded_order)
        if "." in example[:3]:  # locales that separate with points are day-first
            return "dmy"
        parts = "the day, the month or the year" if "ymd" in orders else "the day or the month"
        flags = " or ".join(f"--date-order {order}" for order in orders)
        raise DataError(
            f"In column {self._name!r} of {self._source.name}, dates such as {example!r} may have "
            f"{parts} first. Pass {flags}."
        )

    def detect_first_year(self, order: str) -> int:
        """Return the first of the 100 years that two digits denote."""
        current_year = date.today().year
        first_year = current_year + _MAX_YEARS_AHEAD - 99
        earliest = pc.min(dates.parse_dates(next(self._iter_text()), order, first_year)).as_py()
        is_historic = earliest and earliest.year <= current_year - _MIN_HISTORIC_AGE
        return current_year - 99 if is_historic else first_year

    def _iter_text(self, unit: str | None = None) -> Iterator[pa.Array]:
        """Yield the column's sample, then all its chunks, without `unit` and recorded codes."""
        sample = self._source.sample.column(self._column_index)
        for cells in chain([sample], self._source.iter_column_chunks(self._column_index)):
            text = mask_tokens(trim_whitespace(cells), self._reading.missing)
            yield strip_unit(text, unit) if unit else text

    def _scan_for_convention(
        self, matcher: Matcher, conventions: Sequence[str], unit: str | None = None
    ) -> str | None:
        results = (_find_convention(text, matcher, conventions) for text in self._iter_text(unit))
        return next(filter(None, results), None)

    def _detect_sample_orders(self) -> dict[str, str]:
        return {
            name: order
            for name, text in _iter_text_samples(self._source)
            if (order := _find_convention(text, dates.match_date_order, dates.DATE_ORDERS))
            and not pc.any(dates.match_dashed_dates(text)).as_py()
        }

    def _select_changed_conventions(self, conventions: dict[str, str], field: str) -> set[str]:
        """Return those of `conventions`, by column name, that differ from the recorded `field`."""
        return {
            convention
            for name, convention in conventions.items()
            if (recorded := self._reading.resolve_column(name)).kind != "text"
            and getattr(recorded, field) not in (convention, "ymd")
        }


def _iter_text_samples(source: Source) -> Iterator[tuple[str, pa.Array]]:
    for name, cells in zip(source.column_names, source.sample.columns, strict=True):
        if is_text_type(cells.type):
            yield name, trim_whitespace(cells)


def _detect_sample_marks(source: Source) -> dict[str, str]:
    if source not in _SAMPLE_MARKS_CACHE:
        _SAMPLE_MARKS_CACHE[source] = {
            name: mark
            for name, text in _iter_text_samples(source)
            if (mark := _detect_numeric_column_mark(text))
        }
    return _SAMPLE_MARKS_CACHE[source]


def _detect_numeric_column_mark(text: pa.Array) -> str | None:
    """Return the decimal mark of `text`, or None unless over half of its values are numbers."""
    mark = _select_majority_mark(text)
    if mark and 2 * pc.sum(match_numbers(text, mark)).as_py() > len(text) - text.null_count:
        return mark
    return None


def _select_majority_mark(text: pa.Array) -> str | None:
    """Return the decimal mark under which more of `text` is numeric, or None on a tie."""
    point_count, comma_count = (
        pc.sum(match_numbers(text, mark), min_count=0).as_py() for mark in DECIMAL_MARKS
    )
    return None if point_count == comma_count else DECIMAL_MARKS[point_count < comma_count]


def _find_convention(text: pa.Array, matcher: Matcher, conventions: Sequence[str]) -> str | None:
    """Return the convention of the first value that is valid under only one of `conventions`."""
    masks = [matcher(text, convention).cast(pa.int8()) for convention in conventions]
    row_index = pc.index(reduce(pc.add, masks), 1).as_py()
    if row_index < 0:
        return None
    return conventions[[mask[row_index].as_py() for mask in masks].index(1)]
