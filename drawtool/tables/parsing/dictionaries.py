"""Dictionary-encoded text, for which work is done once per distinct value and not once per row."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

DICTIONARY_TYPE = pa.dictionary(pa.int32(), pa.string())


def has_low_cardinality(text: pa.Array) -> bool:
    """Return whether the values of `text` occur at least twice on average."""
    return bool(0 < 2 * pc.count_distinct(text).as_py() <= len(text) - text.null_count)


def has_small_dictionaries(cells: pa.Array) -> bool:
    """Return whether `cells` are chunks whose dictionaries have fewer entries than the rows."""
    return (
        isinstance(cells, pa.ChunkedArray)
        and pa.types.is_dictionary(cells.type)
        and sum(len(chunk.dictionary) for chunk in cells.chunks) < len(cells)
    )


def map_dictionaries(
    convert: Callable[[pa.ChunkedArray], pa.ChunkedArray], cells: pa.ChunkedArray
) -> pa.ChunkedArray:
    """Apply the element-wise `convert` to the dictionaries of `cells`, in one call.

    The resulting dictionaries may have nulls and duplicates.
    """
    entries = convert(pa.chunked_array([chunk.dictionary for chunk in cells.chunks]))
    chunks, start = [], 0
    for chunk in cells.chunks:
        dictionary = entries.slice(start, len(chunk.dictionary)).combine_chunks()
        chunks.append(pa.DictionaryArray.from_arrays(chunk.indices, dictionary, safe=False))
        start += len(dictionary)
    return pa.chunked_array(chunks)


def list_distinct_values(text: pa.ChunkedArray) -> pa.Array:
    """Return the sorted non-null values of `text`, without unused dictionary entries."""
    if pa.types.is_dictionary(text.type):
        used = [chunk.dictionary.take(pc.unique(chunk.indices)) for chunk in text.chunks]
        text = pa.chunked_array(used)
    return pc.unique(text).drop_null().sort()
