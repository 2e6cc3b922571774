"""Type inference and parsing for one column, with the same result for any batch size."""

import string
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from drawtool.tables.options import ReadOptions
from drawtool.tables.parsing import dates, notations, numbers
from drawtool.tables.parsing.cells import format_column
from drawtool.tables.parsing.dictionaries import (
    has_low_cardinality,
    has_small_dictionaries,
    map_dictionaries,
)
from drawtool.tables.parsing.hints import NO_HINTS, ParsingHints
from drawtool.tables.parsing.text import (
    MISSING_TEXT_TOKENS,
    MISSING_VALUE_TOKENS,
    contains_any,
    mask_tokens,
    normalize_unicode,
    trim_whitespace,
)
from drawtool.tables.parsing.time_zone_detection import detect_time_zone, get_type_time_zone
from drawtool.tables.parsing.value_parser import ValueParser, parse_booleans
from drawtool.tables.source import SAMPLE_ROWS, Source, is_text_type
from rules.data.columns import find_column
from rules.data.frames import convert_durations
from rules.errors import DataError, format_values
from rules.model.reading import ColumnReading, Reading, ValueKind

# Above this fraction of unparsable cells, a column is text that contains some numbers or dates.
_MAX_INVALID_FRACTION = 0.05
_MAX_ORDINAL_LEVELS = 30
_HEAD_ROWS = 50


