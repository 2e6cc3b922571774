"""Detection of the separator of delimited text."""

import re
from collections import Counter
from collections.abc import Sequence
lazy from statistics import fmean

_CANDIDATES = "\t;,|"  # in order of preference, which breaks ties
_SAMPLE_LINES = 60
_QUOTED_CELL = re.compile(r'(?<![^,;\t| \r\n])"(?:[^"]++|"")*+"')
# A number, or text whose commas and semicolons are punctuation, as in "mass, kg".
_PLAUSIBLE_CELL = re.compile(r"[-+]?[\d.]+(,\d+|(,\d{3})+(\.\d+)?)|([^,;\t|]|[,;] )*+")
# A number between candidate separators. Years are excluded, as they are common column names.
_NUMERIC_TOKEN = re.compile(r"(?<![^,;\t|])\s*+(?!(19|20)\d\d\b)[-+]?[\d.]+\s*(?![^,;\t|])")
# R's `write.table` quotes the column names and the row names, and separates cells with a space.
_R_TABLE_START = re.compile(r'"[^"]*"( "[^"]*")+[\r\n]|"[^"]*"[\r\n]+"[^"]*" ')


def detect_separator(head_lines: Sequence[str]) -> str:
    """Return the separator of the file that starts with `head_lines`; by default a comma.

    >>> detect_separator(["mass, kg|price\\n", "1,5|2,25\\n"])
    '|'
    """
    if _R_TABLE_START.match("".join(head_lines[:2])):
        return " "
    text = _QUOTED_CELL.sub("x", "".join(head_lines))  # a quoted character separates nothing
    lines = [line for line in re.split("[\r\n]", text) if line.strip()][:_SAMPLE_LINES]
    # A character that is in under a third of the lines is cell content.
    candidates = [
        separator
        for separator in _CANDIDATES
        if 3 * sum(separator in line for line in lines) >= len(lines) > 0
    ]
    # In "a,b;;" the semicolons are padding, but in "mass, kg;;" the comma is punctuation.
    if lines and re.search(r"[,;\t|][^,;\t| ]", lines[0]):
        candidates = [
            separator
            for separator in candidates
            if any(separator in line.rstrip(separator) for line in lines)
        ] or candidates
    if len(candidates) < 2:
        return candidates[0] if candidates else ","
    return max(candidates, key=lambda separator: _score_separator(separator, lines))


def detect_padding(head_lines: Sequence[str], separator: str) -> str:
    """Return the other separator with which a spreadsheet has padded every line, or "".

    A spreadsheet that opens a file with the wrong separator saves it with equally many of its own
    on each line.

    >>> detect_padding(["site;mass,,\\n", "A;1,5,\\n"], ";")
    ','
    """
    lines = [text for line in head_lines if (text := line.rstrip("\r\n"))]
    for padding in {",", ";"} - {separator}:
        if lines and lines[0].endswith(padding):
            has_equal_counts = len({line.count(padding) for line in lines}) == 1
            if has_equal_counts or all(line.endswith(padding) for line in lines):
                return padding
    return ""


def _score_separator(separator: str, lines: Sequence[str]) -> float:
    """Score the table that results from splitting `lines` at `separator`.

    Decimal commas and lists in cells also give rows of equal width. So the fraction of such rows
    counts double if the first is a header, and the fraction of plausible cells is added.
    """
    rows = [line.split(separator) for line in lines]
    [(width, _)] = Counter(len(row) for row in rows if len(row) > 1).most_common(1)
    regular_rows = [row for row in rows if len(row) >= width and not "".join(row[width:]).strip()]
    # A title can have the table's width too, but the row after it rarely does.
    start = rows.index(regular_rows[0])
    has_header = _is_header(rows[start]) and rows[start : start + 2] == regular_rows[:2]
    weight = 2 if has_header else 1
    plausible_fraction = fmean(_is_plausible_cell(cell) for row in rows for cell in row)
    return weight * len(regular_rows) / len(rows) + plausible_fraction


def _is_header(row: Sequence[str]) -> bool:
    return all(_is_plausible_cell(cell) and not _NUMERIC_TOKEN.search(cell) for cell in row)


def _is_plausible_cell(cell: str) -> bool:
    return bool(_PLAUSIBLE_CELL.fullmatch(cell.strip()))
