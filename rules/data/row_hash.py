"""Hashes the values of each row, independently of the dtypes that a file or library gave them.

Each cell is encoded as a 64-bit word. Every detail is part of the file format: a change moves rows
into or out of the holdout set of saved drawings.
"""

import hashlib
import re
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rules.data.columns import Columns, to_epoch_milliseconds
from rules.data.vectors import format_vectors, is_vector_column
from rules.utils.array_types import FloatArray, UInt64Array
from rules.utils.factorize import CACHE_CHUNK_SIZE
from rules.utils.parallel import map_chunks

_TEXT_CHUNK_SIZE = 16 * CACHE_CHUNK_SIZE  # rows; factorizing larger chunks is slower per row
_CARDINALITY_SAMPLE_SIZE = 10_000
_MISSING_WORD = np.uint64(0x6D697373696E6721)
_FLOAT_TAG, _TEXT_TAG = np.uint64(0x51 << 56), np.uint64(0x52 << 56)
_MISSING_STRINGS = (
    *("", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", "nil", "missing"),
    *("-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "..", r"\n"),
    *("#n/a", "#na", "#n/a n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    *("1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"),
)
_INTEGER_PATTERN = r"[+-]?0*[0-9]{1,19}"
_NUMBER_PATTERN = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)"
_DATE_PATTERN = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[t ][0-9]{2}:[0-9]{2}.*)?"
_LITERAL_PATTERN = "^({})$".format(
    "|".join([*map(re.escape, _MISSING_STRINGS), "true", "false", _NUMBER_PATTERN, _DATE_PATTERN])
)


type _TextHash = Callable[[bytes], int]


def hash_rows(
    data: Columns, columns: Sequence[str], *, wide_text_hash: bool = False
) -> UInt64Array:
    """With `wide_text_hash`, text has 64 bits and not 32, so that a hash can identify a row."""
    hash_text: _TextHash = _compute_wide_hash if wide_text_hash else zlib.crc32
    hashes = np.zeros(len(data), np.uint64)
    for name in columns:
        cells, encode_chunk = _prepare_column(data, name, hash_text)
        for start in range(0, len(hashes), CACHE_CHUNK_SIZE):
            rows = slice(start, start + CACHE_CHUNK_SIZE)
            hashes[rows] = mix_bits(hashes[rows] ^ encode_chunk(cells[rows]))
    return hashes


def mix_bits(words: UInt64Array) -> UInt64Array:
    """Apply one step of SplitMix64 to `words`."""
    mixed = words + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def _compute_wide_hash(text: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())


def _prepare_column(
    data: Columns, name: str, hash_text: _TextHash
) -> tuple[Any, Callable[[Any], UInt64Array]]:
    """Return column `name` as an array, and a function that encodes a chunk of it as words."""
    column = data.get_series(name)
    if is_vector_column(column):  # as the text that a table holds for a map's vectors
        column = format_vectors(pa.array(column, from_pandas=True)).to_pandas()
    dtype_kind = column.dtype.kind
    if dtype_kind in "iub":
        words = column.to_numpy(
            np.uint64 if dtype_kind == "u" else np.int64, na_value=False if dtype_kind == "b" else 0
        )
        words = words.view(np.uint64)
        if column.hasnans:
            words = np.where(column.isna(), _MISSING_WORD, words)
        return words, np.asarray
    if dtype_kind == "f":
        return data.read_numbers(name), _encode_numbers
    if dtype_kind == "M":
        return data.read_dates(name), _encode_dates
    chunks = map_chunks(
        lambda rows: _encode_objects(column.iloc[rows], name, hash_text),
        len(column),
        _TEXT_CHUNK_SIZE,
    )
    return np.concatenate(chunks), np.asarray


def _encode_objects(cells: pd.Series[Any], name: str, hash_text: _TextHash) -> UInt64Array:
    """Encode each distinct value of `cells` once, unless a sample shows that few are repeated."""
    is_text = isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind == "U"
    if is_text and len(cells) > _CARDINALITY_SAMPLE_SIZE:
        sample = cells.iloc[:_CARDINALITY_SAMPLE_SIZE]
        if sample.nunique() > 0.95 * sample.count() > 0:
            return _encode_strings(cells.fillna("").astype(str), hash_text)
    codes, uniques = Columns({name: cells}).factorize_column(name)
    unique_words = _encode_strings(pd.Series(uniques).astype(str), hash_text)
    return np.append(unique_words, _MISSING_WORD).take(codes)


def _encode_numbers(numbers: FloatArray) -> UInt64Array:
    """Encode as float32, since parsers differ in the last digit; as int64 if that is integral."""
    with np.errstate(all="ignore"):
        float32_values = numbers.astype(np.float32)
        words: UInt64Array = float32_values.view(np.uint32) | _FLOAT_TAG
        integer_indices = np.flatnonzero(np.rint(float32_values) == float32_values)
        integer_indices = integer_indices[np.abs(numbers[integer_indices]) < 2.0**63]
        words[integer_indices] = np.rint(numbers[integer_indices]).astype(np.int64).view(np.uint64)
    words[np.isnan(float32_values)] = _MISSING_WORD
    return words


def _encode_dates(milliseconds: FloatArray) -> UInt64Array:
    with np.errstate(invalid="ignore"):
        words = np.floor(milliseconds).astype(np.int64).view(np.uint64)
    words[np.isnan(milliseconds)] = _MISSING_WORD
    return words


def _encode_strings(text: pd.Series[str], hash_text: _TextHash) -> UInt64Array:
    """Encode `text` by `hash_text`, or as the number, boolean, date or missing value it denotes."""
    cells = pc.utf8_trim_whitespace(pa.array(text, pa.large_string()))
    is_integer = pc.and_(pc.ascii_is_decimal(cells), pc.less(pc.binary_length(cells), 19))
    if pc.all(is_integer).as_py():  # a fast path for ids such as 00123
        return np.array(cells.cast(pa.uint64()))
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        lowercase = pc.ascii_lower(cells)
    else:
        cells = pa.array(cells.to_pandas().str.normalize("NFC"), pa.large_string())
        lowercase = pc.utf8_lower(cells)
    checksums = map(hash_text, cells.cast(pa.large_binary()).to_numpy(zero_copy_only=False))
    words = np.fromiter(checksums, np.uint64, len(cells)) | _TEXT_TAG
    if len(indices := np.flatnonzero(pc.match_substring_regex(lowercase, _LITERAL_PATTERN))):
        literals = (values.take(indices).to_pandas() for values in (cells, lowercase))
        words[indices] = _encode_literals(words[indices], *literals)
    return words


def _encode_literals(
    words: UInt64Array, text: pd.Series[str], lowercase: pd.Series[str]
) -> UInt64Array:
    """Overwrite and return `words`, keeping those where `text` only resembles a date."""
    words[lowercase.isin(_MISSING_STRINGS)] = _MISSING_WORD
    words[lowercase == "true"], words[lowercase == "false"] = 1, 0
    is_number = lowercase.str.fullmatch(_NUMBER_PATTERN).to_numpy(bool)
    words[is_number] = _encode_numbers(
        np.asarray(lowercase[is_number].astype("float64[pyarrow]"), np.float64)
    )
    integer_indices = np.flatnonzero(is_number)[
        lowercase[is_number].str.fullmatch(_INTEGER_PATTERN)
    ]
    words[integer_indices] = [
        int(digits) % 2**64 for digits in lowercase.iloc[integer_indices].to_numpy(object)
    ]
    date_indices = np.flatnonzero(lowercase.str.fullmatch(_DATE_PATTERN))
    dates = pd.to_datetime(text.iloc[date_indices], format="ISO8601", errors="coerce", utc=True)
    words[date_indices[dates.notna()]] = _encode_dates(to_epoch_milliseconds(dates.dropna()))
    return words
