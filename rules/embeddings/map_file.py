"""The content of a map file: a NumPy `.npz` archive of plain arrays, identified by its SHA-256."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from rules.errors import DrawingError
lazy from rules.embeddings.fitted_map import FittedMap

MAX_MAP_BYTES = 128 * 2**20
_VERSION = 1

_loaded_files: WeakValueDictionary[str, MapFile] = WeakValueDictionary()


class MapFile:
    """The `content` of a map file. `find_loaded_file` finds it for as long as it is referenced."""

    def __init__(self, content: bytes, sha256: str) -> None:
        self.content, self.sha256 = content, sha256

    @classmethod
    def from_bytes(cls, content: bytes) -> MapFile:
        sha256 = hashlib.sha256(content).hexdigest()
        return _loaded_files.setdefault(sha256, cls(content, sha256))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> MapFile:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, version=_VERSION, **arrays)
        return cls.from_bytes(buffer.getvalue())

    @cached_property
    def fitted_map(self) -> FittedMap:
        try:
            return FittedMap.from_arrays(self._read_arrays())
        except (ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile, zlib.error) as e:
            raise DrawingError(f"The map file is not valid: {str(e).rstrip('.')}.") from None

    def _read_arrays(self) -> dict[str, NDArray[Any]]:
        with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_MAP_BYTES:
                raise ValueError(f"its arrays are over the limit of {MAX_MAP_BYTES // 2**20} MB")
        with np.load(io.BytesIO(self.content), allow_pickle=False) as arrays:
            if (version := int(arrays["version"])) != _VERSION:
                raise ValueError(f"it has version {version}. Upgrade drawn-rules")
            return dict(arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return MapFile.from_bytes, (self.content,)


def find_loaded_file(sha256: str) -> MapFile | None:
    return _loaded_files.get(sha256)
