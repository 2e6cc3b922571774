"""The words that distinguish a group of rows from the other rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy from scipy import sparse
lazy from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from drawtool.editor.core.axis_selection import find_plottable_columns
from rules.embeddings.inputs import infer_column_kind, read_texts
from rules.model.map_reference import MapReference
from rules.utils.array_types import BoolArray

_SAMPLE_SIZE = 20_000  # divided among the groups
_MAX_ROWS_PER_GROUP = 2_000
_MAX_TEXT_LENGTH = 1_000
_WORD_PATTERN = r"\b[^\W\d_]\w{1,29}\b"
# scikit-learn's stop words include these, which can be the subject of a text.
_CONTENT_WORDS = {
    *("amount", "bill", "call", "cry", "detail", "empty", "fill", "find", "fire", "front", "full"),
    *("interest", "mill", "move", "name", "part", "serious", "system", "thick", "thin", "top"),
}
_CONTRACTION_STEMS = ("did", "didn", "does", "doesn", "don", "isn", "ll", "ve", "wasn")


def find_text_column(frame: pd.DataFrame, reference: MapReference) -> str | None:
    """Return the column to take keywords from: that of a text map, or else the first free text."""
    if reference.kind == "text":
        return reference.columns[0]
    plottable_columns = set(find_plottable_columns(frame))
    for name, cells in frame.items():
        is_free_text = name not in plottable_columns and infer_column_kind(cells) == "text"
        if is_free_text and any(" " in text for text in read_texts(cells.head(100))):  # not an id
            return str(name)
    return None


def find_keywords(cells: pd.Series[Any], row_mask: BoolArray, count: int = 8) -> list[str]:
    """Return up to `count` words that are more frequent in the `cells` of `row_mask`, best first.

    >>> cells = pd.Series(["pay my bill", "my gas bill", "my card", "lost my card"])
    >>> find_keywords(cells, np.array([True, True, False, False]))
    ['bill']
    """
    return find_group_keywords(cells, np.where(row_mask, 0, -1), 1, count)[0]


def find_group_keywords(
    cells: pd.Series[Any], group_codes: NDArray[Any], group_count: int, count: int = 3
) -> list[list[str]]:
    """Return the keywords of each group. `group_codes` is -1 for a row that is in no group."""
    codes = np.where(group_codes < 0, group_count, group_codes)
    sizes = np.bincount(codes, minlength=group_count + 1)
    order = np.random.default_rng(0).permutation(len(codes))
    max_rows = min(_MAX_ROWS_PER_GROUP, _SAMPLE_SIZE // len(sizes) + 1)
    sample = order[pd.Series(order).groupby(codes[order]).cumcount().to_numpy() < max_rows]
    stop_words = [*ENGLISH_STOP_WORDS - _CONTENT_WORDS, *_CONTRACTION_STEMS]
    vectorizer = CountVectorizer(token_pattern=_WORD_PATTERN, stop_words=stop_words, binary=True)
    try:
        occurrences = vectorizer.fit_transform(
            text[:_MAX_TEXT_LENGTH] for text in read_texts(cells.iloc[sample])
        )
    except ValueError:  # no text has a word
        return [[] for _ in range(group_count)]
    words = vectorizer.get_feature_names_out()
    membership = sparse.csr_array(
        (np.ones(len(sample)), (codes[sample], np.arange(len(sample)))), (len(sizes), len(sample))
    )
    word_counts = sparse.csr_array(membership @ occurrences)
    rows_per_sample = sizes / np.clip(sizes, 1, max_rows)
    totals = rows_per_sample @ word_counts
    keywords = []
    for group, size in enumerate(sizes[:-1]):
        sampled_counts = word_counts[group].toarray()
        (candidates,) = np.nonzero(sampled_counts >= (2 if size > 1 else 1))
        inside = sampled_counts[candidates] * rows_per_sample[group]
        # A word's term in the Kullback-Leibler divergence between the group and the other rows.
        outside_rate = (totals[candidates] - inside + 0.5) / (len(codes) - size + 1)
        scores = inside * np.log(inside / max(size, 1) / outside_rate)
        best = np.argsort(-scores, kind="stable")[:count]
        keywords.append(words[candidates[best[scores[best] > 0]]].tolist())
    return keywords
