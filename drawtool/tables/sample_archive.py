"""The labelled files of a `SampleTable`, in one ZIP archive."""

import tempfile
import zipfile
from pathlib import Path

from drawtool.tables.export.multi_file import list_input_files, write_labelled_directory
from drawtool.tables.export.single_file import ProgressCallback
from drawtool.tables.samples import SampleTable
from rules.drawing import Drawing
from rules.errors import DataError


def write_labelled_archive(
    drawing: Drawing, table: SampleTable, path: Path, file_format: str, progress: ProgressCallback
) -> None:
    """Write to `path` the files that `drawtool apply` gives, in the format `file_format`."""
    sources = [sample.source for sample in table.samples]
    if list_input_files(table.input_paths)[1] != [source.path for source in sources]:
        raise DataError(f"Files have been added to or removed from {table.name}. Open it again.")
    for source in sources:
        source.check_file_unchanged()
    with tempfile.TemporaryDirectory(dir=path.parent) as temporary_directory:
        directory = Path(temporary_directory, f"labelled.{file_format}")
        write_labelled_directory(drawing, table.input_paths, directory, progress=progress)
        with zipfile.ZipFile(path, "w") as archive:
            for file_path in sorted(directory.rglob("*")):
                archive.write(file_path, file_path.relative_to(directory))
