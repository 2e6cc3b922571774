"""Embeds text without a pretrained model: word and character n-grams, reduced by SVD."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from rules.errors import DataError
from rules.utils.array_types import FloatArray

MAX_TEXT_LENGTH = 4_000  # later characters are ignored
_TOKEN_PATTERN = re.compile(r"\w+|[^\w\s.,'\"]")
_BUCKET_COUNT = 2**22  # for words and word pairs; as many again for character n-grams
_MAX_FEATURES = 40_000
_MAX_FITTED_CHARACTERS = 3_000_000
_DIMENSION = 128
_WORD_WEIGHT = 2.0
_EMBEDDING_NORM = 512
_MAX_REQUIRED_FRACTION = 0.6


@dataclass(frozen=True, eq=False)
class NgramEncoder:
    """Sums the `components` of a text's n-grams, and scales the sum to a fixed length.

    `buckets` are the sorted hashes of the known n-grams. A text is unplaceable if less than
    `min_known_fraction` of its n-grams are known.
    """

    buckets: NDArray[np.int32]
    components: NDArray[np.int16]
    min_known_fraction: FloatArray

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        """Fit on a prefix of `texts` of bounded size. They should be in random order."""
        distinct_texts = [text for text in dict.fromkeys(texts) if text]
        ends = np.cumsum([min(len(text), MAX_TEXT_LENGTH) for text in distinct_texts])
        ngrams = _hash_ngrams(distinct_texts[: np.searchsorted(ends, _MAX_FITTED_CHARACTERS) + 1])
        buckets, counts = np.unique(ngrams.indices, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(_MAX_FEATURES, (counts > 1).sum())])
        if not len(kept):
            raise DataError("No two distinct texts have a word or a part of one in common.")
        buckets, counts = buckets[kept], counts[kept]
        known = _select_buckets(ngrams, buckets)
        weights = np.log((1 + ngrams.shape[0]) / (1 + counts)) + 1
        weights[buckets < _BUCKET_COUNT] *= _WORD_WEIGHT
        tfidf = normalize(known @ sparse.diags_array(weights.astype(np.float32)))
        _, _, basis = randomized_svd(tfidf, min(_DIMENSION, *tfidf.shape), n_iter=3, random_state=0)
        components = basis.T * weights[:, None]
        components = np.rint(components * (1023 / np.abs(components).max()))
        fractions = _compute_known_fractions(ngrams, known)
        return cls(
            buckets.astype(np.int32),
            components.astype(np.int16, order="C"),
            np.asarray(min(_MAX_REQUIRED_FRACTION, 0.85 * np.quantile(fractions, 0.01))),
        )

    def encode(self, texts: Sequence[str]) -> FloatArray:
        """Return a row of integers for each of `texts`, or of NaN if it is unplaceable."""
        ngrams = _hash_ngrams(texts)
        known = _select_buckets(ngrams, self.buckets)
        # Exact in int32: at most `_MAX_FEATURES` terms, each within ±1023.
        sums = (known.astype(np.int32) @ self._wide_components).astype(np.float64)
        norms = np.sqrt((sums * sums).sum(axis=1))
        is_unknown = _compute_known_fractions(ngrams, known) < self.min_known_fraction
        norms[is_unknown | (norms == 0)] = np.nan
        return np.asarray(np.rint(sums * (_EMBEDDING_NORM / norms[:, None])))

    @cached_property
    def _wide_components(self) -> NDArray[np.int32]:
        return self.components.astype(np.int32)


def _hash_ngrams(texts: Sequence[str]) -> Any:
    """Return a CSR matrix with a stored entry for each distinct n-gram of each of `texts`."""
    documents = [
        _TOKEN_PATTERN.findall(unicodedata.normalize("NFKC", text[:MAX_TEXT_LENGTH]).casefold())
        for text in texts
    ]
    codes, words = pd.factorize(np.array([*chain.from_iterable(documents)], object))
    if not len(words):
        return sparse.csr_array((len(texts), 2 * _BUCKET_COUNT))
    word_ngrams = FeatureHasher(_BUCKET_COUNT, input_type="string", alternate_sign=False).transform(
        [*tokens, *map(" ".join, pairwise(tokens))] for tokens in documents
    )
    # Character n-grams lie within a word, so each distinct word is analysed once.
    word_characters = HashingVectorizer(
        analyzer="char_wb",
        ngram_range=(3, 5),
        lowercase=False,
        n_features=_BUCKET_COUNT,
        alternate_sign=False,
        norm=None,
    ).transform(words)
    offsets = np.cumsum([0, *map(len, documents)])
    occurrences = word_characters[codes]
    character_ngrams = sparse.csr_array(
        (occurrences.data, occurrences.indices, occurrences.indptr[offsets]), word_ngrams.shape
    )
    character_ngrams.sum_duplicates()
    return sparse.hstack([word_ngrams, character_ngrams], format="csr")


def _select_buckets(ngrams: Any, buckets: NDArray[Any]) -> Any:
    """Return the binary matrix of the columns `buckets` of `ngrams`."""
    columns = pd.Index(buckets).get_indexer(ngrams.indices)
    is_known = columns >= 0
    offsets = np.append(0, np.cumsum(is_known))[ngrams.indptr]
    return sparse.csr_array(
        (np.ones(offsets[-1], np.float32), columns[is_known], offsets),
        (ngrams.shape[0], len(buckets)),
    )


def _compute_known_fractions(ngrams: Any, known: Any) -> FloatArray:
    return np.asarray(np.diff(known.indptr) / np.maximum(np.diff(ngrams.indptr), 1))
