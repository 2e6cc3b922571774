"""The source for JSON Lines, which is streamed, and for a JSON array, which is held in memory.

A first pass infers the schema, as any record may add a key or a type. Arrow parses the blocks
that add neither, three times as fast as Python.
"""

import json
from collections.abc import Callable, Iterator
from itertools import batched, chain, repeat
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from drawtool.tables.options import ReadOptions
from drawtool.tables.parsing.cells import (
    CellTypes,
    build_array,
    collect_cell_types,
    find_mixed_columns,
    select_arrow_type,
)
from drawtool.tables.readers.textfile import TextSource
from drawtool.tables.source import BATCH_ROWS, Batches
from rules.errors import DataError

BLOCK_CHARACTERS = 1 << 20
_ARROW_BLOCK_BYTES = 1 << 18  # parsed in parallel

_Record = dict[str, object]
_DECODER = msgspec.json.Decoder(_Record)


def _decode_record(line: str) -> _Record:
    if "NaN" in line or "Infinity" in line:  # invalid JSON, but `json.dumps` emits them
        return msgspec.convert(json.loads(line), _Record)
    return _DECODER.decode(line)


def _get_values(records: list[_Record], key: str) -> list[object]:
    return list(map(dict.get, records, repeat(key)))


def _build_known_schema(types_by_key: dict[str, CellTypes]) -> pa.Schema:
    """Return the schema of the records that would add nothing to `types_by_key`."""
    return pa.schema(
        (key, select_arrow_type(cell_types) if cell_types else pa.null())
        for key, cell_types in types_by_key.items()
    )


def _parse_regular_lines(lines: list[str], schema: pa.Schema) -> pa.Table | None:
    """Parse `lines` with Arrow. Return None unless each is one object of `schema`."""
    text = "".join(lines)
    if not len(schema) or text.count("{") != len(lines):
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(text.encode()),
            pyarrow.json.ReadOptions(block_size=_ARROW_BLOCK_BYTES),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)  # an escaped surrogate becomes invalid UTF-8
    except pa.ArrowInvalid:
        return None
    is_regular = len(table) == len(lines) and not any(map(_has_large_numbers, table.columns))
    return table if is_regular else None


def _has_large_numbers(cells: pa.ChunkedArray) -> bool:
    """Return whether `cells` may have an integer that float64 would round."""
    if cells.type not in (pa.int64(), pa.float64()):
        return False
    return any(abs(bound or 0) >= 2**53 for bound in pc.min_max(cells).as_py().values())


class JsonLinesSource(TextSource):
    def __init__(self, name: str, options: ReadOptions, path: Path) -> None:
        super().__init__(name, options, path)
        first_line = next((line for line in self.iter_lines() if not line.isspace()), "")
        self._array = self._read_array() if first_line.lstrip().startswith("[") else None
        types_by_key: dict[str, CellTypes] = {}
        for block in self._iter_blocks(lambda: _build_known_schema(types_by_key)):
            if isinstance(block, list):
                for key in dict.fromkeys(chain.from_iterable(block)):
                    cell_types = collect_cell_types(_get_values(block, key))
                    types_by_key.setdefault(key, set()).update(cell_types)
        if not types_by_key:
            raise DataError(f"{name} is empty. It needs one JSON object for each row.")
        self.schema = pa.schema(
            [(key, select_arrow_type(cell_types)) for key, cell_types in types_by_key.items()]
        )
        self.untyped_column_indices = find_mixed_columns(types_by_key.values())

    def iter_batches(self) -> Batches:
        for block in self._iter_blocks(lambda: self.schema):
            if isinstance(block, pa.Table):
                yield from block.combine_chunks().to_batches()
                continue
            columns = [
                build_array(_get_values(block, key), data_type)
                for key, data_type in zip(self.schema.names, self.schema.types, strict=True)
            ]
            yield pa.record_batch(columns, schema=self.schema)

    def _read_array(self) -> list[_Record]:
        text = "".join(self.iter_lines())
        try:
            return msgspec.convert(json.loads(text), list[_Record])
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise DataError(
                f"{self.name} is not a JSON array of objects ({error}). It needs one object for "
                'each row, as in [{"x": 1, "y": null}].'
            ) from None

    def _iter_blocks(
        self, get_schema: Callable[[], pa.Schema]
    ) -> Iterator[pa.Table | list[_Record]]:
        """Yield each block as a table if it fits `get_schema()`, and otherwise as records."""
        if self._array is not None:
            yield from map(list, batched(self._array, BATCH_ROWS, strict=False))
            return
        first_line_number = 1
        for lines in self.iter_line_blocks(BLOCK_CHARACTERS):
            if table := _parse_regular_lines(lines, get_schema()):
                yield table
            elif records := self._decode_lines(lines, first_line_number):
                yield records
            first_line_number += len(lines)

    def _decode_lines(self, lines: list[str], first_line_number: int) -> list[_Record]:
        try:
            return list(map(_DECODER.decode, lines))
        except msgspec.DecodeError, ValueError, RecursionError:
            return list(self._decode_irregular_lines(lines, first_line_number))

    def _decode_irregular_lines(
        self, lines: list[str], first_line_number: int
    ) -> Iterator[_Record]:
        for line_number, line in enumerate(lines, first_line_number):
            if line.isspace():
                continue
            try:
                yield _decode_record(line)
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                raise DataError(
                    f"Line {line_number:,} of {self.name} is not one JSON object ({error}). "
                    'JSON Lines has one on each line, such as {"x": 1, "y": null}.'
                ) from None
