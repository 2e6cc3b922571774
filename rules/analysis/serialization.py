"""Converts reports to JSON, and their numbers to text."""

from typing import Any

import msgspec
import numpy as np
import pandas as pd


def list_records(frame: pd.DataFrame | None) -> list[dict[Any, Any]] | None:
    """Return the rows of `frame` as dictionaries, with its index if that is named."""
    if frame is None:
        return None
    return frame.reset_index(drop=not any(frame.index.names)).to_dict("records")


def encode_report(report: dict[str, Any]) -> str:
    """Return `report` as indented JSON, in which a non-finite number is null."""
    return msgspec.json.format(msgspec.json.encode(report)).decode() + "\n"


def format_share(fraction: float) -> str:
    """Format `fraction` as a percentage that reads 0% or 100% only if it is exactly that.

    >>> [format_share(fraction) for fraction in (0, 0.64, 0.0123, 0.000012, 0.99999, np.nan)]
    ['0%', '64.0%', '1.2%', '0.0012%', '>99.9%', '']
    """
    if np.isnan(fraction):
        return ""
    if fraction in (0, 1):
        return f"{fraction:.0%}"
    if fraction < 0.01:
        return f"{format_significant(100 * fraction, 2)}%"
    return f"{fraction:.1%}" if fraction < 0.9995 else ">99.9%"


def format_significant(value: float, digits: int = 4) -> str:
    """Round `value` to `digits` significant digits, without an exponent unless it is extreme.

    >>> [format_significant(value, 3) for value in (1234.5, 0.012345, 2e20, np.nan)]
    ['1,230', '0.0123', '2e+20', '']
    """
    if np.isnan(value):
        return ""
    rounded = float(f"{value:.{digits}g}")
    if 1e-7 <= abs(rounded) < 1e-4:
        return np.format_float_positional(rounded)
    return f"{rounded:z,.15g}"


def format_row_count(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"


def describe_truncation(shown_count: int, total_count: int) -> str:
    """Return the caption of a table that shows `shown_count` of its rows; empty if that is all."""
    if shown_count == total_count:
        return ""
    return f"The first {shown_count:,} of {total_count:,} entries. The JSON report has them all."
