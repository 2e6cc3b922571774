"""Chooses from a sample the columns of a large file that are converted while it is read."""

from collections.abc import Sequence

from drawtool.tables.parsing.column import ColumnReader
from drawtool.tables.source import ReadPlan, Source

MIN_PLANNED_BYTES = 1 << 22  # for a smaller file, inspecting the sample costs more than it saves


def plan_reading(source: Source, readers: Sequence[ColumnReader]) -> ReadPlan | None:
    """Return a plan that affects the speed of `readers`, and never their results."""
    if not (source.path and readers) or source.path.stat().st_size < MIN_PLANNED_BYTES:
        return None
    float_columns, dictionary_columns = set(), set()
    for index, reader in enumerate(readers):
        if reader.expects_float_literals():
            float_columns.add(index)
        elif reader.expects_repeated_text():
            dictionary_columns.add(index)
    return ReadPlan(dictionary_columns, float_columns, readers[0].null_tokens)
