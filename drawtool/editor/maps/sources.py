"""The columns that the editor offers to map, and the one that a table opens on."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from drawtool.editor.core.axis_selection import find_plottable_columns
from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.visible_rows import VisibleRows
from rules.embeddings.inputs import MapKind, infer_column_kind, read_texts

MIN_NUMERIC_COLUMNS = 3

_SAMPLE_ROWS = 500
_MIN_DISTINCT_TEXTS = 10
# `column_1` and `Unnamed: 0` are the names that a saved pandas index gets.
_ID_NAME_PATTERN = re.compile(r"(?i:(^|[\W_])(id|index|key|row))$|[a-z]I[dD]$|^column_1$|^Unnamed")


@dataclass(frozen=True)
class MapSource:
    column: str
    kind: MapKind


@dataclass(frozen=True)
class MapChoices:
    """A map reads one of `sources`, or several of `numeric_columns`."""

    sources: tuple[MapSource, ...]
    numeric_columns: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.sources or self.numeric_columns)


@cache_per_instance(maxsize=1)
def list_map_choices(rows: VisibleRows, vector_columns: tuple[str, ...], /) -> MapChoices:
    """`vector_columns` are the table's columns of lists, which `rows` may not have yet."""
    unread = (MapSource(name, "vector") for name in vector_columns if name not in rows.frame)
    dtypes = rows.features.dtypes
    numeric_columns = tuple(name for name in rows.plottable_columns if dtypes[name].kind in "fiub")
    return MapChoices(
        (*list_map_sources(rows.features), *unread),
        numeric_columns if len(numeric_columns) >= MIN_NUMERIC_COLUMNS else (),
    )


def list_map_sources(features: pd.DataFrame) -> list[MapSource]:
    """Return the columns of free text, longest first, then those of image paths and vectors."""
    text_columns = [str(name) for name, dtype in features.dtypes.items() if dtype.kind == "O"]
    sample = features[text_columns].iloc[:: max(1, len(features) // _SAMPLE_ROWS)]
    ranks: dict[MapSource, tuple[int, float]] = {}
    for name in text_columns:
        cells = sample[name]
        if cells.nunique() < _MIN_DISTINCT_TEXTS or (kind := infer_column_kind(cells)) is None:
            continue
        texts = set(read_texts(cells))
        mean_length = sum(map(len, texts)) / len(texts)
        if kind != "text":
            ranks[MapSource(name, kind)] = (1 if kind == "image" else 2, 0)
        elif 2 * sum(text.count(" ") > 1 for text in texts) > len(texts):
            ranks[MapSource(name, kind)] = (0, -mean_length)
        elif not (find_plottable_columns(cells.to_frame()) or is_identifier(name, cells)):
            ranks[MapSource(name, kind)] = (3, -mean_length)  # terms, or a script without spaces
    return sorted(ranks, key=ranks.__getitem__)


def has_informative_column(features: pd.DataFrame) -> bool:
    """Return whether a plottable column of `features` is neither constant nor an identifier."""
    return any(
        find_plottable_columns(cells.to_frame())
        and not is_identifier(str(name), cells)
        and (cells.head(_SAMPLE_ROWS).nunique() > 1 or cells.nunique(dropna=False) > 1)
        for name, cells in features.items()
    )


def is_identifier(name: str, cells: pd.Series[Any]) -> bool:
    """Return whether `name` is like `id` or `ticket_id`, and the first `cells` are distinct."""
    is_id_name = bool(_ID_NAME_PATTERN.search(name))
    return is_id_name and cells.dtype.kind != "f" and cells.head(_SAMPLE_ROWS).is_unique
