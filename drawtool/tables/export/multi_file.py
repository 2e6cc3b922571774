"""Export of many files, one output per input, in this process or on a Dask cluster.

Both modes run the same task on each file, so their results are identical. The task writes its
output atomically, so it can be retried after a worker dies.
"""

import glob
import os
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from drawtool.tables.export.dask_cluster import MapFunction, connect_to_cluster
from drawtool.tables.export.label_counts import Tally
from drawtool.tables.export.labeller import ExtraColumns
from drawtool.tables.export.single_file import (
    WRITABLE_SUFFIXES,
    ProgressCallback,
    export_source,
    has_missing_targets,
)
from drawtool.tables.options import DEFAULT_READ_OPTIONS, ReadOptions
from drawtool.tables.readers.registry import READABLE_SUFFIXES, get_format_suffix
from drawtool.tables.readers.textfile import COMPRESSIONS
from drawtool.tables.recorded_options import open_source_for_drawing
from drawtool.tables.source import Source, format_count
from rules.drawing import Drawing
from rules.errors import DataError, format_values
from rules.utils.atomic_write import replace_path

# A rules file or its backup, which `draw` saves among the data files.
_DRAWING_FILE_PATTERN = re.compile(r"\.rules(\.[\d-]+)?\.json$")


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str  # the path relative to the input directory
    output_path: Path
    options: ReadOptions

    def open_source(self, drawing: Drawing) -> Source:
        return open_source_for_drawing(self.path, self.options, drawing, self.name)


def is_multi_file(path: Path) -> bool:
    """Return whether `path` is a directory or a glob pattern."""
    return path.is_dir() or (not path.exists() and glob.escape(str(path)) != str(path))


def has_several_files(input_paths: Sequence[Path]) -> bool:
    return len(input_paths) > 1 or is_multi_file(input_paths[0])


def write_labelled_directory(
    drawing: Drawing,
    input_path: str | os.PathLike[str] | Sequence[Path],
    output_directory: str | os.PathLike[str],
    options: ReadOptions = DEFAULT_READ_OPTIONS,
    *,
    outliers: bool = False,
    counts: bool = False,
    scheduler: str | None = None,
    progress: ProgressCallback | None = None,
) -> Tally:
    """Label the files of `input_path` (directories, globs or files), keeping relative paths.

    `output_directory` is created atomically. If its name has a format's extension, the files are
    written in that format. Dask workers must have both directories at the same paths.
    """
    input_paths = [Path(input_path)] if isinstance(input_path, str | os.PathLike) else input_path
    output_directory = Path(output_directory)
    root, paths = list_input_files(input_paths)
    with (
        _open_map_function(scheduler) as map_files,
        _create_directory_atomically(output_directory, input_paths) as staging_directory,
    ):
        files = []
        for path in paths:
            relative_path = path.relative_to(root)
            output_path = staging_directory / _derive_output_path(relative_path, output_directory)
            files.append(InputFile(path.resolve(), str(relative_path), output_path, options))
        _check_unique_outputs(files)
        for file in files:
            file.output_path.parent.mkdir(parents=True, exist_ok=True)
        # Computed over all files first, so that every output has the same columns.
        filled = bool(drawing.target) and any(
            list(map_files(partial(_scan_for_missing_targets, drawing), files))
        )
        label_file = partial(_label_file, drawing, ExtraColumns(outliers, counts, filled))
        tallies = {}
        for name, tally in map_files(label_file, files):
            tallies[name] = tally
            if progress:
                progress(len(tallies) / len(files))
        for temporary_path in staging_directory.rglob(".*.tmp"):  # left by a worker that died
            temporary_path.unlink()
    total = Tally()
    for file in files:
        total.add_counts(tallies[file.name])
    total.notes.append(f"The output is a directory of {format_count(len(files), 'file')}.")
    return total


def _scan_for_missing_targets(drawing: Drawing, file: InputFile) -> bool:
    return has_missing_targets(drawing, file.open_source(drawing))


