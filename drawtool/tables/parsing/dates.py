"""Parsing of dates in common formats. A timestamp with a time zone is converted to UTC."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import product

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

DATE_ORDERS = ("dmy", "mdy")
TIMESTAMP_TYPE = pa.timestamp("us")

_AMBIGUOUS_DATE = r"\d{1,2}/\d{1,2}/(\d{4}|\d\d)|\d{1,2}[-.]\d{1,2}[-.]\d{4}|\d\d\.\d\d\.\d\d"
# Any of its parts may be the year, and codes such as 20-45-77 have the same form.
_DASHED_DATE = r"\d\d-\d\d-\d\d"
_UNAMBIGUOUS_DATE = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"
    r"|\d{1,2}[- ][A-Za-z]{3,9}[- ](\d{4}|\d\d)|[A-Za-z]{3,9} \d{1,2},? \d{4}"
)
_OPTIONAL_TIME = r"((T|,? )\d{1,2}:\d\d.{0,24})?"

_DATE_FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
]
_DATE_FORMATS_BY_ORDER = {
    "dmy": ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d.%m.%Y", "%d.%m.%y", "%d-%m-%y"],
    "mdy": ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m.%d.%Y", "%m.%d.%y", "%m-%d-%y"],
    "ymd": ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d"],
}
_TIME_FORMATS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p"]
_TIME_SUFFIX_FORMATS = [
    "",
    *map("".join, product((" ", "T", ", "), _TIME_FORMATS, ("", "%z", " %z", " UTC"))),
]


def match_dates(text: pa.Array) -> pa.Array:
    return pc.match_substring_regex(
        text, f"^({_AMBIGUOUS_DATE}|{_UNAMBIGUOUS_DATE}){_OPTIONAL_TIME}$"
    )


def match_dashed_dates(text: pa.Array) -> pa.Array:
    return pc.match_substring_regex(text, f"^{_DASHED_DATE}{_OPTIONAL_TIME}$")


def match_ambiguous_dates(text: pa.Array) -> pa.Array:
    return pc.match_substring_regex(text, f"^({_AMBIGUOUS_DATE}|{_DASHED_DATE}){_OPTIONAL_TIME}$")


def match_two_digit_years(text: pa.Array) -> pa.Array:
    return pc.match_substring_regex(text, rf"^\d\d?[-/. ]\w+[-/. ]\d\d{_OPTIONAL_TIME}$")


def list_date_orders(example: str, is_year_first_expected: bool) -> tuple[str, ...]:
    """Return the orders that the ambiguous date `example` may have."""
    text = pa.array([example])
    matcher = match_two_digit_years if is_year_first_expected else match_dashed_dates
    return (*DATE_ORDERS, "ymd") if matcher(text)[0].as_py() else DATE_ORDERS


def match_date_order(text: pa.Array, order: str) -> pa.Array:
    """Return a mask of the ambiguous dates in `text` whose parts are in range under `order`."""
    month, day = r"(0?[1-9]|1[0-2])", r"([0-2]?\d|3[01])"
    prefix = {
        "dmy": rf"({day}-|\d+[/.]){month}[-/.]",
        "mdy": rf"{month}(-{day}-|[/.])",
        "ymd": rf"\d\d[-/.]{month}[-/.]{day}(\D|$)",
    }[order]
    return pc.and_(match_ambiguous_dates(text), pc.match_substring_regex(text, f"^{prefix}"))


def cast_to_timestamps(text: pa.Array) -> pa.Array | None:
    """Fast path: cast `text` to timestamps. Return None unless every value is ISO 8601."""
    for data_type in (TIMESTAMP_TYPE, pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            text[:64].cast(data_type)  # fail early: a failing cast still scans the whole array
            return text.cast(data_type).cast(TIMESTAMP_TYPE)
    return None


def parse_dates(text: pa.Array, order: str, first_year: int) -> pa.Array:
    """Parse `text`, with null for each value that is not a date under `order`.

    A two-digit year is in the 100 years from `first_year`.

    >>> text = pa.array(["3/4/47", "5 Apr 2026 1:30 PM", "soon"])
    >>> parse_dates(text, "dmy", 1930).cast("str").to_pylist()
    ['1947-04-03 00:00:00.000000', '2026-04-05 13:30:00.000000', None]
    """
    distinct = pc.unique(text)
    distinct = distinct.filter(pc.or_(match_dates(distinct), match_dashed_dates(distinct)))
    # Values with the same template have the same format. Several are tried, because a value
    # such as 31/02/2026 matches no format.
    templates = pc.replace_substring_regex(distinct, r"(\d\d\d+)|\d+", r"\1")
    templates = pc.replace_substring_regex(templates, r"\d+", "0")
    templates = pc.replace_substring_regex(templates, r"([A-Za-z])[a-z]{3,}", "Month")
    values = distinct.to_pandas()
    timestamps = pd.Series(pd.NaT, values.index, "datetime64[us]")
    for _, group in values.groupby(templates.to_pandas()):
        formats = (_detect_format(value, order) for value in group[:5])
        if date_format := next(filter(None, formats), None):
            if "%y" in date_format:
                group = _expand_years(group, date_format.startswith("%y"), first_year)
                date_format = date_format.replace("%y", "%Y")
            parsed = pd.to_datetime(group, format=date_format, errors="coerce", utc=True)
            timestamps[group.index] = parsed.dt.tz_localize(None).dt.as_unit("us")
    return pa.array(timestamps, TIMESTAMP_TYPE).take(pc.index_in(text, distinct))


def _expand_years(values: pd.Series[str], is_year_first: bool, first_year: int) -> pd.Series[str]:
    def expand_year(match: re.Match[str]) -> str:
        return f"{match[1]}{first_year + (int(match[2]) - first_year) % 100}"

    prefix = "" if is_year_first else r"\w+\W\w+\W"
    return values.str.replace(rf"^({prefix})(\d\d)\b", expand_year, regex=True)


@lru_cache(maxsize=256)
def _detect_format(value: str, order: str) -> str | None:
    value = re.sub(r"(\.\d{6})\d+", r"\1", value)  # unlike pandas, strptime rejects nanoseconds
    for date_format in (*_DATE_FORMATS_BY_ORDER[order], *_DATE_FORMATS):
        for time_format in _TIME_SUFFIX_FORMATS[1:] if ":" in value else _TIME_SUFFIX_FORMATS[:1]:
            with suppress(ValueError):
                datetime.strptime(value, date_format + time_format)
                return date_format + time_format
    return None