class ColumnReader:
    """Parses one column of `source`. The options of `source` take precedence over `hints`.

    With `keeps_dictionaries`, text that is dictionary-encoded may be returned in that form.
    """

    def __init__(
        self,
        source: Source,
        column_index: int,
        hints: ParsingHints = NO_HINTS,
        *,
        keeps_dictionaries: bool = False,
    ) -> None:
        self._keeps_dictionaries = keeps_dictionaries
        self._source, self._column_index = source, column_index
        self.name = source.column_names[column_index]
        self.is_text = is_text_type(source.schema.field(column_index).type)
        self._is_time = pa.types.is_time(source.schema.field(column_index).type)
        self.is_zero_padded = False  # true for months such as 01, once they are inferred as numbers
        self._note: str | None = None
        self._time_zone: str | None = None
        self._recorded = hints.reading.resolve_column(self.name)
        if self._recorded.mixed and _has_new_value_options(source.options, hints.reading):
            self._recorded = self._recorded.replace(kind=None, mixed=False)
        self._is_mixed = self._recorded.mixed and not self._is_named_in(source.options.text_columns)
        self.forced_kind: ValueKind | None = "text" if self._recorded.kind == "text" else None
        if self._is_named_in(source.options.number_columns):
            self.forced_kind = "numbers"
        if self._is_named_in(source.options.text_columns):
            self.forced_kind = "text"
        self._kind_to_record = self.forced_kind or self._recorded.kind
        self._is_verbatim = (
            not self._kind_to_record and self.name.casefold() in hints.verbatim_columns
        )
        self._parser = ValueParser(source, column_index, hints, self._is_verbatim)

    @property
    def note(self) -> str | None:
        """What was assumed about the values so far, for the summary."""
        return self._note or (None if self._kind_to_record == "text" else self._parser.note)

    def record_reading(self) -> ColumnReading:
        """Return the choices of `infer_values`. Only an explicit option replaces a recorded one."""
        kind, options = self._kind_to_record, self._source.options
        if kind == "text":
            return ColumnReading(self.name, kind, mixed=self._is_mixed)
        parser, recorded = self._parser, self._recorded
        # Typed as `Any`: the parser's conventions are strings, which `ColumnReading` validates.
        decimal: Any = (not options.decimal and recorded.decimal) or parser.decimal_mark
        order: Any = (not options.date_order and recorded.date_order) or parser.date_order
        first_year = parser.first_year if kind == "dates" else None
        return ColumnReading(
            self.name, kind, decimal or None, order or None, first_year, time_zone=self._time_zone
        )

    def _is_named_in(self, names: Iterable[str]) -> bool:
        return self.name in [find_column(name, self._source.column_names) for name in names]

    @property
    def null_tokens(self) -> list[str]:
        """The cells that denote a missing number."""
        tokens = MISSING_VALUE_TOKENS.union(self._parser.missing_tokens)
        return [token for token in tokens if token == token.strip()]

    def expects_float_literals(self) -> bool:
        """Return whether `infer_values` gives floats if all later cells are literals or missing."""
        if self._source.is_typed or not self.is_text or self._source.options.decimal == "comma":
            return False
        if self._kind_to_record not in (None, "numbers"):
            return False
        head = self._parser.mask_missing_values(self._get_head())
        return bool(
            numbers.has_unambiguous_decimal_point(head)
            and numbers.cast_to_numbers(head)
            and pc.any(pc.match_substring_regex(head, r"\d\.")).as_py()  # not an identifier column
        )

    def expects_repeated_text(self) -> bool:
        """Return whether the sample is plain text that dictionary encoding would shrink."""
        if self._source.schema.field(self._column_index).type not in (
            pa.string(),
            pa.large_string(),
        ):
            return False
        is_text = self._source.is_typed or self.infer_kind(self._get_head()) == "text"
        return is_text and has_low_cardinality(self._source.sample.column(self._column_index))

    def _get_head(self) -> pa.Array:
        return self._source.sample.column(self._column_index)[:_HEAD_ROWS]

    def infer_values(self, cells: pa.Array) -> pa.Array | None:
        """Parse the whole column as its inferred kind. Return None for lists, structs or bytes."""
        values = self._infer_values(cells)
        if values is not None and values.type == dates.TIMESTAMP_TYPE:
            self._kind_to_record = "dates"
            time_zone = (
                detect_time_zone(_sample_evenly(cells), _sample_evenly(values))
                if self.is_text
                else get_type_time_zone(cells.type)
            )
            self._time_zone = time_zone or self._recorded.time_zone
        return values

    def _infer_values(self, cells: pa.Array) -> pa.Array | None:
        recorded_kind = self._recorded.kind
        if self.is_text and cells.type == pa.float64():  # see `expects_float_literals`
            self._parser.decimal_mark = "point"
            return self._parser.mask_missing_codes(cells)
        if self._is_time and not self.forced_kind:
            self._kind_to_record = "text" if self._is_verbatim else "numbers"
            return self.read_values(cells, self._kind_to_record)
        if self.forced_kind or not self.is_text or (self._source.is_typed and not recorded_kind):
            return self.read_values(cells, self.forced_kind or "text")
        sample = self._sample_values(cells)
        kind = recorded_kind or self._infer_sample_kind(sample, cells)
        if kind == "text":
            return self._infer_notation(sample, cells)
        values, invalid_cells = self._parser.parse_cells(cells, kind)
        if not len(invalid_cells):
            if kind != "numbers" or recorded_kind or not _is_identifier_column(cells, values):
                return values
            self.is_zero_padded = not self._is_verbatim and _is_month_column(cells, values)
            self._kind_to_record = "numbers" if self.is_zero_padded else "text"
            return values if self.is_zero_padded else self.read_values(cells, "text")
        if kind != "booleans" and _are_data_errors(invalid_cells, values):
            hint = f", or --text {self.name!r} to read it as text"
            raise self._build_parse_error(invalid_cells, kind, hint)
        return self._fall_back_to_text(cells, kind, invalid_cells)

    def _infer_notation(self, sample: pa.Array, cells: pa.Array) -> pa.Array | None:
        """Parse values such as `$5`, `08:30` or `16-07-18`. Codes look alike, so never raise."""
        kind = _infer_notation_kind(sample)
        if kind == "text":
            return self.read_values(cells, kind)
        if not self._is_verbatim:
            try:
                values, invalid_cells = self._parser.parse_cells(cells, kind)
            except DataError as error:
                return self._read_mixed_text(cells, f"{self.name!r} is text. {error}")
            if len(invalid_cells):
                return self._fall_back_to_text(cells, kind, invalid_cells)
            self._kind_to_record = kind
            return values
        self._kind_to_record = "text"
        return self.read_values(cells, "text")

    def _fall_back_to_text(
        self, cells: pa.Array, kind: ValueKind, invalid_cells: pa.Array
    ) -> pa.Array | None:
        example = invalid_cells[0].as_py()[:60]
        note = f"{self.name!r} is text, as it has {example!r} among its {kind}."
        return self._read_mixed_text(cells, note)

    def _read_mixed_text(self, cells: pa.Array, note: str) -> pa.Array | None:
        self._note = note
        self._kind_to_record, self._is_mixed = self._recorded.kind or "text", True
        return self.read_values(cells, "text")

    def _sample_values(self, cells: pa.Array) -> pa.Array:
        """Return an evenly spaced sample of the `cells` that are not missing."""
        sample = self._parser.mask_missing_values(_sample_evenly(cells)).drop_null()
        if len(sample):
            return sample
        return _sample_evenly(self._parser.mask_missing_values(cells).drop_null())

    def infer_kind(self, cells: pa.Array) -> ValueKind:
        """Return the majority kind in an evenly spaced sample of `cells`."""
        return self._infer_sample_kind(self._sample_values(cells), cells)

    def _infer_sample_kind(self, sample: pa.Array, cells: pa.Array) -> ValueKind:
        if not len(sample):  # a column of "None" is text, and an empty column is numeric
            text = self._read_text(_sample_evenly(cells).cast(pa.string()), ())
            return "text" if text.drop_null() else "numbers"
        matchers: dict[ValueKind, Callable[[], pa.Array]] = {
            "numbers": lambda: pc.or_(
                *(numbers.match_numbers(sample, mark) for mark in numbers.DECIMAL_MARKS)
            ),
            "dates": lambda: dates.match_dates(sample),
            "booleans": lambda: parse_booleans(sample).is_valid(),
        }
        if numbers.cast_to_numbers(sample):
            return "numbers"
        if not _has_digits(sample):  # compiling a pattern costs more than reading a small column
            del matchers["dates"]
        for kind, matcher in matchers.items():
            if _is_majority(matcher()):
                return kind
        return "text"

    def read_values(
        self,
        cells: pa.Array,
        kind: ValueKind,
        *,
        strict: bool = True,
        known_values: Collection[str] = (),
    ) -> pa.Array | None:
        """Parse string `cells` as `kind`. Cells of any other type are only normalised.

        An unparsable cell raises `DataError` if `strict`, and otherwise becomes null. Text in
        `known_values` is exempt from the default missing-value tokens.
        """
        if self._is_time:  # as text, so that every format gives the same values
            cells = _convert_chunks(format_column, cells, pa.string())
        elif not self.is_text:
            values = self._parser.mask_missing_codes(_normalize_type(cells))
            return values.cast(pa.string()) if values and self.forced_kind == "text" else values
        if kind == "text":
            return self._read_text(cells, known_values)
        values, invalid_cells = self._parser.parse_cells(cells, kind)
        if strict and len(invalid_cells):
            raise self._build_parse_error(invalid_cells, kind)
        return values

    def compute_missing_mask(self, cells: pa.Array, labels: Sequence[object]) -> pa.Array:
        """Return a mask of the missing `cells` in a target column whose classes are `labels`."""
        if not self.is_text:
            values = self._parser.mask_missing_codes(_normalize_type(cells))
            return pc.is_null(values or cells, nan_is_null=True)
        if isinstance(labels[0], str):
            return self._read_text(cells, known_values=set(map(str, labels))).is_null()
        return self._parser.mask_missing_values(cells).is_null()

    def _read_text(self, cells: pa.Array, known_values: Collection[str]) -> pa.Array:
        """Return `cells` as strings, null if missing. Text of a typed source is not normalised."""
        if self._keeps_dictionaries and has_small_dictionaries(cells):
            return map_dictionaries(lambda entries: self._read_text(entries, known_values), cells)
        tokens = set(self._parser.missing_tokens)
        if self._source.is_typed:
            return mask_tokens(cells.cast(pa.string()), tokens | {""})
        defaults = MISSING_TEXT_TOKENS - ({"NA"} if self._has_two_letter_codes() else set())
        tokens |= defaults.difference(known_values)
        return normalize_unicode(mask_tokens(trim_whitespace(cells), tokens))

    def _has_two_letter_codes(self) -> bool:
        """Return whether NA is a code: Namibia among US and DE, North America among EU and APAC."""
        sample = trim_whitespace(self._source.sample.column(self._column_index))
        sample = mask_tokens(sample, MISSING_TEXT_TOKENS)
        return bool(
            pc.any(pc.match_substring_regex(sample, "^[A-Z]{2}$")).as_py()
            and pc.all(pc.match_substring_regex(sample, "^[A-Z]{2,5}$")).as_py()
        )

    def _build_parse_error(
        self, invalid_cells: pa.Array, kind: ValueKind, hint: str = ""
    ) -> DataError:
        examples = [text[:60] for text in pc.unique(invalid_cells)[:4].to_pylist()]
        convention = ""
        if self._parser.decimal_mark:
            convention = f" with a decimal {self._parser.decimal_mark}"
        elif self._parser.date_order:
            convention = f" in the order {self._parser.date_order}"
        first_cell = trim_whitespace(self._source.sample.column(self._column_index)[:1])[0]
        if first_cell == invalid_cells[0]:
            hint += ". It is the first value, so check --header-row too"
        return DataError(
            f"Column {self.name!r} of {self._source.name} is read as {kind}{convention}, but has "
            f"{format_values(examples, 3)}. Correct the file, or pass --missing {examples[0]!r} to "
            f"treat that value as missing{hint}."
        )