def _label_file(
    drawing: Drawing, extra_columns: ExtraColumns, file: InputFile
) -> tuple[str, Tally]:
    source = file.open_source(drawing)
    return file.name, export_source(drawing, source, file.output_path, extra_columns)


def list_input_files(input_paths: Sequence[Path]) -> tuple[Path, list[Path]]:
    """Return the common directory of `input_paths`, and their distinct data files, sorted."""
    if len(input_paths) == 1 and is_multi_file(input_paths[0]):
        return _find_input_files(input_paths[0])
    roots, paths = [], dict[Path, Path]()
    for input_path in (Path(os.path.abspath(path)) for path in input_paths):  # noqa: PTH100 - keeps links
        if is_multi_file(input_path):
            root, files = _find_input_files(input_path)
        elif _DRAWING_FILE_PATTERN.search(input_path.name):  # the shell expanded `*`
            continue
        else:
            root, files = input_path.parent, [input_path]
        roots.append(root)
        for path in files:
            paths.setdefault(path.resolve(), path)
    if not paths:
        raise DataError(f"{format_values(map(str, input_paths))} are drawings, not data files.")
    return Path(os.path.commonpath(roots)), sorted(paths.values())


def _find_input_files(input_path: Path) -> tuple[Path, list[Path]]:
    """Return the root directory of `input_path`, and the sorted paths of its data files."""
    if input_path.is_dir():
        root = input_path
        # Spark and similar tools store metadata under names that start with _ or a dot.
        candidates = [
            path
            for path in root.rglob("*")
            if get_format_suffix(path) in READABLE_SUFFIXES - {".txt", ".json"}
            and not any(name.startswith(("_", ".", "~$")) for name in path.relative_to(root).parts)
        ]
    else:
        root = next(parent for parent in input_path.parents if parent.is_dir())
        matches = root.glob(str(input_path.relative_to(root)))
        candidates = [path for path in matches if not _DRAWING_FILE_PATTERN.search(path.name)]
    if paths := sorted(path for path in candidates if path.is_file()):
        return root, paths
    raise DataError(f"There are no data files at {input_path}. Pass a file, a directory or a glob.")


def _derive_output_path(relative_path: Path, output_directory: Path) -> Path:
    """Return the output path for the input `relative_path`, relative to `output_directory`."""
    is_compressed = relative_path.suffix.lower() in COMPRESSIONS
    uncompressed_path = relative_path.with_suffix("") if is_compressed else relative_path
    if (format_suffix := get_format_suffix(output_directory)) in WRITABLE_SUFFIXES:
        last_suffix = output_directory.suffix
        compression_suffix = last_suffix if last_suffix.lower() in COMPRESSIONS else ""
        return uncompressed_path.with_suffix(format_suffix + compression_suffix)
    if get_format_suffix(relative_path) in WRITABLE_SUFFIXES:
        return relative_path
    return uncompressed_path.with_suffix(".parquet")


def _check_unique_outputs(files: list[InputFile]) -> None:
    output_path, count = Counter(file.output_path for file in files).most_common(1)[0]
    if count > 1:
        names = format_values(file.name for file in files if file.output_path == output_path)
        raise DataError(f"{names} have the same output path. Select one of them with a glob.")


@contextmanager
def _create_directory_atomically(
    output_directory: Path, input_paths: Sequence[Path]
) -> Iterator[Path]:
    """Yield a staging directory, and rename it to `output_directory` on success."""
    target = output_directory.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise DataError(f"{output_directory} exists. The output directory must be new or empty.")
    for path in input_paths:
        if target.is_relative_to(path.resolve()):
            raise DataError(
                f"{output_directory} is inside the input, {path}. Choose a directory outside it."
            )
    staging_directory = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        staging_directory.mkdir()
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(output_directory)) from None
    try:
        yield staging_directory
        if target.exists():
            target.rmdir()
        replace_path(staging_directory, target)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)


def _open_map_function(scheduler: str | None) -> AbstractContextManager[MapFunction]:
    if scheduler is None:
        return nullcontext(map)
    return connect_to_cluster(scheduler, required_module=__name__)
