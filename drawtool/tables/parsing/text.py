"""Normalisation and scanning of Arrow string arrays, and the tokens for a missing value."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

MISSING_TEXT_TOKENS = frozenset(
    {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"}
)
# "None" or "-" is a valid value in a text column, but not in a numeric or date column.
MISSING_VALUE_TOKENS = MISSING_TEXT_TOKENS | {
    *("na", "n.a.", "N.A.", "NAN", "-nan", "NaT", "Null", "None", "none", "nil", "missing"),
    *("-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".", ".."),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
}


def trim_whitespace(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(cells.cast(pa.string()))


def mask_tokens(text: pa.Array, tokens: Collection[str]) -> pa.Array:
    """Return `text` with null for every value in `tokens`."""
    is_token = pc.is_in(text, pa.array(list(tokens), pa.string()))
    return pc.if_else(is_token, None, text) if pc.any(is_token).as_py() else text


def normalize_unicode(text: pa.Array) -> pa.Array:
    """Return `text` in NFC form. macOS stores accented letters decomposed."""
    return text if pc.all(pc.string_is_ascii(text)).as_py() else pc.utf8_normalize(text, "NFC")


def contains_any(text: pa.Array, *characters: bytes) -> bool:
    """Return whether `text` contains any of `characters`. Scans the data buffer, for speed."""
    if isinstance(text, pa.ChunkedArray):
        return any(contains_any(chunk, *characters) for chunk in text.chunks)
    data = bytes(get_data_buffer(text))
    return any(character in data for character in characters)


def get_data_buffer(text: pa.Array) -> memoryview:
    """Return the concatenated bytes of the values in `text`, without copying."""
    _, offset_buffer, data_buffer = text.buffers()
    if not len(text) or data_buffer is None:
        return memoryview(b"")
    offsets = memoryview(offset_buffer).cast("B")[: 4 * (text.offset + len(text) + 1)].cast("i")
    return memoryview(data_buffer)[offsets[text.offset] : offsets[-1]]
