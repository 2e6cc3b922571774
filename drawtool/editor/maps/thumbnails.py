"""Thumbnails of the image files that a table names, from permitted directories only."""

import io
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from drawtool.tables import Table
from drawtool.tables.samples import SampleTable
from rules.data.columns import find_column
from rules.embeddings.images import (
    IMAGE_DIRECTORY_KEY,
    IMAGE_SUFFIXES,
    has_image_paths,
    read_image,
    resolve_image_path,
)
from rules.embeddings.inputs import read_texts
from rules.errors import DataError
from rules.model.base_drawing import BaseDrawing

THUMBNAIL_SIZES = {"small": 160, "large": 640}  # pixels along the longer side

_JPEG_QUALITY = 88
_SAMPLE_ROWS = 1_000


@dataclass(frozen=True)
class ImageFiles:
    """The files under `roots`. `attributes` are those of the frame, for its relative paths.

    `column` is the column of paths that the user named, if any.
    """

    column: str | None
    roots: tuple[Path, ...]
    attributes: Mapping[Hashable, Any]

    @classmethod
    def from_table(cls, table: Table, column: str | None = None, root: Path | None = None) -> Self:
        """Permit `root` and the table's directory, which for a frame is the working directory."""
        if root and not root.is_dir():
            raise DataError(f"There is no directory {root} to read images from.")
        if column is not None:
            column = find_column(column, table.frame.columns)
            if not has_image_paths(table.frame[column]):
                raise DataError(
                    f"Column {column!r} has no image paths. Its cells must end in one of "
                    f"{', '.join(IMAGE_SUFFIXES)}."
                )
        default_directory = table.source.path.parent if table.source.path else ""
        attributes = {IMAGE_DIRECTORY_KEY: default_directory, **table.frame.attrs}
        samples = table.samples if isinstance(table, SampleTable) else ()
        sample_directories = {source.image_directory for source, _ in samples}
        directories = (attributes[IMAGE_DIRECTORY_KEY], root, *sample_directories)
        roots = tuple(Path(path).resolve() for path in directories if path is not None)
        return cls(column, roots, attributes)

    def find_column(self, drawing: BaseDrawing, frame: pd.DataFrame) -> str | None:
        """Return the column to show thumbnails of: `column`, or else that of a map of images."""
        names = (reference.columns[0] for reference in drawing.maps if reference.kind == "image")
        name = self.column or next(names, None)
        return name and find_column(name, frame.columns)

    def resolve_path(self, cell: str) -> Path | None:
        """Return the path for `cell` without `..` or links, or None if it is outside `roots`."""
        try:
            path = resolve_image_path(cell, self.attributes).resolve()
        except DataError, OSError, ValueError:
            return None
        return path if any(map(path.is_relative_to, self.roots)) else None

    def check_cells(self, cells: pd.Series[Any]) -> None:
        """Raise `DataError` if one of `cells` names a file outside `roots`."""
        for cell in filter(None, read_texts(cells.drop_duplicates())):
            if self.resolve_path(cell) is None:
                resolve_image_path(cell, self.attributes)  # raises if `cell` has no base directory
                raise DataError(
                    f"The image {cell[:200]!r} is outside the table's directory. To read it, "
                    "name a directory that contains it with --image-root."
                )

    def describe_forbidden_cell(self, drawing: BaseDrawing, frame: pd.DataFrame) -> str | None:
        """Return a warning if a sample of `frame` has an image whose thumbnail is refused."""
        try:
            if column := self.find_column(drawing, frame):
                self.check_cells(frame[column].iloc[:: max(1, len(frame) // _SAMPLE_ROWS)])
        except DataError as error:
            return str(error)
        return None

    def check_maps(self, drawing: BaseDrawing, frame: pd.DataFrame) -> None:
        """Raise `DataError` if a map of `drawing` would read a file outside `roots`."""
        for reference in drawing.maps:
            if reference.kind == "image":
                self.check_cells(frame[find_column(reference.columns[0], frame.columns)])

    def render_thumbnail(self, cell: str, size: int) -> bytes | None:
        """Return a JPEG of at most `size` pixels a side, or None if `cell` is no permitted image.

        Only the decoded pixels are sent, never the file's own bytes or metadata.
        """
        path = self.resolve_path(cell) if cell.lower().endswith(IMAGE_SUFFIXES) else None
        image = read_image(path, size) if path else None
        if image is None:
            return None
        image.thumbnail((size, size))
        image.info.clear()  # Pillow would copy the comment
        buffer = io.BytesIO()
        image.save(buffer, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
        return buffer.getvalue()
