"""Detects the time zone in which a column's times are written. It affects only their display."""

from contextlib import suppress
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from rules.data.time_zones import parse_time_zone
from rules.errors import DrawingError

_SUFFIX_PATTERN = (
    r"\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AaPp][Mm] ?)?"
    r"(?:Z|UTC|(?P<sign>[-+])(?P<hours>[01]\d|2[0-3]):?(?P<minutes>[0-5]\d)?)\s*$"
)
# One zone for each common set of daylight saving rules.
_DAYLIGHT_SAVING_ZONES = (
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "America/New_York", "America/Chicago"),
    *("America/Denver", "America/Los_Angeles", "America/Anchorage", "America/Halifax"),
    *("America/St_Johns", "America/Mexico_City", "America/Santiago", "America/Sao_Paulo"),
    *("Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland", "Asia/Jerusalem"),
)


def get_type_time_zone(data_type: pa.DataType) -> str | None:
    """Return the zone of a timestamp type: UTC if it is unknown here, and None if it is naive."""
    if (name := getattr(data_type, "tz", None)) is None:
        return None
    with suppress(DrawingError):
        parse_time_zone(name)
        return str(name)
    return "UTC"


def detect_time_zone(text: pa.Array, timestamps: pa.Array) -> str | None:
    """Return a zone that has every offset in `text`, or else UTC; None if `text` has no offset.

    `timestamps` are the values of `text` in UTC.
    """
    suffixes = pc.extract_regex(text.cast(pa.string()), _SUFFIX_PATTERN)
    has_suffix = pc.and_(suffixes.is_valid(), timestamps.is_valid())
    names = [
        f"{suffix['sign'] or '+'}{suffix['hours'] or '00'}:{suffix['minutes'] or '00'}"
        for suffix in suffixes.filter(has_suffix).to_pylist()
    ]
    if not names:
        return None
    offsets = [parse_time_zone(name).utcoffset(None) for name in names]
    if len(set(offsets)) == 1:
        return names[0] if offsets[0] else "UTC"
    for name in _DAYLIGHT_SAVING_ZONES:
        with suppress(DrawingError, OverflowError):
            if _has_offsets(name, timestamps.filter(has_suffix).to_pylist(), offsets):
                return name
    return "UTC"


def _has_offsets(name: str, utc_times: list[datetime], offsets: list[timedelta | None]) -> bool:
    zone = parse_time_zone(name)
    return all(
        zone.fromutc(time.replace(tzinfo=zone)).utcoffset() == offset
        for time, offset in zip(utc_times, offsets, strict=True)
    )
