"""Sources with typed columns: Parquet, Feather and in-memory frames."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
lazy import narwhals as nw
lazy import pyarrow.parquet as pq

from drawtool.tables.options import ReadOptions
from drawtool.tables.parsing.cells import build_array, collect_cell_types, select_arrow_type
from drawtool.tables.source import (
    BATCH_ROWS,
    SAMPLE_ROWS,
    UNTYPED_METADATA_KEY,
    Batches,
    ReadPlan,
    Source,
)
from rules.data.frames import convert_to_arrow, list_index_columns
from rules.embeddings.images import IMAGE_DIRECTORY_KEY
from rules.errors import DataError

_BATCH_BYTES = 1 << 25


class ParquetSource(Source):
    path: Path

    def __init__(self, name: str, options: ReadOptions, path: Path) -> None:
        super().__init__(name, options, path)
        self._int96_unit = self._select_int96_unit()
        with self._open_file() as file:
            self.schema = _replace_view_types(file.schema_arrow)
            self._has_views = self.schema != file.schema_arrow
        self.is_typed = UNTYPED_METADATA_KEY not in (self.schema.metadata or {})

    def _select_int96_unit(self) -> str:
        """Return the unit for the INT96 timestamps of Spark and Hive.

        Nanoseconds overflow outside the years 1678 to 2261, so they are used only where needed.
        """
        with self._open_file("us") as file:
            names = [column.path for column in file.schema if column.physical_type == "INT96"]
            names = [name for name in names if name in file.schema_arrow.names]
        if not names:
            return "us"
        has_nanoseconds = any((ticks % 1000).any() for ticks in self._iter_ticks(names, "ns"))
        if has_nanoseconds and all(
            (abs(ticks) < 2**63 // 1000).all() for ticks in self._iter_ticks(names, "us")
        ):
            return "ns"
        return "us"

    def _iter_ticks(self, names: list[str], unit: str) -> Iterator[Any]:
        """Yield the non-null timestamps of the columns `names`, as NumPy arrays of `unit`."""
        with self._open_file(unit) as file:
            for batch in file.iter_batches(columns=names):
                for cells in batch.columns:
                    yield cells.drop_null().cast(pa.int64()).to_numpy()

    def _open_file(
        self, int96_unit: str | None = None, read_dictionary: list[str] | None = None
    ) -> pq.ParquetFile:
        # Without a buffer, or with pre-buffering, memory grows with the size of the file.
        return pq.ParquetFile(
            pa.OSFile(bytes(self.path)),
            buffer_size=1 << 20,
            pre_buffer=False,
            read_dictionary=read_dictionary,
            coerce_int96_timestamp_unit=int96_unit or self._int96_unit,
        )

    def read_columns(self, plan: ReadPlan | None) -> list[pa.ChunkedArray]:
        # In one chunk, the offsets of a nested column can overflow.
        if plan is None or self._has_views or any(map(pa.types.is_nested, self.schema.types)):
            return super().read_columns(plan)
        names = [self.schema.field(index).name for index in plan.dictionary_columns]
        with self._open_file(read_dictionary=names) as file:
            columns = list(file.read().columns)
        self.fraction_read = 1.0
        return columns

    def iter_column_chunks(self, column_index: int) -> Iterator[pa.Array]:
        name = self.schema.names[column_index]
        # Selecting by name also matches duplicate names, and a dotted name matches struct fields.
        if self.schema.names.count(name) > 1 or "." in name:
            return super().iter_column_chunks(column_index)
        return (batch.column(0) for batch in self.iter_batches([name]))

    def iter_batches(self, columns: list[str] | None = None) -> Batches:
        with self._open_file() as file:
            row_count, rows_read = file.metadata.num_rows, 0
            for batch in file.iter_batches(self._batch_size, columns=columns):
                rows_read += batch.num_rows
                self.fraction_read = rows_read / row_count
                yield batch.cast(_replace_view_types(batch.schema)) if self._has_views else batch

    @cached_property
    def _batch_size(self) -> int:
        """The rows per batch, limited to about `_BATCH_BYTES`.

        The metadata understates the size of dictionary-encoded text, so a sample is measured too.
        """
        with self._open_file() as file:
            metadata = file.metadata
            total_bytes = sum(
                metadata.row_group(index).total_byte_size
                for index in range(metadata.num_row_groups)
            )
            row_bytes = total_bytes // max(metadata.num_rows, 1)
            for sample in islice(file.iter_batches(SAMPLE_ROWS // 10), 1):
                row_bytes = max(row_bytes, sample.nbytes // sample.num_rows)
        return min(BATCH_ROWS, 1 + _BATCH_BYTES // max(row_bytes, 1))


class FeatherSource(Source):
    path: Path
    is_typed = True

    def __init__(self, name: str, options: ReadOptions, path: Path) -> None:
        super().__init__(name, options, path)
        with pa.OSFile(bytes(path)) as file:
            self.schema = _replace_view_types(pa.ipc.open_file(file).schema)

    def iter_batches(self) -> Batches:
        with pa.OSFile(bytes(self.path)) as file:
            reader = pa.ipc.open_file(file)
            for index in range(reader.num_record_batches):
                self.fraction_read = (index + 1) / reader.num_record_batches
                yield from (
                    pa.table(reader.get_batch(index)).cast(self.schema).to_batches(BATCH_ROWS)
                )


class MemorySource(Source):
    retains_cells = True

    def __init__(self, name: str, options: ReadOptions, path: Path | None = None) -> None:
        super().__init__(name, options, path)
        self._cells = pa.table({})

    def set_cells(self, cells: pa.Table) -> None:
        self.schema = _replace_view_types(cells.schema)
        self._cells = cells if self.schema == cells.schema else cells.cast(self.schema)

    def iter_batches(self) -> Batches:
        rows_read = 0
        for batch in self._cells.to_batches(BATCH_ROWS):
            rows_read += batch.num_rows
            self.fraction_read = rows_read / max(self._cells.num_rows, 1)
            yield batch


class FrameSource(MemorySource):
    is_typed = True

    def __init__(self, name: str, options: ReadOptions, frame: Any) -> None:
        super().__init__(name, options)
        if isinstance(frame, pd.DataFrame):
            self.set_cells(_convert_frame(frame))
            self.image_directory = frame.attrs.get(IMAGE_DIRECTORY_KEY)
        elif hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns"):
            self.set_cells(_convert_arrow_stream(frame))
        else:
            raise DataError(
                f"Expected a pandas, Polars or Arrow table, but got {type(frame).__name__}."
            )


def _replace_view_types(schema: pa.Schema) -> pa.Schema:
    """Replace `string_view`, which Polars uses and few Arrow kernels support, in `schema`."""
    fields = [field.with_type(_replace_view_type(field.type)) for field in schema]
    return pa.schema(fields, schema.metadata)


def _replace_view_type(data_type: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(data_type):
        return pa.dictionary(
            data_type.index_type, _replace_view_type(data_type.value_type), data_type.ordered
        )
    return pa.large_string() if data_type == pa.string_view() else data_type


def _convert_arrow_stream(frame: Any) -> pa.Table:
    if not nw.dependencies.is_polars_dataframe(frame):
        return pa.table(frame)
    columns = nw.from_native(frame, eager_only=True).iter_columns()
    return pa.table({column.name: convert_to_arrow(column) for column in columns})


def _convert_frame(frame: pd.DataFrame) -> pa.Table:
    if index_names := list_index_columns(frame):
        frame = frame.reset_index(index_names)
    # Copy, because Arrow would otherwise alias memory that the caller can mutate.
    columns = [_convert_series(column.copy()) for _, column in frame.items()]
    return pa.table(columns, names=[str(name) for name in frame.columns])


def _convert_series(column: pd.Series[Any]) -> pa.Array:
    if column.dtype == "category" and isinstance(column.cat.categories, pd.IntervalIndex):
        column = column.cat.rename_categories(str)  # Parquet cannot store `pd.cut` intervals
    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError:  # mixed types, or objects
        values = column.astype(object).where(column.notna(), None).tolist()
        return build_array(values, select_arrow_type(collect_cell_types(values)))
