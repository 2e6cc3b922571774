"""Matches cells to the categories of an axis in SQL, as `find_category_indices` does."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd
from sqlglot import exp

from rules.data.missing_codes import MissingCodes
from rules.data.values import Value, normalize_value
from rules.formats.sql.dialects import Dialect
from rules.formats.sql.syntax import (
    build_case,
    build_membership,
    build_number,
    build_value,
    fill_template,
)

_TRIM_TEMPLATE = "TRIM(:text, ' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160))"
_BOOLEAN_TEXTS = {0.0: "false", 1.0: "true"}

type _Key = str | float | None


def build_trimmed_text(text: exp.Expr) -> exp.Expr:
    """Return `text` without outer spaces, tabs, line breaks and no-break spaces."""
    return fill_template(_TRIM_TEMPLATE, text=text)


def build_category_index(
    text: exp.Expr,
    trimmed: exp.Expr,
    categories: tuple[Value, ...],
    missing_codes: MissingCodes,
    dialect: Dialect,
) -> exp.Expr:
    """Return the index of a cell in `categories`, or NULL, from its `text` and `trimmed` text.

    The comparisons go from the strictest to the loosest. Each omits the keys that categories share.
    """
    is_code = missing_codes.mask_series(pd.Series(categories, dtype=object)).isna().tolist()
    texts = [str(value).lower() if isinstance(value, bool) else str(value) for value in categories]
    normalized = [normalize_value(value) for value in categories]
    numbers = [_parse_number(key) for key in normalized]
    folded = [
        _BOOLEAN_TEXTS.get(number) if number is not None else key.lower()
        for key, number in zip(normalized, numbers, strict=True)
    ]
    comparisons: list[tuple[exp.Expr, Sequence[_Key]]] = [
        (text, texts if any(key != key.strip() for key in texts) else []),
        (trimmed, [key.strip() for key in texts]),
        (exp.Lower(this=trimmed.copy()), folded),
        (dialect.fill_template(dialect.parse_template, text=trimmed), numbers),
    ]
    lookups = []
    for operand, keys in comparisons:
        counts = Counter(keys)
        branches = [
            (build_value(key) if isinstance(key, str) else build_number(key), build_number(index))
            for index, key in enumerate(keys)
            if key is not None and counts[key] == 1 and not is_code[index]
        ]
        if branches:
            lookups.append(build_case(branches, operand=operand.copy()))
    if not lookups:
        return exp.cast(exp.null(), "double")
    index = exp.Coalesce(this=lookups[0], expressions=lookups[1:]) if lookups[1:] else lookups[0]
    if not missing_codes:
        return index
    is_token = build_membership(trimmed.copy(), map(build_value, missing_codes.tokens))
    return build_case([(is_token, exp.null())], index)


def _parse_number(text: str) -> float | None:
    """Return the number that `text` spells, if a double tells it from every other integer."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if abs(number) < 2**53 and "_" not in text else None
