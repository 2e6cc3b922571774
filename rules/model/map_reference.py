"""A drawing's reference to a map file."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from rules.data.columns import Columns
from rules.embeddings.inputs import MapInput, MapKind, resolve_input
from rules.embeddings.map_file import MapFile, find_loaded_file
from rules.errors import DataError, DrawingError
from rules.model.base import FrozenModel, check_condition, check_unique
from rules.utils.array_types import FloatArray
lazy from rules.embeddings.fitted_map import FittedMap, ProgressCallback, ignore_progress


class MapReference(FrozenModel, frozen=True, dict=True, cache_hash=True):
    """Names the map in `file`, beside the drawing, and the `columns` and `model` that it reads.

    A reference keeps the content of its file in memory once that is fitted or loaded.
    """

    file: str
    sha256: str
    kind: MapKind
    columns: tuple[str, ...]
    model: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_condition(
            re.fullmatch("[0-9a-f]{64}", self.sha256),
            f"`sha256` must be 64 hexadecimal digits, got {self.sha256[:80]!r}",
        )
        # With the digest in the name, saving a drawing cannot overwrite another drawing's map.
        suffix = _format_suffix(self.sha256)
        check_condition(
            re.fullmatch(rf"[\w-]{{1,60}}{re.escape(suffix)}", self.file),
            f"A map's `file` must be a name without a directory that ends in {suffix!r}, "
            f"from its `sha256`, got {self.file[:120]!r}",
        )
        check_condition(
            len(self.columns) > 1 if self.kind == "numbers" else len(self.columns) == 1,
            f"A map of kind {self.kind!r} cannot have {len(self.columns)} `columns`",
        )
        check_unique(self.columns, "column")
        if map_file := find_loaded_file(self.sha256):
            self.attach_file(map_file)

    @classmethod
    def fit(
        cls,
        X: Any,
        columns: str | Sequence[str],
        *,
        model: str | None = None,
        target: str | None = None,
        on_progress: ProgressCallback | None = None,
    ) -> Self:
        """Fit a map on the rows of `X`, which must not include holdout rows.

        `columns` are names or globs, and never select `target`. `on_progress` receives the name of
        each step and the fraction of it that is done; an exception that it raises cancels the fit.
        """
        data = Columns.from_data(X)
        if not len(data):
            raise DataError("There are no rows to fit a map on.")
        patterns = [columns] if isinstance(columns, str) else columns
        map_input = resolve_input(data, patterns, model, target)
        fitted_map = FittedMap.fit(map_input, data, on_progress or ignore_progress)
        map_file = MapFile.from_arrays(fitted_map.to_arrays())
        name = map_input.kind + _format_suffix(map_file.sha256)
        return cls(name, map_file.sha256, map_input.kind, map_input.columns, map_input.model)

    @property
    def title(self) -> str:
        return self.columns[0] if len(self.columns) == 1 else f"{len(self.columns)} columns"

    @property
    def embedding_width(self) -> int:
        return int(self.map_file.fitted_map.layout.landmarks.shape[1])

    @cached_property
    def map_file(self) -> MapFile:
        if map_file := find_loaded_file(self.sha256):
            return map_file
        raise DrawingError(
            f"The drawing needs the map file {self.file}, which is not loaded. Open the drawing "
            "from the directory that has both files, or from its .zip download."
        )

    def attach_file(self, map_file: MapFile) -> None:
        """Keep `map_file` in memory with this reference, after checking its digest."""
        check_condition(
            map_file.sha256 == self.sha256,
            f"The map file {self.file} has changed: its SHA-256 is not the one in the drawing. "
            "Restore the file that was saved with the drawing",
        )
        self.__dict__["map_file"] = map_file

    def compute_points(self, X: Any, on_progress: ProgressCallback | None = None) -> FloatArray:
        """Return the x and y of each row of `X`, NaN if unplaceable. `Columns` cache the result."""
        data = Columns.from_data(X)
        return data.compute_once(
            self,
            lambda: self.map_file.fitted_map.compute_points(
                self._input, data, on_progress or ignore_progress
            ),
        )

    def compute_embeddings(
        self, X: Any, on_progress: ProgressCallback | None = None
    ) -> NDArray[np.float32]:
        """Return the vector from which each row of `X` gets its point, NaN if it has none."""
        return self.map_file.fitted_map.compute_embeddings(
            self._input, Columns.from_data(X), on_progress or ignore_progress
        )

    @property
    def _input(self) -> MapInput:
        return MapInput(self.kind, self.columns, self.model)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_reference, (msgspec.structs.astuple(self), find_loaded_file(self.sha256))


def _restore_reference(fields: tuple[Any, ...], map_file: MapFile | None) -> MapReference:
    """Unpickle a reference. `map_file` is an argument so that it is loaded during the call."""
    return MapReference(*fields)


def _format_suffix(sha256: str) -> str:
    return f".{sha256[:12]}.map.npz"
