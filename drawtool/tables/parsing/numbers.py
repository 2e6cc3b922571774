"""Parsing of localised numbers: either decimal mark, digit grouping, three negative notations."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from drawtool.tables.parsing.text import contains_any

DECIMAL_MARKS = ("point", "comma")

_UNAMBIGUOUS_DECIMAL_POINT = re.compile(r"\.(?!\d{3}$)|\b0\.")
_GROUP_SEPARATORS = r" '\x{2019}\x{a0}\x{202f}\x{2009}"


def _build_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{thousands}{_GROUP_SEPARATORS}]\d{{3}})+"
    # Indian grouping has pairs of digits before the last three: 12,34,567.
    indian = r"|[1-9]\d?(,\d\d)+,\d{3}" if thousands == "," else ""
    # Only ungrouped digits take an exponent, so that 5,750e-01 shows its decimal mark.
    scientific = rf"(\d+([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?"
    unsigned = rf"({scientific}|({grouped}{indian})([{decimal}]\d*)?)"
    return rf"(?i)^([-+\x{{2212}}]?({unsigned}|inf|infinity)|\({unsigned}\)|{unsigned}-)$"


_PATTERNS = {"point": _build_pattern(".", ","), "comma": _build_pattern(",", ".")}


def match_numbers(text: pa.Array, decimal_mark: str) -> pa.Array:
    """Return a mask of the values in `text` that are numbers under `decimal_mark`."""
    return pc.match_substring_regex(text, _PATTERNS[decimal_mark])


def parse_numbers(text: pa.Array, decimal_mark: str, *, is_percentage: bool = False) -> pa.Array:
    """Parse `text`, with null for each value that is not a number under `decimal_mark`.

    >>> parse_numbers(pa.array(["1.234,5", "(2)", "3-", "1.5"]), "comma").to_pylist()
    [1234.5, -2.0, -3.0, None]
    """
    text = pc.if_else(match_numbers(text, decimal_mark), text, None)
    ignored_pattern = rf"^\+|[{',' if decimal_mark == 'point' else '.'}{_GROUP_SEPARATORS})]"
    text = pc.replace_substring_regex(text, ignored_pattern, "")
    text = pc.replace_substring(text, ",", ".")
    text = pc.replace_substring_regex(text, r"^[(\x{2212}](.*)$|^(.*)-$", r"-\1\2")
    if is_percentage:  # dividing by 100 would round twice
        text = pc.binary_join_element_wise(text, "e-2", "")
    numbers = cast_to_numbers(text)
    assert numbers is not None
    return numbers


def cast_to_numbers(text: pa.Array) -> pa.Array | None:
    """Fast path: cast `text` to int64 or float64. Return None unless every value is a literal."""
    for data_type in (pa.int64(), pa.float64()):
        try:
            text[:64].cast(data_type)  # fail early: a failing cast still scans the whole array
            numbers = text.cast(data_type)
        except pa.ArrowInvalid:
            continue
        # Arrow parses 0x1F as an integer, but in a table it is an identifier.
        if data_type == pa.float64() or not contains_any(text, b"x", b"X"):
            return numbers
    return None


def has_unambiguous_decimal_point(text: pa.Array) -> bool:
    """Return whether a value has a point that cannot be a thousands separator.

    Only the first 50 values are checked, which keeps wide tables fast.
    """
    return any(_UNAMBIGUOUS_DECIMAL_POINT.search(value or "") for value in text[:50].to_pylist())


def find_number_with_mark(text: pa.Array) -> str | None:
    """Return the first number in `text` that contains a point or a comma."""
    if not contains_any(text, b".", b","):
        return None
    candidates = text.filter(pc.match_substring_regex(text, "[.,]"))
    matches = candidates.filter(
        pc.or_(*(match_numbers(candidates, mark) for mark in DECIMAL_MARKS))
    )
    return matches[0].as_py() if len(matches) else None
