"""Time zones by name, and conversion between epoch milliseconds and local time."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from rules.errors import DrawingError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_OFFSET_PATTERN = re.compile(r"([-+])([01]\d|2[0-3]):([0-5]\d)")


@lru_cache(maxsize=64)
def parse_time_zone(name: str | None) -> tzinfo:
    """Return the zone for an IANA name or an offset such as `+09:00`. None is UTC."""
    if name is None or name == "UTC":
        return UTC
    if match := _OFFSET_PATTERN.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3]))
        return timezone(offset if match[1] == "+" else -offset)
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise DrawingError(
            f"`time_zone` must be a name such as 'Asia/Tokyo' or an offset such as '+09:00', "
            f"got {name!r:.80}"
        ) from None


def format_time_zone(name: str) -> str:
    return f"UTC{name}" if _OFFSET_PATTERN.fullmatch(name) else name


def to_local_time(milliseconds: float, time_zone: str | None) -> datetime:
    return (_EPOCH + timedelta(milliseconds=milliseconds)).astimezone(parse_time_zone(time_zone))


def from_local_time(time: datetime, time_zone: str | None) -> float:
    """Return `time` in epoch milliseconds. `time_zone` applies only if `time` is naive."""
    if time.tzinfo is None:
        time = time.replace(tzinfo=parse_time_zone(time_zone))
    # The same arithmetic as for a column, so that a row at a typed bound is exactly on it.
    return float((time - _EPOCH) // timedelta(microseconds=1)) / 1000
