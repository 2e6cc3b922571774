"""Selection of a file's reader by its extension."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from drawtool.tables.options import ReadOptions
from drawtool.tables.readers.textfile import COMPRESSIONS
from drawtool.tables.source import Source
from rules.errors import DataError

# Lazy, so that a format's library is imported only for a file in that format. A module-level table
# of these classes would import them all.
lazy from drawtool.tables.readers.columnar import FeatherSource, ParquetSource
lazy from drawtool.tables.readers.delimited import DelimitedSource
lazy from drawtool.tables.readers.jsonlines import JsonLinesSource
lazy from drawtool.tables.readers.workbook import WorkbookSource, read_sheet_names

_DELIMITED_SUFFIXES = {".csv", ".tsv", ".tab", ".txt"}
_JSON_LINES_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_PARQUET_SUFFIXES = {".parquet", ".pq"}
_FEATHER_SUFFIXES = {".feather", ".arrow", ".ipc"}
_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
READABLE_SUFFIXES = (
    _DELIMITED_SUFFIXES
    | _JSON_LINES_SUFFIXES
    | _PARQUET_SUFFIXES
    | _FEATHER_SUFFIXES
    | _WORKBOOK_SUFFIXES
)


def get_format_suffix(path: Path) -> str:
    """Return the lowercase suffix that identifies the format: `.csv` for `DATA.CSV.gz`."""
    is_compressed = path.suffix.lower() in COMPRESSIONS
    return (path.with_suffix("") if is_compressed else path).suffix.lower()


def open_source(path: Path, options: ReadOptions, name: str | None = None) -> Source:
    """Open `path`. A file with an unknown extension is read as delimited text."""
    name = name or path.name
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    if not path.is_file():
        file_type = "a directory" if path.is_dir() else "a pipe or a device"
        raise DataError(f"{path} is {file_type}. Pass the path of a regular file.")
    source_class = _select_source_class(get_format_suffix(path))
    with translate_arrow_errors(name):
        return source_class(name, options, path)


def list_sheet_names(path: Path) -> tuple[str, ...]:
    """Return the names of the sheets of `path`; none unless it is a readable workbook."""
    is_workbook = get_format_suffix(path) in _WORKBOOK_SUFFIXES and path.is_file()
    return read_sheet_names(path) if is_workbook else ()


def _select_source_class(suffix: str) -> Callable[[str, ReadOptions, Path], Source]:
    if suffix in _JSON_LINES_SUFFIXES:
        return JsonLinesSource
    if suffix in _PARQUET_SUFFIXES:
        return ParquetSource
    if suffix in _FEATHER_SUFFIXES:
        return FeatherSource
    if suffix in _WORKBOOK_SUFFIXES:
        return WorkbookSource
    return DelimitedSource


@contextmanager
def translate_arrow_errors(name: str) -> Iterator[None]:
    """Re-raise Arrow's errors for a corrupt file as a `DataError` that contains `name`."""
    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        if getattr(error, "errno", None):  # raised by the operating system, not by Arrow
            raise
        raise DataError(
            f"{name} is damaged, truncated, or not in the format of its extension. Save or copy "
            f"it again. ({' '.join(str(error).split())})"
        ) from None