def _has_new_value_options(options: ReadOptions, reading: Reading) -> bool:
    """Return whether `options` may parse a value that could not be parsed under `reading`."""
    return (
        not set(options.missing) <= set(reading.missing)
        or options.decimal not in (None, reading.decimal)
        or options.date_order not in (None, reading.date_order)
    )


def _sample_evenly(cells: pa.Array) -> pa.Array:
    """Return about 20 evenly spaced slices of `cells`, or all of at most `SAMPLE_ROWS` cells."""
    if len(cells) <= SAMPLE_ROWS:
        return cells
    slices = [cells[start : start + 50] for start in range(0, len(cells), len(cells) // 20)]
    return pa.chunked_array(slices).combine_chunks()


def _infer_notation_kind(sample: pa.Array) -> ValueKind:
    if not _has_digits(sample):
        return "text"
    if _is_majority(notations.match_notations(sample)):
        return "numbers"
    return "dates" if _is_majority(dates.match_dashed_dates(sample)) else "text"


def _has_digits(text: pa.Array) -> bool:
    return contains_any(text, *(digit.encode() for digit in string.digits))


def _is_majority(mask: pa.Array) -> bool:
    return bool(2 * pc.sum(mask, min_count=0).as_py() > len(mask))


def _are_data_errors(invalid_cells: pa.Array, values: pa.Array) -> bool:
    """Return whether `invalid_cells` are errors, rather than ordinal levels as in 0, 1, 2, 3+."""
    if len(invalid_cells) == 1:
        return True
    valid_count = len(values) - values.null_count
    if pc.count_distinct(values).as_py() <= min(_MAX_ORDINAL_LEVELS, valid_count // 5):
        return False
    token_count = pc.count_distinct(invalid_cells).as_py()
    return bool(token_count == 1 or len(invalid_cells) <= _MAX_INVALID_FRACTION * valid_count)


def _is_identifier_column(cells: pa.Array, values: pa.Array) -> bool:
    """Return whether `cells` are integers with leading zeros, or integers that overflow int64."""
    cells = cells.cast(pa.string())
    if values.type == pa.int64():
        candidates = cells.filter(pc.less(cells, "1"))  # a cheap filter before the slower regex
        return bool(pc.any(pc.match_substring_regex(candidates, r"^\s*0\d")).as_py())
    max_magnitude = max(abs(bound or 0) for bound in pc.min_max(values).as_py().values())
    return (
        max_magnitude >= 2**63
        and not pc.any(pc.match_substring_regex(cells, r"\d[.,eE]|nf")).as_py()
    )


def _is_month_column(cells: pa.Array, values: pa.Array) -> bool:
    """Return whether the zero-padded `cells` may be months, days or hours."""
    bounds = pc.min_max(values).as_py()
    has_long_padding = pc.match_substring_regex(cells.cast(pa.string()), r"^\s*0\d\d")
    return bounds["min"] >= 0 and bounds["max"] <= 31 and not pc.any(has_long_padding).as_py()


def _normalize_type(cells: pa.Array) -> pa.Array | None:
    """Cast `cells` to int64, a float, boolean, UTC timestamp or string; None if unsupported."""
    data_type, types = cells.type, pa.types
    if types.is_dictionary(data_type):
        decoded = _convert_chunks(pa.DictionaryArray.dictionary_decode, cells, data_type.value_type)
        return _normalize_type(decoded)
    if types.is_integer(data_type):
        overflows = data_type == pa.uint64() and (pc.max(cells).as_py() or 0) >= 2**63
        return cells.cast(pa.string() if overflows else pa.int64())
    if types.is_decimal(data_type):  # via strings, because the direct cast rounds incorrectly
        return numbers.cast_to_numbers(cells.cast(pa.string()))
    if data_type == pa.float32():  # an axis reads it as its shortest decimal, a row hash does not
        return cells
    if types.is_floating(data_type) or types.is_null(data_type):
        return cells.cast(pa.float64())
    if types.is_timestamp(data_type) or types.is_date(data_type):
        return cells.cast(dates.TIMESTAMP_TYPE, safe=False)
    if types.is_duration(data_type):
        return convert_durations(cells)
    if types.is_time(data_type) or isinstance(data_type, pa.BaseExtensionType):
        return _convert_chunks(format_column, cells, pa.string())
    return cells if types.is_boolean(data_type) else None


def _convert_chunks(
    convert: Callable[[pa.Array], pa.Array], cells: pa.Array, result_type: pa.DataType
) -> pa.Array:
    if isinstance(cells, pa.ChunkedArray):
        return pa.chunked_array(map(convert, cells.chunks), result_type)
    return convert(cells)
