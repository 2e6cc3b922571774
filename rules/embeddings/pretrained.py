"""Pretrained text and image models, which need the `models` extra.

Each input is a batch of one on one thread. Padding, and the division of a matrix product among
threads, would make the last digits of a vector depend on the other rows.
"""

import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import sentence_transformers
lazy import torch
lazy import transformers
lazy from PIL import Image

from rules.embeddings.images import read_image
from rules.errors import DataError
from rules.utils.array_types import FloatArray

_CACHED_VECTORS = 50_000  # so that child maps and benchmark folds do not run the model again
_PROBE_TEXT = "On 3 May, Zoë paid $41.50 for the quick brown fox: wasn't that lazy?"
_PROBE_TOLERANCE = 1e-4  # processors differ by about 1e-6


class PretrainedModel(ABC):
    """Converts texts or image paths to unit vectors."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._embed_cached = lru_cache(_CACHED_VECTORS)(self._embed_cell)

    @cached_property
    def fingerprint(self) -> FloatArray:
        """The vector of a fixed input, which identifies the weights and the preprocessing."""
        return self._run_model(self._create_probe()).astype(np.float64)

    def check_fingerprint(self, expected: FloatArray) -> None:
        actual = self.fingerprint
        if actual.shape != expected.shape or np.abs(actual - expected).max() > _PROBE_TOLERANCE:
            raise DataError(
                f"The model {self.name!r} is not the one that the map was fitted with. Set `model` "
                "in the drawing to the name or directory of that model, or make a new map."
            )

    def embed_cells(self, cells: Sequence[str]) -> FloatArray:
        """Return a row for each of `cells`, NaN for an empty text or an unreadable image."""
        vectors = np.full((len(cells), len(self.fingerprint)), np.nan)
        thread_count = torch.get_num_threads()
        try:
            with ThreadPoolExecutor(
                thread_count, initializer=torch.set_num_threads, initargs=(1,)
            ) as executor:
                for index, vector in enumerate(
                    executor.map(self._embed_cached, cells, map(self._get_version, cells))
                ):
                    if vector is not None:
                        vectors[index] = vector
        finally:
            torch.set_num_threads(thread_count)
        return vectors

    def _embed_cell(self, cell: str, version: object) -> NDArray[np.float32] | None:
        content = self._read_cell(cell) if cell else None
        return None if content is None else self._run_model(content)

    def _run_model(self, content: Any) -> NDArray[np.float32]:
        with torch.inference_mode():
            vector = torch.nn.functional.normalize(self._forward(content).flatten().float(), dim=0)
        return np.array(vector.numpy())

    def _get_version(self, cell: str) -> object:
        """Return a cache key that changes when the content that `cell` refers to changes."""
        return None

    def _read_cell(self, cell: str) -> Any:
        return cell

    @abstractmethod
    def _create_probe(self) -> Any: ...

    @abstractmethod
    def _forward(self, content: Any) -> Any: ...


class _TextModel(PretrainedModel):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = sentence_transformers.SentenceTransformer(
            name, device="cpu", model_kwargs={"use_safetensors": True}
        ).eval()

    def _create_probe(self) -> str:
        return _PROBE_TEXT

    def _forward(self, content: str) -> Any:
        return self._model(self._model.preprocess([content]))["sentence_embedding"]


class _ImageModel(PretrainedModel):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._processor = transformers.AutoImageProcessor.from_pretrained(
            name, trust_remote_code=False
        )
        model = transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False
        )
        self._model = getattr(model, "vision_model", model).eval()

    def _get_version(self, cell: str) -> object:
        with suppress(OSError, ValueError):
            status = Path(cell).stat()
            return status.st_size, status.st_mtime_ns
        return None

    def _read_cell(self, cell: str) -> Image.Image | None:
        return read_image(Path(cell), 512)

    def _create_probe(self) -> Image.Image:
        return Image.fromarray((np.arange(64 * 64 * 3) % 251).astype(np.uint8).reshape(64, 64, 3))

    def _forward(self, content: Image.Image) -> Any:
        output = self._model(**self._processor(images=content, return_tensors="pt"))
        # A checkpoint for classification has no weights for a transformer's pooling layer.
        is_transformer = output.last_hidden_state.ndim == 3
        return output.last_hidden_state[:, 0] if is_transformer else output.pooler_output


@lru_cache(maxsize=2)
def load_model(name: str, kind: str) -> PretrainedModel:
    """Load the `kind` ("text" or "image") of model `name` from Hugging Face or a directory."""
    if not all(map(importlib.util.find_spec, ("sentence_transformers", "torchvision"))):
        raise DataError(
            f"The model {name!r} needs the `models` extra. In the project's directory, run "
            'pip install ".[models]".'
        )
    transformers.logging.disable_progress_bar()
    try:
        model = _TextModel(name) if kind == "text" else _ImageModel(name)
        _ = model.fingerprint  # fails for a model of another kind
    except Exception as error:  # the loaders raise many unrelated types
        reason = str(error).strip().partition("\n")[0][:300].rstrip(".")
        raise DataError(
            f"Cannot load {name!r} as a model for {kind} columns: {reason}. Give the name of a "
            "Hugging Face model with safetensors weights, or its directory."
        ) from None
    return model
