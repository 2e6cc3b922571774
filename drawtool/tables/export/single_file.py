"""Streaming export of one table's raw cells and label columns to a file."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from drawtool.tables.export.label_counts import Tally
from drawtool.tables.export.labeller import ExtraColumns, Labeller, TargetColumn
from drawtool.tables.export.writers import CsvWriter, ParquetWriter, TsvWriter, Writer
from drawtool.tables.options import ReadOptions
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.readers.registry import get_format_suffix, open_source, translate_arrow_errors
from drawtool.tables.readers.textfile import COMPRESSIONS
from drawtool.tables.source import Source
from drawtool.tables.table import Table
from rules.drawing import Drawing
from rules.errors import DataError
from rules.matching.drawn_values import get_stored_means
from rules.utils.atomic_write import replace_file_atomically
from rules.utils.parallel import prefetch_items
lazy from drawtool.tables.export.source_scan import SourceScan
lazy from drawtool.tables.export.workbook_writer import WorkbookWriter
lazy from rules.analysis.inputs.table_scan import FrameScan
lazy from rules.analysis.inputs.value_fit import fit_values_in_batches

WRITABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")

type ProgressCallback = Callable[[float], object]
type Destination = str | os.PathLike[str] | BinaryIO


def write_labelled(
    drawing: Drawing,
    table: Table | Source,
    out: Destination,
    *,
    outliers: bool = False,
    counts: bool = False,
    progress: ProgressCallback | None = None,
) -> Tally:
    """Write every row and cell of `table` unchanged, plus `drawn_label` and `drawn_regions`.

    `out` is a path whose extension selects the format, or a binary stream that receives CSV.
    A table that was read from a file is reread from it, so that file must still have its values.
    `progress` is called with the completed fraction.
    """
    if isinstance(table, Table):
        table = table.reload_if_touched()
    source = table.source if isinstance(table, Table) else table
    source.check_file_unchanged()
    if isinstance(table, Table):
        source = table.open_source_for_drawing(drawing)
    fitted = _fit_missing_values(drawing, table)
    extra_columns = ExtraColumns(outliers, counts, filled=has_missing_targets(drawing, source))
    tally = export_source(fitted or drawing, source, out, extra_columns, progress)
    if fitted:
        tally.notes.append(
            "The drawing holds no values, so drawn_value has the means of this table's visible "
            "rows. Open it once in the editor to store them for other tables."
        )
    return tally


def _fit_missing_values(drawing: Drawing, table: Table | Source) -> Drawing | None:
    """Return `drawing` with values if it lacks them, unless `table` is plainly other data."""
    if not (drawing.predicts_values and drawing.regions) or get_stored_means(drawing):
        return None
    scan = FrameScan(table.frame) if isinstance(table, Table) else SourceScan(table)
    return fit_values_in_batches(drawing, scan)


def is_labelled_table(path: Path) -> bool:
    """Return whether the file at `path` has the columns that `write_labelled` always adds."""
    try:
        source = open_source(path, ReadOptions(header_row="1", footer_rows="0"))
    except DataError:
        return False
    return {"drawn_label", "drawn_regions"} <= set(source.schema.names)


def has_missing_targets(drawing: Drawing, source: Source) -> bool:
    with translate_arrow_errors(source.name):
        target = TargetColumn.from_source(drawing, source)
        return bool(target and target.has_missing_values())


def export_source(
    drawing: Drawing,
    source: Source,
    out: Destination,
    extra_columns: ExtraColumns,
    progress: ProgressCallback | None = None,
) -> Tally:
    with translate_arrow_errors(source.name), _open_output(out, source) as (file, writer_class):
        labeller = Labeller(drawing, source, extra_columns, writer_class.escape_formulas)
        # Pipeline: one batch is labelled while the next is read and the previous one is written.
        with (
            writer_class(
                file, source, labeller.schema, ParsingHints.from_drawing(drawing)
            ) as writer,
            ThreadPoolExecutor(1) as executor,
        ):
            pending_write: Future[None] = executor.submit(lambda: None)
            for labelled in labeller.label_batches(prefetch_items(source.iter_batches())):
                pending_write.result()
                pending_write = executor.submit(writer.write_batch, labelled)
                if progress:
                    progress(source.fraction_read)
            pending_write.result()
        source.check_file_unchanged()
    # A footer is found only at the end of the stream.
    labeller.tally.notes += [note for note in source.notes if note not in labeller.tally.notes]
    return labeller.tally


@contextmanager
def _open_output(out: Destination, source: Source) -> Iterator[tuple[BinaryIO, type[Writer]]]:
    if not isinstance(out, str | os.PathLike):
        yield out, CsvWriter
        return
    path = Path(out)
    if source.path and path.exists() and path.samefile(source.path):
        raise DataError(f"{path} is the input, which is never replaced. Choose another name.")
    if path.exists() and not path.is_file():
        raise DataError(f"{path} is a folder or a device. Pass the path of an output file.")
    writer_class, compression = _select_writer_class(path), COMPRESSIONS.get(path.suffix.lower())
    with (
        replace_file_atomically(path) as temporary_path,
        pa.OSFile(bytes(temporary_path), "wb") as file,
    ):
        if not compression:
            yield file, writer_class
            return
        with pa.CompressedOutputStream(file, compression) as compressed:
            yield compressed, writer_class


def _select_writer_class(path: Path) -> type[Writer]:
    if text_writer := {".csv": CsvWriter, ".tsv": TsvWriter}.get(get_format_suffix(path)):
        return text_writer
    if path.suffix.lower() == ".parquet":
        return ParquetWriter
    if path.suffix.lower() == ".xlsx":
        return WorkbookWriter
    raise DataError(
        f"Cannot infer the output format from {path.name!r}. End the name in "
        f"{', '.join(WRITABLE_SUFFIXES)} or .csv.gz."
    )
