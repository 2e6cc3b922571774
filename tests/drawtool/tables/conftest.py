import pytest

from drawtool.tables import ReadOptions, read_table, source
from drawtool.tables.parsing import column
from drawtool.tables.readers import columnar, delimited, jsonlines


@pytest.fixture
def write_file(tmp_path):
    """A function that writes `content` to `tmp_path / name` without newline translation."""

    def write_content(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


@pytest.fixture
def read_content(write_file):
    return lambda content, name="data.csv", **options: read_table(
        write_file(content, name), ReadOptions(**options)
    )


@pytest.fixture
def small_batches(monkeypatch):
    """Shrink the blocks and the sample, so that a few hundred rows span many batches."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 256)
    monkeypatch.setattr(jsonlines, "BLOCK_CHARACTERS", 256)
    for module in (source, column, columnar):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 10)
