"""The `Source` base class, which streams a table's raw cells in batches."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

import pyarrow as pa

from drawtool.tables.column_builder import build_columns
from drawtool.tables.options import ReadOptions
from rules.errors import DataError, format_values
from rules.utils.parallel import map_items, prefetch_items

BATCH_ROWS = 1 << 18
SAMPLE_ROWS = 2000

# Set in the metadata of a Parquet file exported from an untyped format, so that its string
# columns go through type inference again.
UNTYPED_METADATA_KEY = b"drawtool.untyped"

type Batches = Generator[pa.RecordBatch]


@dataclass(frozen=True)
class ReadPlan:
    """The string columns, by index, that a source may convert while it reads the whole table.

    A float column may become float64 only if every cell is a literal or one of `null_tokens`.
    """

    dictionary_columns: Collection[int] = ()
    float_columns: Collection[int] = ()
    null_tokens: Collection[str] = ()

    def encode_dictionaries(self, batch: pa.RecordBatch) -> list[pa.Array]:
        return [
            cells.dictionary_encode() if index in self.dictionary_columns else cells
            for index, cells in enumerate(batch.columns)
        ]


class Source(ABC):
    """A table's raw cells, readable repeatedly. Nothing is trimmed, parsed or renamed."""

    schema: pa.Schema
    is_typed = False  # true if the format declares column types, so that "12" stays a string
    untyped_column_indices: Collection[int] = ()  # string columns that may encode numbers
    retains_cells = False  # true if every read returns the same buffers
    separator: str | None = None
    sheet_name: str | None = None
    encoding = "utf-8"

    def __init__(self, name: str, options: ReadOptions, path: Path | None = None) -> None:
        self.name = name
        self.options = options
        self.path = path
        # Where relative image paths start from; None stands for the working directory.
        self.image_directory = str(path.absolute().parent) if path else None
        self.notes: list[str] = []  # assumptions to report to the user
        self.fraction_read = 0.0
        self._file_signature = self._read_file_signature()

    @abstractmethod
    def iter_batches(self) -> Batches:
        """Yield all rows in order, updating `fraction_read`."""

    def read_columns(self, plan: ReadPlan | None) -> list[pa.ChunkedArray]:
        """Return all cells of each column. A large file has a `plan`, which allows conversions."""
        if plan is None:
            return list(pa.Table.from_batches(self.iter_batches(), self.schema).columns)
        batches = prefetch_items((batch, self.fraction_read) for batch in self.iter_batches())
        columns = build_columns(
            map_items(lambda item: (plan.encode_dictionaries(item[0]), item[1]), batches)
        )
        return columns or list(self.schema.empty_table().columns)

    def iter_column_chunks(self, column_index: int) -> Iterator[pa.Array]:
        return (batch.column(column_index) for batch in self.iter_batches())

    @cached_property
    def sample(self) -> pa.Table:
        """The first `SAMPLE_ROWS` rows, independent of batch boundaries."""
        batches = []
        for batch in self.iter_batches():
            batches.append(batch)
            if sum(map(len, batches)) >= SAMPLE_ROWS:
                break
        return pa.Table.from_batches(batches, self.schema).slice(0, SAMPLE_ROWS)

    @cached_property
    def column_names(self) -> list[str]:
        """The names that a drawing refers to: stripped, non-empty and unique."""
        names = [
            normalize("NFC", name).strip() or f"column_{column_number}"
            for column_number, name in enumerate(self.schema.names, start=1)
        ]
        duplicates = [name for name, count in Counter(names).items() if count > 1]
        if duplicates and self.options.duplicate_names != "number":
            raise DataError(
                f"{self.name} has more than one column named {format_values(duplicates)}. Rename "
                f"them, or pass --duplicate-names number to name the second "
                f"{duplicates[0] + '_2'!r}."
            )
        for index, name in enumerate(names):
            if duplicates and name in names[:index]:
                names[index] = make_unique_name(name, names)
        return names

    def is_file_modified(self) -> bool:
        """Return whether the file's size or timestamp has changed since it was opened."""
        return self._read_file_signature() != self._file_signature

    def check_file_unchanged(self) -> None:
        if self.is_file_modified():
            raise DataError(
                f"{self.name} has changed since it was opened. Label its current content with "
                "`drawtool apply`, or open it again."
            )

    def _read_file_signature(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path else None
        return (status.st_size, status.st_mtime_ns) if status else None


def make_unique_name(name: str, existing_names: Sequence[str]) -> str:
    """Return `name`, with a numeric suffix if it is in `existing_names`, ignoring case.

    >>> make_unique_name("a", ["A", "a_2"])
    'a_3'
    """
    folded_names = {existing.casefold() for existing in existing_names}
    candidate, suffix = name, 1
    while candidate.casefold() in folded_names:
        suffix += 1
        candidate = f"{name}_{suffix}"
    return candidate


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def is_text_type(data_type: pa.DataType) -> bool:
    if pa.types.is_dictionary(data_type):
        return is_text_type(data_type.value_type)
    return data_type in (pa.string(), pa.large_string())
