"""Creates and saves figures, in which users' text stays text."""

import io
import os
import threading
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from rules.errors import RulesError
from rules.utils.atomic_write import replace_file_atomically

FIGURE_FORMATS = ("svg", "png", "pdf")
CREATOR = "drawtool"
FONT_SIZE = 8
_FONT_FAMILY = "DejaVu Sans"  # ships with Matplotlib
_DOTS_PER_INCH = 300
_PARAMETERS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    # Text stays editable in SVG, and is TrueType in PDF, as journals require.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": CREATOR,
}
_METADATA: dict[str, dict[str, str | None]] = {
    "svg": {"Creator": CREATOR, "Date": None},
    "pdf": {"Creator": CREATOR, "CreationDate": None},
    "png": {"Software": CREATOR},
}
_parameter_lock = threading.RLock()  # Matplotlib's parameters are global


@contextmanager
def _apply_style() -> Iterator[None]:
    with _parameter_lock, mpl.rc_context(_PARAMETERS):
        yield


@contextmanager
def create_figure(
    panel_count: int, panel_size: tuple[float, float], max_columns: int = 3
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Yield a figure and its panels, to be filled within the context. Sizes are in inches."""
    row_count = -(-panel_count // max_columns)
    column_count = -(-panel_count // row_count)
    size = (panel_size[0] * column_count, panel_size[1] * row_count + 0.4)
    with _apply_style():
        figure = Figure(size, layout="constrained")
        indices = range(1, panel_count + 1)
        yield figure, [figure.add_subplot(row_count, column_count, index) for index in indices]
        for text in figure.findobj(Text):
            text.set_fontfamily(_list_font_families(text.get_text()))


def clean_text(text: str, max_length: int) -> str:
    """Return `text` on one line, shortened, without the characters that XML cannot hold.

    >>> clean_text("a\\nb\\x00 and more", 8)
    'a b� an…'
    """
    characters = " ".join(text.split())
    text = "".join("�" if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in characters)
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


def select_format(path: Path) -> str:
    if (file_format := path.suffix.lower().removeprefix(".")) not in FIGURE_FORMATS:
        raise RulesError(
            f"Cannot infer the figure's format from {path.name!r}. End the name in .svg, .png "
            "or .pdf."
        )
    return file_format


def encode_figure(figure: Figure, file_format: str, dots_per_inch: int = _DOTS_PER_INCH) -> bytes:
    """Return the file's content, which is the same for the same figure."""
    buffer = io.BytesIO()
    with _apply_style(), warnings.catch_warnings():
        # The glyph is drawn as a box, except in SVG, whose viewer chooses the font.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        metadata = _METADATA[file_format]
        figure.savefig(buffer, format=file_format, dpi=dots_per_inch, metadata=metadata)
    return buffer.getvalue()


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write `figure` atomically, as SVG, PNG or PDF according to the extension of `path`."""
    content = encode_figure(figure, select_format(Path(path)))
    with replace_file_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def _list_font_families(text: str) -> list[str]:
    """Return the default font, then installed ones for the characters of `text` that it lacks."""
    fallbacks = (_find_font_family(character) for character in text if not character.isascii())
    return list(dict.fromkeys([_FONT_FAMILY, *fallbacks, "sans-serif"]))


@lru_cache(maxsize=4_096)
def _find_font_family(character: str) -> str:
    fonts = [font for font in font_manager.fontManager.ttflist if font.weight in (400, "normal")]
    for font in sorted(fonts, key=lambda font: (font.name != _FONT_FAMILY, font.name)):
        with suppress(OSError, RuntimeError):  # a removed file, or a bitmap font
            is_placeholder = font.name.startswith("Last Resort")
            if not is_placeholder and font_manager.get_font(font.fname).get_char_index(
                ord(character)
            ):
                return font.name
    return _FONT_FAMILY
