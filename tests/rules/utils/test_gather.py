"""Every code path of `gather_rows` is equivalent to `table[codes]`."""

import sys

import numpy as np
import pytest

from rules.utils.gather import gather_rows

TABLES = {
    "numbers": np.arange(5),
    "columns": np.arange(15.0).reshape(3, 5).T,
    "no columns": np.zeros((5, 0)),
    "one row": np.array([True]),
    "objects": np.array(list("abcde"), object),
    "four objects, repeated": np.array([1, True, 1.0, (1,)] * 50, object),
    "two objects": np.array(["a", None]),
    "text": np.array(["a", "longer", ""]),
    "every byte": np.arange(256),
    "many objects": np.arange(256).astype(str).astype(object),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("code_dtype", [np.uint8, np.uint16])
def test_gather_rows_equals_indexing(name, code_dtype):
    table = TABLES[name]
    codes = np.random.default_rng(0).integers(len(table), size=530_001).astype(code_dtype)
    for code_slice in (codes, codes[1:], codes[::-3], codes[:9], codes[:0]):
        rows = gather_rows(table, code_slice)
        np.testing.assert_array_equal(rows, table[code_slice], strict=True)
        assert [*map(type, rows[:99])] == [*map(type, table[code_slice[:99]])]
        assert rows.flags.writeable
        assert rows.flags.c_contiguous


def test_gather_rows_adds_one_reference_per_row():
    label = object()
    table = np.array([label, None])
    initial_count = sys.getrefcount(label)
    rows = gather_rows(table, np.zeros(100_000, np.uint8))
    assert sys.getrefcount(label) == initial_count + 100_000
    del rows
    assert sys.getrefcount(label) == initial_count
