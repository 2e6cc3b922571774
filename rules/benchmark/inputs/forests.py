"""Random forests with the results of scikit-learn's, which predict long inputs faster."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from rules.utils.array_types import FloatArray


class LeafOrderedForestClassifier(RandomForestClassifier):  # type: ignore[misc]
    def predict_proba(self, X: FloatArray) -> FloatArray:
        return _predict_in_leaf_order(super().predict_proba, self.estimators_[0], X)


class LeafOrderedForestRegressor(RandomForestRegressor):  # type: ignore[misc]
    def predict(self, X: FloatArray) -> FloatArray:
        return _predict_in_leaf_order(super().predict, self.estimators_[0], X)


def _predict_in_leaf_order(
    predict: Callable[[FloatArray], FloatArray], tree: Any, X: FloatArray
) -> FloatArray:
    """Return `predict(X)`, computed on the rows sorted by their leaf in `tree`.

    Consecutive rows then take similar paths through every tree, which avoids most cache misses
    and branch mispredictions.
    """
    order = np.argsort(tree.apply(X))
    sorted_predictions = predict(X[order])
    predictions = np.empty_like(sorted_predictions)
    predictions[order] = sorted_predictions
    return predictions
