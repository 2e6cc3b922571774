"""Table input and output. Every import that needs pandas is lazy, to keep startup fast."""

from drawtool.tables.options import ReadOptions
lazy from drawtool.tables.export.label_counts import Tally
lazy from drawtool.tables.export.single_file import write_labelled
lazy from drawtool.tables.file_scan import scan_files
lazy from drawtool.tables.table import Table, read_table

__all__ = ["ReadOptions", "Table", "Tally", "read_table", "scan_files", "write_labelled"]
