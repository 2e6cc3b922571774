import json

import pyarrow as pa
import pytest

from drawtool.tables.options import ReadOptions
from drawtool.tables.readers import jsonlines
from rules.errors import DataError

REGULAR_RECORD = {"integer": 1, "float": 0.5, "text": "2026-04-03", "flag": True, "empty": None}


def open_lines(path, lines):
    path.write_text("\n".join(lines), "utf-8")
    return jsonlines.JsonLinesSource(path.name, ReadOptions(), path)


def read_cells(source):
    return pa.Table.from_batches(source.iter_batches()), source.untyped_column_indices


@pytest.fixture(autouse=True)
def use_small_blocks(monkeypatch):
    monkeypatch.setattr(jsonlines, "BLOCK_CHARACTERS", 256)


@pytest.mark.parametrize("key", [*REGULAR_RECORD, "new"])
@pytest.mark.parametrize(
    "value", [2, 2.0, 2**53 + 1, -(2**63), 2**64, "2", "{", False, None, [1], {"a": 1}, 1e999]
)
def test_late_value_reads_as_in_an_array(tmp_path, key, value):
    records = [REGULAR_RECORD] * 20
    records[10], records[19] = REGULAR_RECORD | {key: value}, REGULAR_RECORD | {key: 0.25}
    lines = open_lines(tmp_path / "lines.jsonl", map(json.dumps, records))
    array = open_lines(tmp_path / "array.json", [json.dumps(records)])
    assert read_cells(lines) == read_cells(array)


@pytest.mark.parametrize("line", ["null", "{} {}", '{"integer": 1},', '{"text": "\\udc00"}'])
def test_late_invalid_line_is_named(tmp_path, line):
    with pytest.raises(DataError, match="Line 21 of"):
        open_lines(tmp_path / "lines.jsonl", [*[json.dumps(REGULAR_RECORD)] * 20, line])
