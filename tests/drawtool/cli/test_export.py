import pytest

from tests.rules.drawings import make_range_drawing

DRAWING = make_range_drawing(("größe", 0, 1))
COMMAND = "export rules.json --dialect sqlite --table data"


@pytest.fixture(autouse=True)
def _saved_drawing(tmp_path):
    DRAWING.save(tmp_path / "rules.json")


def test_query_is_printed_or_written(drawtool, tmp_path):
    expected = DRAWING.to_sql("data", "sqlite") + "\n"
    assert drawtool(COMMAND) == (0, expected, "")
    for _ in range(2):  # the second run replaces the output of the first
        assert drawtool(f"{COMMAND} -o query.sql") == (0, "", "Wrote query.sql.\n")
    assert (tmp_path / "query.sql").read_text("utf-8") == expected


def test_other_files_are_replaced_only_with_force_and_the_drawing_never(drawtool, tmp_path):
    (tmp_path / "own.sql").write_text("SELECT 1")
    assert "--force" in drawtool(f"{COMMAND} -o own.sql")[0]
    assert (tmp_path / "own.sql").read_text() == "SELECT 1"
    assert drawtool(f"{COMMAND} -o own.sql --force")[0] == 0
    assert "never replaced" in drawtool(f"{COMMAND} -o rules.json --force")[0]


def test_unknown_dialect_lists_the_supported_ones(drawtool):
    exit_code, _, error = drawtool("export rules.json --dialect oracle --table data")
    assert exit_code == 2
    assert "'duckdb', 'postgres', 'spark', 'sqlite'" in error
