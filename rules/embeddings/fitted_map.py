"""`FittedMap`: an encoder from features to embeddings, and a layout from embeddings to points.

Embeddings are integers, so every sum over them is exact, and a row's point does not depend on how
a matrix product is blocked.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import batched
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rules.data.columns import Columns
from rules.embeddings.inputs import MapInput
from rules.errors import DataError, format_values
from rules.utils.array_types import FloatArray
from rules.utils.lazy_dependencies import defer_sklearn_dependencies
from rules.utils.parallel import map_items
lazy from rules.embeddings.pretrained import load_model

with defer_sklearn_dependencies():
    from rules.embeddings.layout import Layout
    from rules.embeddings.linear_encoder import LinearEncoder
    from rules.embeddings.ngram_encoder import NgramEncoder

# Receives a description of the current step and the fraction of it that is done.
type ProgressCallback = Callable[[str, float], object]

_MAX_FITTED_TEXTS = 20_000  # n-grams need more rows, to cover the vocabulary
_MAX_FITTED_ROWS = 10_000
_MAX_FITTED_VALUES = 30_000_000
_CHUNKS_PER_SEARCH = 8


def ignore_progress(step: str, fraction: float) -> None:
    pass


@dataclass(frozen=True, eq=False)
class FittedMap:
    """`model_fingerprint` identifies the pretrained model, and is empty if there is none."""

    encoder: NgramEncoder | LinearEncoder
    layout: Layout
    model_fingerprint: FloatArray

    @classmethod
    def fit(cls, map_input: MapInput, data: Columns, on_progress: ProgressCallback) -> Self:
        """Fit on a fixed random sample of `data`. An exception from `on_progress` cancels it."""
        fingerprint = np.empty(0)
        if map_input.model:
            on_progress("Loading the model", 0.0)
            fingerprint = load_model(map_input.model, map_input.kind).fingerprint
        read_features = map_input.create_reader(data)
        sample = np.random.default_rng(0).permutation(len(data))[:_MAX_FITTED_TEXTS]
        if not map_input.uses_ngrams:
            width = read_features(sample[:1]).shape[1]
            sample = sample[: min(_MAX_FITTED_ROWS, _MAX_FITTED_VALUES // width)]
        chunks = [
            read_features(sample[rows])
            for rows in _iter_chunks(len(sample), map_input, "Reading rows", on_progress)
        ]
        on_progress("Fitting the embedding", 0.0)
        encoder: NgramEncoder | LinearEncoder
        if map_input.uses_ngrams:
            encoder = NgramEncoder.fit([text for chunk in chunks for text in chunk])
        else:
            is_numbers = map_input.kind == "numbers"
            encoder = LinearEncoder.fit(np.vstack(chunks), scales_columns=is_numbers)
        embeddings = []
        for index, chunk in enumerate(chunks):
            on_progress("Fitting the embedding", index / len(chunks))
            embeddings.append(encoder.encode(chunk))
        on_progress("Computing the layout", 0.0)
        try:
            layout = Layout.fit(np.vstack(embeddings))
        except DataError as error:
            raise DataError(f"{error} {map_input.describe_readable_row(data)}") from None
        on_progress("Computing the layout", 1.0)
        return cls(encoder, layout, fingerprint)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        def build_part(part_type: Any) -> Any:
            return part_type(*(arrays[field.name] for field in fields(part_type)))

        encoder = build_part(NgramEncoder if "buckets" in arrays else LinearEncoder)
        return cls(encoder, build_part(Layout), arrays["model_fingerprint"])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        parts = (self.encoder, self.layout)
        arrays = {field.name: getattr(part, field.name) for part in parts for field in fields(part)}
        return arrays | {"model_fingerprint": self.model_fingerprint}

    def compute_embeddings(
        self, map_input: MapInput, data: Columns, on_progress: ProgressCallback = ignore_progress
    ) -> NDArray[np.float32]:
        """Return a vector for each row of `data`, NaN if the row cannot be encoded."""
        embeddings = np.empty((len(data), self.layout.landmarks.shape[1]), np.float32)
        for rows, chunk in self._iter_embeddings(map_input, data, "Embedding rows", on_progress):
            embeddings[rows] = chunk
        return embeddings

    def compute_points(
        self, map_input: MapInput, data: Columns, on_progress: ProgressCallback = ignore_progress
    ) -> FloatArray:
        """Return the x and y of each row of `data`, NaN if the row is unplaceable."""
        points = np.empty((len(data), 2), order="F")
        chunks = self._iter_embeddings(map_input, data, "Placing rows", on_progress)
        # In batches, since BLAS threads busy-wait after the encoder and slow the next search.
        for batch in batched(chunks, _CHUNKS_PER_SEARCH, strict=False):
            rows, embeddings = map(np.concatenate, zip(*batch, strict=True))
            points[rows] = self.layout.compute_points(embeddings)
        return points

    def _iter_embeddings(
        self, map_input: MapInput, data: Columns, step: str, on_progress: ProgressCallback
    ) -> Iterator[tuple[NDArray[np.intp], FloatArray]]:
        dimension = None if isinstance(self.encoder, NgramEncoder) else len(self.encoder.center)
        self._check_input(map_input, dimension)
        read_features = map_input.create_reader(data, dimension)
        chunks = _iter_chunks(len(data), map_input, step, on_progress)
        features = ((rows, read_features(rows)) for rows in chunks)
        return map_items(lambda chunk: (chunk[0], self.encoder.encode(chunk[1])), features)

    def _check_input(self, map_input: MapInput, dimension: int | None) -> None:
        if (
            map_input.uses_ngrams != (dimension is None)
            or bool(map_input.model) != bool(self.model_fingerprint.size)
            or (map_input.kind == "numbers" and len(map_input.columns) != dimension)
        ):
            raise DataError(
                f"The map was not fitted with kind={map_input.kind!r}, model={map_input.model!r} "
                f"and the columns {format_values(map_input.columns, 3)}. Restore these fields in "
                "the drawing, or make a new map."
            )
        if map_input.model:
            load_model(map_input.model, map_input.kind).check_fingerprint(self.model_fingerprint)


def _iter_chunks(
    row_count: int, map_input: MapInput, step: str, on_progress: ProgressCallback
) -> Iterator[NDArray[np.intp]]:
    for start in range(0, row_count, map_input.chunk_size):
        on_progress(step, start / row_count)
        yield np.arange(start, min(start + map_input.chunk_size, row_count))
