import struct
import zlib
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from rules import Split
from rules.data.columns import Columns
from rules.data.row_hash import hash_rows


def hash_cells(cells):
    return hash_rows(Columns({"v": cells}), ["v"]).tolist()


def apply_splitmix64(word):
    """Apply SplitMix64 to `word` as docs/file-format.md specifies it, with Python integers."""
    word = (word + 0x9E3779B97F4A7C15) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


def test_row_hash_matches_documented_algorithm():
    assert apply_splitmix64(0) == 0xE220A8397B1DCDAF  # SplitMix64's first output from the seed 0
    cells_and_words = [
        (-2, 2**64 - 2),
        (0.1, 0x51 << 56 | struct.unpack("<I", struct.pack("<f", 0.1))[0]),
        (1e9 + 0.7, 10**9 + 1),
        (np.inf, 0x51 << 56 | 0x7F800000),
        (None, 0x6D697373696E6721),
        (datetime(1970, 1, 1, 0, 0, 1, 999), 1000),
        (" Größe ", 0x52 << 56 | zlib.crc32("Größe".encode())),
    ]
    row, expected = {}, 0
    for index, (cell, word) in enumerate(cells_and_words):
        row[f"c{index}"], expected = [cell], apply_splitmix64(expected ^ word)
    key = (apply_splitmix64(expected ^ 5) >> 11) / 2**53
    for cutoff, is_holdout in ((key, True), (np.nextafter(key, 1), False)):
        assert Split("values", list(row), 0.25, cutoff, seed=5).sealed(row).tolist() == [is_holdout]


@pytest.mark.parametrize(
    "representations",
    [
        [1, 1.0, "1", " 1.00", "+001", "1e0", True, "TRUE", Decimal("1.0"), 0.9999999999999999],
        [0, -0.0, "-0", "false"],
        [0.1, np.float32(0.1), ".10", Decimal("0.1"), np.nextafter(0.1, 1)],
        [2**63 + 1, str(2**63 + 1)],
        [-np.inf, "-inf", "-Infinity"],
        [None, np.nan, pd.NA, pd.NaT, "", "NA", "null", "?", "#DIV/0!"],
        [date(2024, 3, 1), datetime(2024, 3, 1), "2024-03-01", "2024-03-01T01:00:00+01:00"],
        ["é", "e\N{COMBINING ACUTE ACCENT} ", "é".encode()],
    ],
    ids=lambda representations: repr(representations[0]),
)
def test_representations_of_one_value_have_equal_hashes(representations):
    assert len({hash_cells([cell])[0] for cell in representations}) == 1


def test_distinct_values_have_distinct_hashes():
    cells = [
        "a",
        "A",
        "1",
        "-1",
        "1.5",
        str(10**18),
        str(10**18 + 1),
        "2024-03-01",
        "2024-13-01",
        "",
    ]
    assert len(set(hash_cells(cells))) == len(cells)


@pytest.mark.parametrize("dtype", ["str", "string[python]", "large_string[pyarrow]"])
@pytest.mark.parametrize("extra_cell", ["7", "id", "e\N{COMBINING ACUTE ACCENT}", None])
def test_mostly_distinct_text_is_hashed_like_single_cells(dtype, extra_cell):
    literals = ["TRUE", " n/a", "1e3", "2024-03-01", "2024-13-01", "9" * 19, "-0", ""]
    cells = [" 007", "9" * 18, extra_cell, *(literals if extra_cell != "7" else [])]
    column = pd.Series([*cells, *map(str, range(20_000))], dtype=dtype)
    expected = [hash_cells([cell])[0] for cell in cells] + hash_cells(range(20_000))
    assert hash_cells(column) == expected
