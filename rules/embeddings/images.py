"""Reads image files, and describes them without a pretrained model."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from PIL import Image, ImageOps

from rules.errors import DataError
from rules.utils.array_types import FloatArray

IMAGE_SUFFIXES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
# The key in `DataFrame.attrs` of the directory that relative image paths start from. None
# means that the rows come from several directories.
IMAGE_DIRECTORY_KEY = "image_directory"
DESCRIPTOR_LENGTH = 8 * 8 * (3 + 4)

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_MAX_PIXELS = 80_000_000
_EDGE_WEIGHT = 2


def has_image_paths(cells: pd.Series[Any]) -> bool:
    """Return whether most of the first values of `cells` end in the suffix of an image format."""
    if cells.dtype.kind != "O":
        return False
    head = cells.iloc[:50]
    sample = (cells.iloc[np.flatnonzero(cells.notna())[:50]] if head.hasnans else head).tolist()
    texts = [text for cell in sample if (text := str(cell).strip().lower())]
    return 2 * sum(text.endswith(IMAGE_SUFFIXES) for text in texts) > len(texts)


def resolve_image_path(cell: str, attributes: Mapping[Hashable, Any]) -> Path:
    """Return the absolute path for `cell` of a frame whose `attrs` are `attributes`."""
    directory = attributes.get(IMAGE_DIRECTORY_KEY, "")
    if directory is None and not Path(cell).is_absolute():
        raise DataError(
            f"The image path {cell!r} is relative, but the tables are in several directories. "
            "Open the tables of one directory, or write absolute paths."
        )
    return Path(directory or "", cell).absolute()


def read_image(path: Path, min_size: int) -> Image.Image | None:
    """Return the upright RGB image at `path`, or None if it is missing or unreadable.

    A large JPEG is decoded at a lower resolution, of at least `min_size` pixels on each side.
    """
    try:
        if not path.is_file():  # reading a pipe would block
            return None
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > _MAX_PIXELS:
                return None
            image.draft("RGB", (min_size, min_size))
            return _convert_to_rgb(ImageOps.exif_transpose(image))
    except OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError:
        return None


def compute_descriptor(path: Path) -> FloatArray:
    """Return the colour, and the edge strength in four directions, in each of 8 by 8 cells."""
    image = read_image(path, 64)
    if image is None:
        return np.full(DESCRIPTOR_LENGTH, np.nan)
    pixels = np.asarray(image.resize((33, 33), Image.Resampling.BILINEAR), np.int64)
    gray = pixels.sum(axis=2)
    differences = [
        gray[:-1, 1:] - gray[:-1, :-1],
        gray[1:, :-1] - gray[:-1, :-1],
        gray[1:, 1:] - gray[:-1, :-1],
        gray[1:, :-1] - gray[:-1, 1:],
    ]
    channels = np.dstack([pixels[:-1, :-1], _EDGE_WEIGHT * np.abs(np.dstack(differences)) // 3])
    return np.asarray(channels.reshape(8, 4, 8, 4, -1).sum(axis=(1, 3)).ravel(), np.float64)


def _convert_to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # `convert` would clip the values at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    background = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(background, image.convert("RGBA")).convert("RGB")
