"""Write batches as CSV or Parquet."""

import base64
import codecs
from abc import ABC, abstractmethod
from typing import BinaryIO, Self

import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet as pq

from drawtool.tables.parsing.cells import format_column
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.parsing.text import contains_any, get_data_buffer
from drawtool.tables.source import UNTYPED_METADATA_KEY, Source

MAX_SHEET_ROWS = 1_048_575  # here, so that the page can read it without importing XlsxWriter


class Writer(ABC):
    """Writes batches of `schema`: the columns of `source`, then the added columns.

    `hints` are the drawing's reading options, for a format that stores parsed values.
    """

    def __init__(
        self, file: BinaryIO, source: Source, schema: pa.Schema, hints: ParsingHints
    ) -> None:
        self.file, self.source, self.schema, self.hints = file, source, schema, hints
        self.write_header()

    @staticmethod
    def escape_formulas(values: pa.Array) -> pa.Array:
        """Escape the `values` of an added column, so that no spreadsheet evaluates them."""
        return values

    @abstractmethod
    def write_header(self) -> None: ...

    @abstractmethod
    def write_batch(self, batch: pa.RecordBatch) -> None: ...

    @abstractmethod
    def finalize_file(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.finalize_file()


class CsvWriter(Writer):
    """Writes UTF-8 with minimal quoting. Arrow's CSV writer quotes either all strings or none."""

    @property
    def separator(self) -> str:
        # Semicolons are preserved, because the cells may contain decimal commas.
        return ";" if self.source.separator == ";" else ","

    @staticmethod
    def escape_formulas(values: pa.Array) -> pa.Array:
        """Prefix each formula with an apostrophe. `-1` and a lone `+` are not formulas."""
        if values.type != pa.string() or not contains_any(values, b"=", b"+", b"-", b"@"):
            return values
        is_formula = pc.match_substring_regex(values, r"(?s)^\s*[-+=@].")
        is_number = pc.match_substring_regex(values, r"^\s*[-+]\d+([.,]\d+)?\s*$")
        escaped = pc.binary_join_element_wise("'", values, "")
        return pc.if_else(pc.and_not(is_formula, is_number), escaped, values)

    def write_header(self) -> None:
        if self.source.encoding != "utf-8":  # probably from Excel, which needs a BOM for UTF-8
            self.file.write(codecs.BOM_UTF8)
        self._write_lines([pa.array([name]) for name in self.schema.names])

    def write_batch(self, batch: pa.RecordBatch) -> None:
        self._write_lines([format_column(column) for column in batch.columns])

    def finalize_file(self) -> None:
        self.file.flush()

    def _write_lines(self, columns: list[pa.Array]) -> None:
        *leading_columns, last_column = map(self._quote_cells, columns)
        last_column = pc.binary_join_element_wise(last_column, "", "\n", null_handling="replace")
        lines = pc.binary_join_element_wise(
            *leading_columns, last_column, self.separator, null_handling="replace"
        )
        self.file.write(get_data_buffer(lines))

    def _quote_cells(self, text: pa.Array) -> pa.Array:
        if not contains_any(text, self.separator.encode(), b'"', b"\n", b"\r"):
            return text
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(text, f'[{self.separator}"\n\r]'), quoted, text)


class TsvWriter(CsvWriter):
    separator = "\t"


class ParquetWriter(Writer):
    def write_header(self) -> None:
        schema = self.schema
        if len(set(schema.names)) < len(schema):  # Parquet readers reject duplicate names
            for index, name in enumerate(self.source.column_names):
                schema = schema.set(index, schema.field(index).with_name(name))
        if not self.source.is_typed:
            schema = schema.with_metadata({UNTYPED_METADATA_KEY: b"true"})
        # Dictionary encoding of high-cardinality columns dominates the run time, so limit it.
        # Statistics would double the time of writing the added text, and rarely prune a scan.
        self._writer = pq.ParquetWriter(
            self.file,
            schema,
            dictionary_pagesize_limit=1 << 17,
            write_statistics=schema.names[: len(self.source.schema)],
            store_schema=False,
        )
        self._store_schema(schema)

    def _store_schema(self, schema: pa.Schema) -> None:
        """Declare the added text as strings, which are stored exactly as its dictionaries are."""
        for index in range(len(self.source.schema), len(schema)):
            if pa.types.is_dictionary((field := schema.field(index)).type):
                schema = schema.set(index, field.with_type(field.type.value_type))
        self._writer.add_key_value_metadata(
            {**(schema.metadata or {}), b"ARROW:schema": base64.b64encode(schema.serialize())}
        )

    def write_batch(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(pa.record_batch(batch.columns, schema=self._writer.schema))

    def finalize_file(self) -> None:
        self._writer.close()
