"""Division of delimited text into blocks of whole rows, which can be parsed independently."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def iter_row_blocks(
    chunks: Iterable[bytes], separator: str, uses_quoting: bool, max_row_bytes: int
) -> Iterator[memoryview]:
    """Yield the bytes of `chunks` in blocks that end on a row boundary and have valid quoting.

    Arrow would merge the rows after an unclosed quote into one cell, and read `"a" b` as `a b`.
    """
    remainder = b""
    for chunk in chain(chunks, [b"\n"]):
        block = remainder + chunk
        if uses_quoting and b'"' in block:
            end = _measure_quoted_rows(block, separator)
        else:
            end = _find_line_start(block, len(block))
        remainder = block[end:]
        if len(remainder) > max_row_bytes:
            break
        if end > 1:
            yield memoryview(block)[:end]
    if remainder:
        raise pa.ArrowInvalid("invalid quoting, or a row longer than max_row_bytes")


def _find_line_start(block: bytes, index: int) -> int:
    """Return the offset after the last line break before `index`, or 0."""
    start = block.rfind(b"\n", 0, index) + 1
    return max(start, block.rfind(b"\r", start, index) + 1)


def _measure_quoted_rows(block: bytes, separator: str) -> int:
    """Return the length of the complete, valid rows at the start of `block`.

    If quotes alternately open and close cells, their parity shows which line breaks end a row.
    """
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    is_boundary = np.zeros(256, np.bool_)
    is_boundary[list(f'{separator}"\r\n'.encode())] = True  # "" closes a cell and reopens it
    for neighbors in (quotes[::2] - 1, quotes[1::2] + 1):
        if not is_boundary.take(data.take(neighbors, mode="clip")).all():
            return _match_quoted_rows(block, separator)
    end = _find_line_start(block, len(block))
    while (quote_count := quotes.searchsorted(end)) % 2:
        end = _find_line_start(block, int(quotes[quote_count - 1]))
    return end


def _match_quoted_rows(block: bytes, separator: str) -> int:
    """The slower form of `_measure_quoted_rows`, which allows a quote in an unquoted cell."""
    separator = rf"\x{ord(separator):02x}"
    cell_pattern = rf'("([^"]|"")*"|[^"{separator}\r\n][^{separator}\r\n]*|)'
    rows_pattern = rf"^(({cell_pattern}{separator})*{cell_pattern}[\r\n])*"
    return len(block) - len(pc.replace_substring_regex(pa.scalar(block), rows_pattern, "").as_py())
