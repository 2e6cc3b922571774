"""An ordered list of written rules."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from rules.data.columns import Columns
from rules.errors import DataError, RulesError, format_values
from rules.estimators.rule_outputs import call_rule, convert_to_column
from rules.estimators.table_base import TableEstimator
from rules.utils.array_types import BoolArray


class Rule(NamedTuple):
    when: Callable[[Any], Any]
    then: Any
    name: str


class CaseWhenRuler(TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Predicts the value of the first rule that matches each row, or else `default`.

    Each rule is called once, with the whole table. Nothing is learned, so `fit` is optional.
    For a classifier, pass the ruler or its `predict` to `FunctionClassifier`.

    Examples
    --------
    >>> ruler = CaseWhenRuler(default="adult")
    >>> ruler = ruler.add_rule(lambda d: d["age"] < 2, "baby")
    >>> ruler = ruler.add_rule(lambda d: d["age"] < 18, "child")
    >>> ruler.predict({"age": [1, 9, 40]}).tolist()
    ['baby', 'child', 'adult']
    """

    def __init__(self, default: Any = None, rules: Sequence[Rule] = ()) -> None:
        self.default = default
        self.rules = rules

    def add_rule(self, when: Callable[[Any], Any], then: Any, name: str | None = None) -> Self:
        """Append a rule, and return the ruler.

        `when(X)` is true for the matching rows; a missing value counts as false. `then` is
        their value, or a function of `X` that returns one value per row.
        """
        if not callable(when):
            raise RulesError(f"`when` must be a function of the table, got {type(when).__name__}.")
        name = f"rule-{len(self.rules) + 1}" if name is None else name
        if name in self.get_feature_names_out():
            raise RulesError(f"`name` must be unique, but there is already a rule named {name!r}.")
        self.rules = (*self.rules, Rule(when, then, name))
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        self._record_features(X)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self._select_values(X, self._find_first_matches(X))

    __call__ = predict

    def transform(self, X: Any) -> pd.DataFrame:
        """Return one boolean column per rule, true for every matching row regardless of order."""
        return pd.DataFrame(
            self._evaluate_conditions(X), Columns(X).index, self.get_feature_names_out()
        )

    def explain(self, X: Any) -> pd.DataFrame:
        """Return each row's `label`, `status` (decided or uncovered) and first matching `rule`."""
        rule_indices = self._find_first_matches(X)
        columns = {
            "label": self._select_values(X, rule_indices),
            "status": pd.Categorical.from_codes(
                (rule_indices < 0) * 1, pd.Index(["decided", "uncovered"])
            ),
            "rule": pd.Categorical.from_codes(rule_indices, pd.Index(self.get_feature_names_out())),
        }
        return pd.DataFrame(columns, Columns(X).index)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array([name for _, _, name in self.rules], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _evaluate_conditions(self, X: Any) -> BoolArray:
        self._check_feature_count(X)
        is_match = np.zeros((len(Columns(X)), len(self.rules)), np.bool_, order="F")
        for index, (when, _, name) in enumerate(self.rules):
            mask = convert_to_column(call_rule(when, X), when)
            if mask.dtype.kind != "b":
                mask = np.where(pd.isna(mask), False, mask)
                if invalid_values := [
                    value for value in pd.unique(mask).tolist() if value not in (0, 1)
                ]:
                    raise DataError(
                        f"Rule {name!r} must return booleans, got {format_values(invalid_values)}."
                    )
            is_match[:, index] = mask
        return is_match

    def _find_first_matches(self, X: Any) -> NDArray[np.intp]:
        """Return the index of the first rule that matches each row, or -1."""
        is_match = self._evaluate_conditions(X)
        rule_indices = np.full(len(is_match), -1)
        for index in reversed(range(len(self.rules))):
            rule_indices[is_match[:, index]] = index
        return rule_indices

    def _select_values(self, X: Any, rule_indices: NDArray[np.intp]) -> NDArray[Any]:
        outputs = [*(then for _, then, _ in self.rules), self.default]
        choices = [
            convert_to_column(call_rule(output, X), output)
            if callable(output)
            else np.array([output])
            for output in outputs
        ]
        dtype_kinds = {choice.dtype.kind for choice in choices}
        # NumPy would promote numbers mixed with strings to strings, and True with NaN to 1.0.
        is_promotable = dtype_kinds <= set("iuf") or dtype_kinds == {"b"}
        values = np.empty(len(rule_indices), np.result_type(*choices) if is_promotable else object)
        for index, choice in zip([*range(len(self.rules)), -1], choices, strict=True):
            np.copyto(values, choice.astype(values.dtype), where=rule_indices == index)
        return values
