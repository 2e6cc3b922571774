"""Streams files to the analyses in `rules`, parsed as `drawtool apply` parses them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import override

from drawtool.tables.export.multi_file import has_several_files, list_input_files
from drawtool.tables.export.source_scan import SourceScan
from drawtool.tables.options import DEFAULT_READ_OPTIONS, ReadOptions
from drawtool.tables.recorded_options import open_source_for_drawing
from drawtool.tables.source import Source
from rules.analysis.inputs.table_scan import ColumnKinds, TableScan
from rules.data.columns import Columns
from rules.drawing import Drawing
from rules.errors import DataError

type ProgressCallback = Callable[[float], object]


def scan_files(
    *paths: str | os.PathLike[str],
    options: ReadOptions = DEFAULT_READ_OPTIONS,
    progress: ProgressCallback | None = None,
    is_new_data: bool = False,
) -> list[FileScan]:
    """Return files, directories or globs as one table, which an analysis reads in batches.

    `progress` is called with the fraction of the current file that has been read. With
    `is_new_data`, a file that cannot be told from an extract of the sealed table is used whole.
    """
    input_paths = [Path(path) for path in paths]
    if not input_paths:
        raise DataError("Pass at least one file, directory or glob.")
    if has_several_files(input_paths):
        root, files = list_input_files(input_paths)
    else:
        root, files = input_paths[0].parent, input_paths
    scans = [FileScan(path, str(path.relative_to(root)), options, progress) for path in files]
    for scan in scans:
        scan.is_new_data = is_new_data
    return scans


class FileScan(TableScan):
    """One file, read with `options` and with those that a drawing records."""

    def __init__(
        self, path: Path, name: str, options: ReadOptions, progress: ProgressCallback | None
    ) -> None:
        self.path, self.name, self._options, self._progress = path, name, options, progress
        self._column_names: dict[Drawing, list[str]] = {}
        self._first_signature: tuple[int, int] | None = None

    @override
    def list_columns(self, drawing: Drawing) -> list[str]:
        if drawing not in self._column_names:
            self._column_names[drawing] = self._open_source(drawing).column_names
        return self._column_names[drawing]

    @override
    def iter_frames(self, drawing: Drawing, columns: ColumnKinds) -> Iterator[Columns]:
        source = self._open_source(drawing)
        scan = SourceScan(source)
        for data in scan.iter_frames(drawing, columns):
            yield data
            if self._progress:
                self._progress(source.fraction_read)
        self._check_unchanged()
        self.notes = scan.notes

    def _open_source(self, drawing: Drawing) -> Source:
        """Return a new source, so that the workbooks of many files are not all kept in memory."""
        source = open_source_for_drawing(self.path, self._options, drawing, self.name)
        self._check_unchanged()
        return source

    def _check_unchanged(self) -> None:
        status = self.path.stat()
        signature = (status.st_size, status.st_mtime_ns)
        self._first_signature = self._first_signature or signature
        if signature != self._first_signature:
            raise DataError(f"{self.name} changed while it was being read. Run the analysis again.")
