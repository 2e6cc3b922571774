"""Feature selection and preprocessing for the learned models."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from rules.benchmark.inputs.map_features import MapEmbedder, select_distinct_maps
from rules.benchmark.inputs.problem import Problem
from rules.data.column_types import infer_column_type
from rules.data.columns import Columns, find_column
from rules.data.id_detection import MAX_LOW_CARDINALITY, is_id_column
from rules.errors import DataError
from rules.model.map_reference import MapReference
from rules.utils.array_types import FloatArray

_MAX_ONE_HOT_CATEGORIES = 32
_MAX_TARGET_ENCODED_CLASSES = 20
_HEAD_ROW_COUNT = 1_000
_MAX_MAGNITUDE = 1e30  # trees compute in 32-bit floats


@dataclass(frozen=True)
class FeatureSet:
    """The feature columns by type.

    `cardinalities` maps each categorical column to its number of categories,
    `vector_lengths` each column of numeric vectors to their length, and
    `excluded_columns` maps each unused column to the reason. Each of `maps` adds its embedding.
    """

    numeric_columns: tuple[str, ...]
    date_columns: tuple[str, ...]
    cardinalities: Mapping[str, int]
    vector_lengths: Mapping[str, int]
    excluded_columns: Mapping[str, str]
    maps: tuple[MapReference, ...] = ()

    @classmethod
    def from_table(
        cls,
        X: Any,
        exclusions: Mapping[str, str],
        drawn_columns: Collection[str] = (),
        maps: Sequence[MapReference] = (),
    ) -> FeatureSet:
        """Select features by the values of `X` alone. `drawn_columns` never count as ids."""
        columns = Columns(X)
        numeric_columns, date_columns, cardinalities, excluded = [], [], {}, {}
        vector_lengths = {}
        maps = select_distinct_maps(maps)
        embedded_columns = {
            find_column(reference.columns[0], columns.names)
            for reference in maps
            if reference.kind != "numbers"
        }
        for name in columns.names:
            if name in embedded_columns:
                continue
            if name in exclusions:
                excluded[name] = exclusions[name]
                continue
            match _classify_column(columns, name, is_drawn=name in drawn_columns):
                case "number", _:
                    numeric_columns.append(name)
                case "date", _:
                    date_columns.append(name)
                case "category", cardinality:
                    cardinalities[name] = cardinality
                case "vector", length:
                    vector_lengths[name] = length
                case reason, _:
                    excluded[name] = reason
        if not (numeric_columns or date_columns or cardinalities or vector_lengths or maps):
            reasons = ", ".join(f"{name!r} ({reason})" for name, reason in excluded.items())
            raise DataError(
                "No feature column remains for the learned models. Excluded: "
                f"{reasons or 'the target, and any column with its name or its values'}."
            )
        return cls(
            tuple(numeric_columns),
            tuple(date_columns),
            cardinalities,
            vector_lengths,
            excluded,
            maps,
        )

    def select_columns(self, names: Collection[str]) -> FeatureSet:
        return FeatureSet(
            tuple(name for name in self.numeric_columns if name in names),
            tuple(name for name in self.date_columns if name in names),
            {name: count for name, count in self.cardinalities.items() if name in names},
            {name: length for name, length in self.vector_lengths.items() if name in names},
            self.excluded_columns,
            self.maps,
        )

    @property
    def encoded_width(self) -> int:
        """The approximate number of columns after preprocessing."""
        one_hot = sum(min(count, _MAX_ONE_HOT_CATEGORIES) for count in self.cardinalities.values())
        embedding_width = sum(reference.embedding_width for reference in self.maps)
        return self._continuous_count + one_hot + embedding_width

    @property
    def _continuous_count(self) -> int:
        scalar_count = len(self.numeric_columns) + len(self.date_columns)
        return scalar_count + sum(self.vector_lengths.values())

    def build_preprocessor(self, problem: Problem, seed: int) -> Pipeline | FeatureUnion:
        """Return a transformer that joins the outputs of `build_transformers`."""
        transformers = self.build_transformers(problem, seed)
        return make_union(*transformers) if self.maps else transformers[0]

    def build_transformers(self, problem: Problem, seed: int) -> list[Any]:
        """Return a transformer to the encoded columns, if any, and one to each map's embedding."""
        embedders = [*map(MapEmbedder, self.maps)]
        if embedders and not (self._continuous_count or self.cardinalities):
            return embedders
        return [self._build_column_pipeline(problem, seed), *embedders]

    def _build_column_pipeline(self, problem: Problem, seed: int) -> Pipeline:
        """Return a pipeline that imputes, flags and scales numbers, and encodes categories."""
        continuous_count = self._continuous_count
        allows_target_encoding = (
            problem.task != "outliers" and len(problem.classes) <= _MAX_TARGET_ENCODED_CLASSES
        )
        cardinality_by_index = dict(enumerate(self.cardinalities.values(), continuous_count))
        target_encoded = [
            index
            for index, cardinality in cardinality_by_index.items()
            if allows_target_encoding and cardinality > _MAX_ONE_HOT_CATEGORIES
        ]
        one_hot_encoded = [index for index in cardinality_by_index if index not in target_encoded]
        imputer = SimpleImputer(
            strategy=_compute_median, add_indicator=True, keep_empty_features=True
        )
        one_hot_encoder = OneHotEncoder(
            handle_unknown="infrequent_if_exist",
            max_categories=_MAX_ONE_HOT_CATEGORIES,
            sparse_output=False,
        )
        target_encoder = TargetEncoder(
            target_type="continuous" if problem.is_regression else "auto",
            cv=KFold(5, shuffle=True, random_state=seed),
        )
        return make_pipeline(
            FloatEncoder(
                self.numeric_columns,
                self.date_columns,
                self.vector_lengths,
                tuple(self.cardinalities),
            ),
            make_column_transformer(
                (make_pipeline(imputer, StandardScaler()), list(range(continuous_count))),
                (one_hot_encoder, one_hot_encoded),
                (make_pipeline(target_encoder, StandardScaler()), target_encoded),
            ),
        )


class FloatEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Converts a table to floats: NaN for a missing number, and -1 for an unseen category."""

    def __init__(
        self,
        numeric_columns: Sequence[str],
        date_columns: Sequence[str],
        vector_lengths: Mapping[str, int],
        categorical_columns: Sequence[str],
    ) -> None:
        self.numeric_columns = numeric_columns
        self.date_columns = date_columns
        self.vector_lengths = vector_lengths
        self.categorical_columns = categorical_columns

    def fit(self, X: Any, y: Any = None) -> Self:
        columns = Columns(X)
        self.categories_ = [
            _factorize_as_text(columns, name)[1].unique().sort_values()
            for name in self.categorical_columns
        ]
        return self

    def transform(self, X: Any) -> FloatArray:
        columns = Columns(X)
        arrays = [
            *map(columns.read_numbers, self.numeric_columns),
            *map(columns.read_dates, self.date_columns),
        ]
        for name, length in self.vector_lengths.items():
            arrays.extend(_stack_vectors(columns.get_series(name), length).T)
        for name, categories in zip(self.categorical_columns, self.categories_, strict=True):
            codes, unique_values = _factorize_as_text(columns, name)
            arrays.append(np.append(categories.get_indexer(unique_values), len(categories))[codes])
        matrix = np.array(arrays, dtype=np.float64).T
        matrix[np.isinf(matrix)] = np.nan
        return np.clip(matrix, -_MAX_MAGNITUDE, _MAX_MAGNITUDE, out=matrix)


def _compute_median(values: FloatArray) -> float:
    """Equals the strategy "median" of `SimpleImputer`, which sorts a masked array and is slower."""
    return float(np.median(values)) if len(values) else 0.0


def _factorize_as_text(columns: Columns, name: str) -> tuple[Any, pd.Index[str]]:
    codes, unique_values = columns.factorize_column(name)
    return codes, pd.Index([str(value) for value in unique_values.tolist()], dtype="str")


def _stack_vectors(series: pd.Series[Any], length: int) -> FloatArray:
    """Return a row per cell, of NaN if it is missing. Raise unless all have `length` numbers."""
    matrix = np.full((len(series), length), np.nan)
    if len(cells := series.dropna()):
        vectors = np.array(cells.tolist(), dtype=np.float64)
        matrix[series.notna().to_numpy()] = vectors.reshape(len(cells), length)
    return matrix


def _classify_column(columns: Columns, name: str, *, is_drawn: bool) -> tuple[str, int]:
    """Return "number", "date", "category", "vector" or the reason for exclusion, and a size.

    The size is the number of categories, or the length of the vectors.
    """
    series = columns.get_series(name)
    cells = series.dropna()
    try:
        if len(cells) and isinstance(first_cell := cells.iloc[0], list | np.ndarray):
            length = _stack_vectors(cells, len(first_cell)).shape[1]
            return ("vector", length) if length else ("constant", 0)
        if series.dtype.kind in "fiu" and cells.iloc[:_HEAD_ROW_COUNT].nunique() > 1:
            cells = cells.iloc[:_HEAD_ROW_COUNT]  # enough to show that the numbers vary
        unique_values = cells.drop_duplicates()
    except TypeError, ValueError, NotImplementedError:
        return "lists or objects", 0
    cardinality, non_null_count = len(unique_values), int(series.count())
    if cardinality + (non_null_count < len(series)) < 2:
        return "constant", 0
    column_type = infer_column_type(unique_values, coerce=True)
    if not is_drawn:
        if column_type == "number" and is_id_column(name, columns.read_numbers(name)):
            return "id", 0
        if column_type == "category" and cardinality > max(MAX_LOW_CARDINALITY, non_null_count / 2):
            return "id or free text", 0
    return column_type, cardinality
