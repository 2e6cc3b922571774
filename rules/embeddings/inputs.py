"""The columns that a map reads, and their conversion to features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from rules.data.column_types import infer_column_type
from rules.data.columns import Columns, find_column
from rules.data.vectors import is_vector_column, parse_vectors
from rules.embeddings.images import (
    DESCRIPTOR_LENGTH,
    IMAGE_DIRECTORY_KEY,
    compute_descriptor,
    has_image_paths,
    resolve_image_path,
)
from rules.errors import DataError, format_values
from rules.utils.array_types import IndexArray
lazy from rules.embeddings.pretrained import load_model

MapKind = Literal["text", "vector", "numbers", "image"]

_SAMPLE_ROWS = 200
_VECTOR_PATTERN = r"(?s)[\[({]? *[-+.\d][-+.\deE]*[,;\s]+[-+.\d][-+.,;\s\deE]*[\])}]?"


@dataclass(frozen=True)
class MapInput:
    """The `columns` of a map, their `kind`, and the pretrained `model` that reads them, if any."""

    kind: MapKind
    columns: tuple[str, ...]
    model: str | None = None

    @property
    def uses_ngrams(self) -> bool:
        return self.kind == "text" and self.model is None

    @property
    def chunk_size(self) -> int:
        """The rows to process between two progress reports."""
        return 32 if self.model else 256 if self.kind == "image" else 2048

    def create_reader(
        self, data: Columns, dimension: int | None = None
    ) -> Callable[[IndexArray], Any]:
        """Return a function from row indices to features: texts if `uses_ngrams`, else a matrix.

        `dimension` is the required length of vectors, by default that of the first.
        """
        if self.kind == "numbers":
            columns = [data.read_axis_numbers(name) for name in self.columns]
            return lambda indices: np.column_stack([column[indices] for column in columns])
        name = self.columns[0]
        cells = data.get_series(name)
        if self.kind == "vector":
            dimension = dimension or parse_vectors(_sample_cells(cells), name).shape[1]
            return lambda indices: parse_vectors(cells.iloc[indices], name, dimension)
        return lambda indices: self._convert_texts(read_texts(cells.iloc[indices]), data)

    def describe_readable_row(self, data: Columns) -> str:
        if self.kind == "numbers":
            return f"A row needs values in over half of {format_values(self.columns, 3)}."
        if self.kind == "image":
            directory = Path(data.attributes.get(IMAGE_DIRECTORY_KEY) or "").absolute()
            return f"{self.columns[0]!r} must name image files, relative to {directory}."
        return f"A row needs a value in {self.columns[0]!r}."

    def _convert_texts(self, texts: list[str], data: Columns) -> Any:
        if self.kind == "image":
            texts = [text and str(resolve_image_path(text, data.attributes)) for text in texts]
        if self.model:
            return load_model(self.model, self.kind).embed_cells(texts)
        if self.kind == "image":
            descriptors = [compute_descriptor(Path(text)) for text in texts]
            return np.reshape(descriptors, (-1, DESCRIPTOR_LENGTH))
        return texts


def read_texts(cells: pd.Series[Any]) -> list[str]:
    """Return `cells` as stripped strings, empty where missing."""
    return [
        "" if is_missing else str(cell).strip()
        for cell, is_missing in zip(cells.tolist(), cells.isna().tolist(), strict=True)
    ]


def infer_column_kind(cells: pd.Series[Any]) -> MapKind | None:
    """Return the kind of map that suits the column `cells`, or None if it has dates or no value."""
    sample = _sample_cells(cells)
    if sample.empty or infer_column_type(sample) == "date":
        return None
    if sample.dtype.kind in "fiub":
        return "numbers"
    if is_vector_column(sample):
        return "vector"
    if has_image_paths(sample):
        return "image"
    texts = pd.Series([text for text in read_texts(sample) if text], dtype="str")
    return "vector" if texts.str.fullmatch(_VECTOR_PATTERN).mean() > 0.5 else "text"


def expand_column_patterns(patterns: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the `names` that `patterns` select. A pattern is a name, or else a glob.

    >>> expand_column_patterns(["p*", "ID"], ["id", "p1", "p2"])
    ['p1', 'p2', 'id']
    """
    selected = []
    for pattern in patterns:
        matches = [] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]
        selected += matches or [find_column(pattern, names)]
    return list(dict.fromkeys(selected))


def resolve_input(
    data: Columns, patterns: Sequence[str], model: str | None = None, target: str | None = None
) -> MapInput:
    """Return the input for the columns of `data` that `patterns` select, other than `target`."""
    if not patterns:
        raise DataError("A map needs at least one column.")
    columns = [name for name in expand_column_patterns(patterns, data.names) if name != target]
    if not columns:
        raise DataError(f"A map cannot read the target {target!r}. Choose another column.")
    kinds = {name: infer_column_kind(data.get_series(name)) for name in columns}
    kind = kinds[columns[0]]
    if len(columns) > 1:
        if others := [name for name in columns if kinds[name] != "numbers"]:
            raise DataError(
                f"A map of several columns needs numbers in each, unlike {format_values(others)}. "
                "Choose numeric columns, or one column of text, vectors or image paths."
            )
        kind = "numbers"
    elif kind is None or kind == "numbers":
        raise DataError(
            f"Column {columns[0]!r} has no text, vectors or image paths. "
            "Choose such a column, or several numeric columns."
        )
    if model and kind not in ("text", "image"):
        raise DataError(
            f"The model {model!r} needs a column of text or image paths, "
            f"got {format_values(columns, 3)}."
        )
    if model and Path(model).expanduser().is_dir():
        model = str(Path(model).expanduser().resolve())
    return MapInput(kind, tuple(columns), model or None)


def _sample_cells(cells: pd.Series[Any]) -> pd.Series[Any]:
    indices = np.flatnonzero(cells.notna())
    return cells.iloc[indices[:: max(1, len(indices) // _SAMPLE_ROWS)]]
