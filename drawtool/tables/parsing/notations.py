"""Numbers that are written as an amount of money, a percentage or a time."""

import re
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from drawtool.tables.parsing.text import contains_any

type Notation = Literal["plain", "percentage", "time"]

_CURRENCY = r"[A-Z]{0,2}\$|\p{Sc}"
_SPACE = r"[ \x{a0}\x{202f}]*"
_DIGITS = r"[-+(\x{2212}]?[\d.,][\d.,' \x{2019}\x{a0}\x{202f}\x{2009}]*?[-)]?"
_TIME = (
    r"^(?P<sign>-?)(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"
    r"(?:[ \x{202f}]?(?P<period>[AaPp])[Mm])?$"
)


def match_notations(text: pa.Array) -> pa.Array:
    """Return a mask of the values in `text` that are amounts, percentages or times."""
    prefixed = rf"[-+(\x{{2212}}]?({_CURRENCY}){_SPACE}{_DIGITS}"
    suffixed = rf"{_DIGITS}{_SPACE}(%|{_CURRENCY})\)?"
    return pc.match_substring_regex(text, f"^({prefixed}|{suffixed})$|{_TIME}")


def detect_notation(value: str) -> Notation:
    """Return the notation of a column from its first `value`. An amount of money is plain."""
    if re.search(r"%\)?$", value):
        return "percentage"
    return "time" if re.match(r"-?\d+:\d\d", value) else "plain"


def find_currency(text: pa.Array) -> str | None:
    """Return the symbol of the first amount in `text`."""
    if pc.all(pc.string_is_ascii(text)).as_py() and not contains_any(text, b"$"):
        return None  # much faster than the pattern
    amounts = text.filter(match_notations(text))
    symbols = pc.extract_regex(amounts, f"(?P<symbol>{_CURRENCY})").drop_null()
    return symbols[0]["symbol"].as_py() if len(symbols) else None


def strip_unit(text: pa.Array, unit: str) -> pa.Array:
    """Remove `unit` from `text`. A percentage must have it, and is otherwise null.

    >>> strip_unit(pa.array(["-$5", "($ 5)", "5", "5$5"]), "$").to_pylist()
    ['-5', '(5)', '5', '5$5']
    """
    has_unit = pc.and_(match_notations(text), pc.match_substring(text, unit))
    stripped = pc.replace_substring_regex(text, f"{_SPACE}{re.escape(unit)}{_SPACE}", "")
    return pc.if_else(has_unit, stripped, None if unit == "%" else text)


def parse_times(text: pa.Array) -> pa.Array:
    """Parse `text` as seconds, like a duration, with null for each value that is not a time.

    >>> parse_times(pa.array(["08:30", "12:00:01 AM", "25:00", "13:00 PM"])).to_pylist()
    [30600.0, 1.0, 90000.0, None]
    """
    parts = pc.extract_regex(text, _TIME)

    def read_part(name: str) -> pa.Array:
        return pc.utf8_lpad(pc.struct_field(parts, name), 1, "0").cast(pa.float64())

    hours, period = read_part("hours"), pc.ascii_lower(pc.struct_field(parts, "period"))
    clock_hours = pc.add(
        pc.if_else(pc.equal(hours, 12), 0, pc.if_else(pc.less(hours, 12), hours, None)),
        pc.if_else(pc.equal(period, "p"), 12, 0),
    )
    hours = pc.if_else(pc.equal(period, ""), hours, clock_hours)
    minutes = pc.add(pc.multiply(hours, 60), read_part("minutes"))
    seconds = pc.add(pc.multiply(minutes, 60), read_part("seconds"))
    return pc.if_else(pc.equal(pc.struct_field(parts, "sign"), "-"), pc.negate(seconds), seconds)
