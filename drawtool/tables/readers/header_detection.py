"""Detection of the header row below any title rows, and of a row of units below it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from drawtool.tables.source import Source, format_count
from rules.errors import DataError

HEAD_ROWS = 200  # the number of rows searched for the header

_NUMBER = re.compile(r"\s*[-+]?(\d*[.,])?\d+(e[-+]?\d+)?\s*", re.IGNORECASE)
_UNIT_SYMBOL = (
    r"([kMGhdcmµμunp]?(m|g|s|[lL]|mol|Pa|bar|Hz|Wh?|[VAJNKSM]|eV|cal)|°\s?[CFK]?|[%‰$€£¥CF]|"
    r"(?i:deg(rees?)?([ _]?[a-z]+)?|(milli|centi|kilo)?(met(er|re)|gram|lit(er|re)|second)s?|"
    r"(minute|hour|day|week|month|year|yr|hr|min|sec|lb|count|unit|mile)s?|percent|pp[mbt]|psu|"
    r"psi|mmhg|[br]pm|mph|ft|in|oz|ha|usd|eur|gbp|utc|db|[hdt]))(\^?-?[1-3]|[²³])?"
)
_UNIT = re.compile(rf"[(\[](?![\d.,]+[)\]]).*[)\]]|(1/)?{_UNIT_SYMBOL}([/·*. ]{_UNIT_SYMBOL})*")


@dataclass(frozen=True)
class Header:
    names: list[str]
    row_count: int  # the rows above the data, including the header row and any units


def find_header(source: Source, head_rows: Sequence[Sequence[str]]) -> Header:
    """Return the header: by default, the first of `head_rows` that is mostly non-empty."""
    widths = [_measure_width(row) for row in head_rows]
    if not any(widths):
        raise DataError(f"{source.name} is empty. It needs a row of column names, then the data.")
    if not source.options.header_row:
        row_number = _detect_header_row_number(head_rows, widths)
        _reject_numeric_header(source, head_rows[row_number - 1], row_number)
        if title_count := sum(map(bool, widths[: row_number - 1])):
            source.notes.append(
                f"Left out {format_count(title_count, 'row')} above the header in row "
                f"{row_number} (--header-row changes that)."
            )
    elif (row_number := int(source.options.header_row)) > len(head_rows):
        raise DataError(
            f"--header-row is {row_number}, but the header of {source.name} must be within its "
            f"first {format_count(len(head_rows), 'row')}."
        )
    names = list(head_rows[row_number - 1]) if row_number else []
    # A value beyond the last name gets a column only if the header row has an empty cell for it.
    width = max([_measure_width(names), *widths[row_number:]])
    if not width:
        raise DataError(f"{source.name} is empty from row {row_number} on. Lower --header-row.")
    if not row_number:
        return Header([""] * width, 0)
    units_row, *data_rows = head_rows[row_number:] or [[]]
    if source.options.header_row or not _is_units_row(units_row, data_rows):
        return Header(names[:width], row_number)
    source.notes.append(
        f"Left out the units in row {row_number + 1} (--header-row {row_number} keeps that row)."
    )
    return Header(names[:width], row_number + 1)


def _measure_width(row: Sequence[str]) -> int:
    """Return the length of `row` without its trailing blank cells."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1].strip()), 0)


def _detect_header_row_number(rows: Sequence[Sequence[str]], widths: Sequence[int]) -> int:
    cell_counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    sorted_counts = sorted(filter(None, cell_counts))
    # The upper quartile, not the maximum: one overlong row must not move the header.
    typical_count = sorted_counts[len(sorted_counts) * 3 // 4]
    # pandas and R leave the name of the index column empty.
    candidates = [
        index
        for index, count in enumerate(cell_counts)
        if 2 * count > typical_count or 0 < count == widths[index] - 1 == typical_count - 1
    ]
    # Above a narrow table, metadata such as "Exported:,today" is a candidate too, but narrower.
    median_width = sorted(widths[index] for index in candidates)[len(candidates) // 2]
    wide_index = next(index for index in candidates if widths[index] >= median_width)
    has_numbers = [any(map(_NUMBER.fullmatch, row)) for row in rows[wide_index : wide_index + 2]]
    is_header = has_numbers == [False, True] or not (has_numbers[0] or cell_counts[wide_index - 1])
    return 1 + (wide_index if is_header else candidates[0])


def _reject_numeric_header(source: Source, row: Sequence[str], row_number: int) -> None:
    names = [cell.strip() for cell in row if cell.strip()]
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    non_integers = [name for name in numbers if not name.isdecimal()]
    is_range_index = names == [str(index) for index in range(len(names))]  # pandas' default names
    if (numbers == names and not is_range_index) or 3 * len(non_integers) >= len(names):
        hint = " If they are halves of decimal numbers, pass --separator semicolon."
        raise DataError(
            f"Row {row_number} of {source.name} has numbers such as {numbers[0]!r} where column "
            "names should be. Pass --header-row 0 if there are no names, or --header-row "
            f"{row_number} if these are the names.{hint if row_number > 1 else ''}"
        )


def _is_units_row(row: Sequence[str], data_rows: Sequence[Sequence[str]]) -> bool:
    """Return whether `row` has no value, and mostly units, one of them above a numeric column."""
    cells = {index: text for index, cell in enumerate(row) if (text := cell.strip("- \t"))}
    if not cells:  # a dash stands for no unit
        return len(row) > 1 and bool(_measure_width(row))
    unit_indices = [index for index, text in cells.items() if _UNIT.fullmatch(text)]
    has_value = any(text[0].isdigit() and not _UNIT.fullmatch(text) for text in cells.values())
    if has_value or 2 * len(unit_indices) < len(cells):
        return False
    for index in unit_indices:
        column = [text for row in data_rows if index < len(row) and (text := row[index].strip())]
        # A token that recurs in its column is a code, such as "s" for a suppressed value.
        if cells[index] not in column and 2 * sum(map(_is_localized_number, column)) > len(column):
            return True
    return False


def _is_localized_number(text: str) -> bool:
    return is_number(re.sub(r"[.,' ](?=\d{3})", "", text))


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))
