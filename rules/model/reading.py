"""How a drawing's table was read, so that other files and frames give the same values."""

from functools import cache, lru_cache
from typing import Literal

from rules.data.missing_codes import MissingCodes
from rules.data.time_zones import parse_time_zone
from rules.model.axis import Axis
from rules.model.base import FrozenModel, check_condition, check_unique

ValueKind = Literal["numbers", "dates", "booleans", "text"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]


class ColumnReading(FrozenModel, frozen=True):
    """The choices for the column `name` that other rows could change.

    A two-digit year is in the 100 years from `first_year`. `mixed` means that the column is text
    only because some of its values could not be parsed. `time_zone` is the zone in which its times
    are written, and shown.
    """

    name: str
    kind: ValueKind | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    first_year: int | None = None
    mixed: bool = False
    time_zone: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_time_zone(self.time_zone)
        check_condition(
            self.first_year is None or 1000 <= self.first_year <= 9900,
            f"`first_year` must lie from 1000 to 9900, got {self.first_year}",
        )


class Reading(FrozenModel, frozen=True, cache_hash=True):
    """The reading options that were given or inferred. `columns` override the table's.

    `footer_pattern` identifies the first of the `footer_rows`, which another file may lack.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    footer_rows: int | None = None
    footer_pattern: str | None = None
    duplicate_names: Literal["refuse", "number"] | None = None
    missing: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    columns: tuple[ColumnReading, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_condition(
            min(self.header_row or 0, self.footer_rows or 0) >= 0,
            "`header_row` and `footer_rows` must not be negative, "
            f"got {self.header_row} and {self.footer_rows}",
        )
        check_unique((column.name for column in self.columns), "column")

    @property
    def missing_codes(self) -> MissingCodes:
        return MissingCodes.from_tokens(self.missing, self.decimal == "comma")

    def assign_time_zone(self, axis: Axis) -> Axis:
        """Return `axis` in the time zone of its column, if it is a date axis and that has one."""
        if not axis.transform.is_temporal:
            return axis
        time_zone = self.resolve_column(axis.columns[0]).time_zone or axis.time_zone
        return axis if time_zone == axis.time_zone else axis.replace(time_zone=time_zone)

    def resolve_column(self, name: str) -> ColumnReading:
        """Return the choices for the column `name`, in any letter case, or else the table's."""
        columns = _index_columns(self)
        column = columns.get(name) or columns.get(name.casefold())
        if column is None:
            return _create_default_column(self.decimal, self.date_order)
        return column.replace(
            decimal=column.decimal or self.decimal, date_order=column.date_order or self.date_order
        )


@lru_cache(maxsize=8)
def _index_columns(reading: Reading) -> dict[str, ColumnReading]:
    folded = {column.name.casefold(): column for column in reading.columns}
    return folded | {column.name: column for column in reading.columns}


@cache
def _create_default_column(decimal: DecimalMark | None, order: DateOrder | None) -> ColumnReading:
    return ColumnReading("", None, decimal, order)


EMPTY_READING = Reading()
