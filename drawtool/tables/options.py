"""Options that override format detection or resolve an ambiguous file."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from rules.errors import DataError, format_values

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


def _define_option(
    title: str, flag: str, metavar: str, help: str, *choices: str, many: bool = False
) -> Any:
    metadata: dict[str, object] = {"title": title, "flag": flag, "metavar": metavar, "help": help}
    metadata |= {"choices": choices, "many": many}
    return field(default=() if many else None, metadata=metadata)


@dataclass(frozen=True)
class ReadOptions:
    """Options for reading a file. An unset option is inferred from the file's content.

    Each field's metadata has its `title` on the page, `flag`, `metavar`, `help`, `choices` (empty
    for free text) and `many` (true if repeatable), which generate the CLI options and the form.

    >>> ReadOptions(decimal="dot")
    Traceback (most recent call last):
    rules.errors.DataError: --decimal is 'dot'. Choose from 'point', 'comma'.
    """

    sheet: str | None = _define_option(
        "Sheet", "--sheet", "NAME", "The workbook's sheet, by name or number."
    )
    encoding: str | None = _define_option(
        "Encoding", "--encoding", "NAME", "The text encoding, such as cp1251."
    )
    separator: str | None = _define_option(
        "Separator",
        "--separator",
        "CHAR",
        "comma, semicolon, tab, pipe, space or any one character.",
    )
    header_row: str | None = _define_option(
        "Header row",
        "--header-row",
        "N",
        "The row that names the columns, from 1; 0 if there is none.",
    )
    footer_rows: str | None = _define_option(
        "Footer rows",
        "--footer-rows",
        "N",
        "How many rows of totals or notes to leave out at the end.",
    )
    decimal: str | None = _define_option(
        "Decimal mark", "--decimal", "MARK", "The decimal mark.", "point", "comma"
    )
    date_order: str | None = _define_option(
        "Date order",
        "--date-order",
        "ORDER",
        "Which part of 03/04/26 is first.",
        "dmy",
        "mdy",
        "ymd",
    )
    first_year: str | None = _define_option(
        "First year",
        "--first-year",
        "YEAR",
        "The earliest year that two digits denote, such as 1930.",
    )
    duplicate_names: str | None = _define_option(
        "Repeated names",
        "--duplicate-names",
        "HOW",
        "Refuse repeated names, or number them.",
        "refuse",
        "number",
    )
    missing: tuple[str, ...] = _define_option(
        "Missing values", "--missing", "TEXT", "Another text that means a missing value.", many=True
    )
    text_columns: tuple[str, ...] = _define_option(
        "Read as text", "--text", "COLUMN", "Read it as text.", many=True
    )
    number_columns: tuple[str, ...] = _define_option(
        "Read as numbers",
        "--number",
        "COLUMN",
        "Read it as numbers, leading zeros or not.",
        many=True,
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value, flag = getattr(self, option.name), option.metadata["flag"]
            choices = option.metadata["choices"]
            if option.metadata["many"] and isinstance(value, str):
                object.__setattr__(self, option.name, (value,))
            elif value and choices and value not in choices:
                raise DataError(f"{flag} is {value!r}. Choose from {format_values(choices)}.")
            elif value and option.metadata["metavar"] == "N" and not str(value).isdecimal():
                raise DataError(f"{flag} is {value!r}. Pass a non-negative integer.")
        if self.first_year and not re.fullmatch("[1-8][0-9]{3}", str(self.first_year)):
            raise DataError(f"--first-year is {self.first_year!r}. Pass a year, such as 1930.")
        if (separator := self.separator_character) and not _is_valid_separator(separator):
            raise DataError(
                f"--separator is {separator!r}. Pass one character, or one of "
                f"{format_values(SEPARATORS)}."
            )
        if self.encoding:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)
            except LookupError:
                raise DataError(
                    f"--encoding is {self.encoding!r}, which is not a known text encoding. "
                    "Common encodings are utf-8, utf-16, cp1252, cp1251 and shift_jis."
                ) from None

    @property
    def separator_character(self) -> str | None:
        if not self.separator:
            return None
        return SEPARATORS.get(self.separator, self.separator.replace(r"\t", "\t"))


def find_sheet_name(sheet: str, sheet_names: Sequence[str]) -> str | None:
    """Return the item of `sheet_names` that `sheet` denotes, by name in any case or by number."""
    choices = {str(number): name for number, name in enumerate(sheet_names, start=1)}
    choices |= {name.strip().casefold(): name for name in sheet_names}
    return choices.get(sheet.strip().casefold())


def _is_valid_separator(text: str) -> bool:
    return len(text) == 1 and text.isascii() and text not in '"\r\n\0'


DEFAULT_READ_OPTIONS = ReadOptions()
