"""Reads and writes the map files of a drawing: beside it, or with it in a ZIP archive."""

import io
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from rules.embeddings.map_file import MAX_MAP_BYTES, MapFile
from rules.errors import DrawingError
from rules.model.base import check_condition
from rules.model.base_drawing import BaseDrawing
from rules.utils.atomic_write import replace_file_atomically


def load_maps(drawing: BaseDrawing, source: str, open_file: Callable[[str], IO[bytes]]) -> None:
    """Attach to each map of `drawing`, read from `source`, the content that `open_file` gives."""
    map_files: dict[str, MapFile] = {}
    try:
        for reference in [axis.map for chart in drawing.charts for axis in chart.axes if axis.map]:
            if reference.file not in map_files:
                map_files[reference.file] = _read_map_file(reference.file, open_file)
            reference.attach_file(map_files[reference.file])
    except DrawingError as error:
        raise DrawingError(f"Cannot read the drawing in {source}. {error}.") from None


def save_maps(drawing: BaseDrawing, directory: Path) -> None:
    """Write each map of `drawing` that `directory` does not already have."""
    for reference in drawing.maps:
        path, content = directory / reference.file, reference.map_file.content
        with suppress(FileNotFoundError):
            if path.stat().st_size == len(content) and path.read_bytes() == content:
                continue
        with replace_file_atomically(path) as temporary_path:
            temporary_path.write_bytes(content)


def build_archive(drawing: BaseDrawing, json_name: str, json_content: bytes) -> bytes:
    """Return a ZIP archive of the maps of `drawing`, and of `json_content` as `json_name`."""
    contents = {reference.file: reference.map_file.content for reference in drawing.maps}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in ({json_name: json_content} | contents).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _read_map_file(name: str, open_file: Callable[[str], IO[bytes]]) -> MapFile:
    try:
        with open_file(name) as file:
            content = file.read(MAX_MAP_BYTES + 1)
    except FileNotFoundError, KeyError:
        raise DrawingError(
            f"Its map file {name} is missing. Keep that file beside the drawing, or use the "
            ".zip download, which has both"
        ) from None
    check_condition(
        len(content) <= MAX_MAP_BYTES,
        f"The map file {name} is over the limit of {MAX_MAP_BYTES // 2**20} MB",
    )
    return MapFile.from_bytes(content)
