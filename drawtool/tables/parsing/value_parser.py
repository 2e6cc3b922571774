"""Parsing of a column's strings as a given kind, with conventions that are detected once."""

import pyarrow as pa
import pyarrow.compute as pc

from drawtool.tables.parsing import dates, notations, numbers
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.parsing.locale_detection import LocaleDetector
from drawtool.tables.parsing.text import MISSING_VALUE_TOKENS, mask_tokens, trim_whitespace
from drawtool.tables.source import SAMPLE_ROWS, Source
from rules.data.missing_codes import MissingCodes
from rules.model.reading import ValueKind


class ValueParser:
    """Caches the column's conventions across batches. If `is_verbatim`, `$5` is not a number."""

    def __init__(
        self, source: Source, column_index: int, hints: ParsingHints, is_verbatim: bool
    ) -> None:
        self._name, self._options = source.column_names[column_index], source.options
        self._detector = LocaleDetector(source, column_index, hints.reading)
        self._is_verbatim = is_verbatim
        self.missing_tokens = (*hints.reading.missing, *source.options.missing)
        has_decimal_comma = (source.options.decimal or hints.reading.decimal) == "comma"
        self._missing_codes = MissingCodes.from_tokens(self.missing_tokens, has_decimal_comma)
        self.decimal_mark: str | None = None
        self.date_order: str | None = None
        self.first_year = (
            int(source.options.first_year or 0)
            or hints.reading.resolve_column(self._name).first_year
            or hints.first_year
        )
        self._notation: notations.Notation | None = None
        self._currency: str | None = None
        self._has_two_digit_years = False

    @property
    def note(self) -> str | None:
        if self._has_two_digit_years and self.first_year:
            return (
                f"Two-digit years in {self._name!r} are {self.first_year} to "
                f"{self.first_year + 99} (--first-year changes that)."
            )
        if self._notation == "percentage":
            return f"Percentages in {self._name!r} are fractions: 12% is 0.12."
        if self._notation == "time":
            return f"Times in {self._name!r} are seconds: 01:30 is 5400."
        return None

    def mask_missing_values(self, cells: pa.Array) -> pa.Array:
        """Return `cells` trimmed, with null for every token for a missing number or date."""
        return mask_tokens(trim_whitespace(cells), MISSING_VALUE_TOKENS.union(self.missing_tokens))

    def mask_missing_codes(self, values: pa.Array | None) -> pa.Array | None:
        """Apply `--missing` by value, so that -999 also matches -999.0 and typed numbers."""
        if not (self.missing_tokens and values):
            return values
        if values.type == dates.TIMESTAMP_TYPE and not self._is_verbatim:
            is_code = pc.is_in(values, pa.array(self._missing_codes.dates, values.type))
        elif values.type in (pa.int64(), pa.float32(), pa.float64()):
            tokens = pa.array(self.missing_tokens)
            codes = numbers.parse_numbers(tokens, self.decimal_mark or "point").drop_null()
            all_codes = [*map(float, codes.to_pylist()), *self._missing_codes.numbers]
            float_type = pa.float32() if values.type == pa.float32() else pa.float64()
            is_code = pc.is_in(values.cast(float_type, safe=False), pa.array(all_codes, float_type))
        else:
            return values
        return pc.if_else(is_code, None, values)

    def parse_cells(self, cells: pa.Array, kind: ValueKind) -> tuple[pa.Array, pa.Array]:
        """Return the parsed values, and the cells that are neither missing nor of `kind`."""
        cells = cells.cast(pa.string())
        cast_values = self._cast_to_numbers if kind == "numbers" else dates.cast_to_timestamps
        invalid_cells = pa.array([], pa.string())
        can_cast_directly = kind != "booleans" and not self.missing_tokens
        if can_cast_directly and (values := cast_values(cells)) is not None:
            return values, invalid_cells
        text = self.mask_missing_values(cells)
        if kind == "booleans":
            values = parse_booleans(text)
        elif (values := cast_values(text)) is None:
            values = self._parse_numbers(text) if kind == "numbers" else self._parse_dates(text)
        if values.null_count > text.null_count:
            invalid_cells = text.filter(pc.and_(values.is_null(), text.is_valid()))
        return self.mask_missing_codes(values), invalid_cells

    def _cast_to_numbers(self, text: pa.Array) -> pa.Array | None:
        if self._notation not in (None, "plain"):
            return None
        values = numbers.cast_to_numbers(text)
        if values is not None and values.null_count < len(values):
            self._notation = "plain"
        if values is None or values.type == pa.int64():
            return values
        is_mark_known = self.decimal_mark or self._options.decimal
        if not is_mark_known and numbers.has_unambiguous_decimal_point(text):
            self.decimal_mark = "point"
        return values if self._resolve_decimal_mark(text) == "point" else None

    def _parse_numbers(self, text: pa.Array) -> pa.Array:
        if self._is_verbatim:
            return numbers.parse_numbers(text, self._resolve_decimal_mark(text))
        if self._notation is None:
            self._notation = notations.detect_notation(pc.first(text).as_py() or "")
        if self._notation == "time":
            return notations.parse_times(text)
        if self._notation == "percentage":
            text = notations.strip_unit(text, "%")
            mark = self._resolve_decimal_mark(text, "%")
            return numbers.parse_numbers(text, mark, is_percentage=True)
        self._currency = self._currency or notations.find_currency(text)
        if self._currency:
            text = notations.strip_unit(text, self._currency)
        return numbers.parse_numbers(text, self._resolve_decimal_mark(text, self._currency))

    def _resolve_decimal_mark(self, text: pa.Array, unit: str | None = None) -> str:
        for candidates in (text[:SAMPLE_ROWS], text):
            if not self.decimal_mark and (example := numbers.find_number_with_mark(candidates)):
                self.decimal_mark = self._detector.detect_decimal_mark(example, unit)
        return self.decimal_mark or "point"

    def _parse_dates(self, text: pa.Array) -> pa.Array:
        distinct = pc.unique(text)
        if self._is_verbatim:
            distinct = distinct.filter(pc.invert(dates.match_dashed_dates(distinct)))
        if not self.date_order and len(
            ambiguous := distinct.filter(dates.match_ambiguous_dates(distinct))
        ):
            self.date_order = self._detector.detect_date_order(ambiguous[0].as_py())
        order = self.date_order or "dmy"
        if pc.any(dates.match_two_digit_years(distinct)).as_py():
            self._has_two_digit_years = True
            self.first_year = self.first_year or self._detector.detect_first_year(order)
        values = dates.parse_dates(distinct, order, self.first_year or 0)
        return values.take(pc.index_in(text, distinct))


def parse_booleans(text: pa.Array) -> pa.Array:
    return pc.equal(pc.index_in(pc.ascii_lower(text), pa.array(["false", "true"])), 1)
