"""Conversion of the `rules` argument of `compare` to named estimators."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import get_tags

from rules.benchmark.inputs.problem import BenchmarkTask, Problem
from rules.data.values import find_indices
from rules.drawing import Drawing
from rules.errors import RulesError
from rules.estimators.case_when import CaseWhenRuler
from rules.estimators.classifier import InteractiveClassifier
from rules.estimators.drawing_base import DrawnEstimator
from rules.estimators.functions import (
    FunctionClassifier,
    FunctionOutlierDetector,
    FunctionRegressor,
)
from rules.estimators.outliers import InteractiveOutlierDetector
from rules.estimators.regressor import InteractiveRegressor
from rules.estimators.rules_first import RulesFirstClassifier, RulesFirstRegressor

type Role = Literal["rules", "baseline", "learned", "hybrid"]

_TASK_BY_ESTIMATOR_TYPE: dict[str, BenchmarkTask] = {
    "classifier": "classification",
    "regressor": "regression",
    "outlier_detector": "outliers",
}


@dataclass(frozen=True)
class ModelSpec:
    """An unfitted estimator in the benchmark, with the options for running it.

    `reused_model` names an earlier spec, whose fitted estimator becomes the `model` parameter of
    this one. With `predicts_from_scores`, predictions are derived from the class scores.
    `is_prepared` marks an estimator that contains the benchmark's preprocessing.
    `is_ensemble` marks the built-in forests and boosting, which take longest.
    """

    name: str
    role: Role
    estimator: Any
    description: str = ""
    max_train_rows: int | None = None
    reused_model: str | None = None
    predicts_from_scores: bool = False
    is_builtin: bool = False
    is_prepared: bool = False
    is_ensemble: bool = False


def load_candidates(rules: Any) -> dict[str, Any]:
    """Return the candidates by name. `rules` is one candidate, or a list or mapping of them."""
    if isinstance(rules, Mapping) and not _is_drawing_json(rules):
        candidates = {str(name): _load_candidate(value) for name, value in rules.items()}
    else:
        is_sequence = isinstance(rules, list | tuple) and not _is_drawing_json(rules)
        candidates = {}
        for candidate in map(_load_candidate, rules if is_sequence else [rules]):
            name = "drawing" if isinstance(candidate, Drawing | DrawnEstimator) else "rules"
            candidates[make_unique_name(name, candidates)] = candidate
    if not candidates:
        raise RulesError("`rules` is empty, so there are no rules to compare.")
    return candidates


def list_named_items(argument: Any) -> list[tuple[str, Any]]:
    """Return (name, item) pairs of a mapping; a list or a single item gives empty names."""
    if isinstance(argument, Mapping):
        return [(str(name), item) for name, item in argument.items()]
    return [("", item) for item in (argument if isinstance(argument, list | tuple) else [argument])]


def make_unique_name(name: str, used_names: Collection[str]) -> str:
    suffixed_names = (f"{name}_{number}" for number in range(2, len(used_names) + 2))
    return next(option for option in (name, *suffixed_names) if option not in used_names)


def iter_components(value: Any) -> Iterator[Any]:
    """Yield `value` and, recursively, its estimator parameters, list items and drawings."""
    yield value
    if isinstance(value, DrawnEstimator):
        yield Drawing.from_data(value.drawing)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        for parameter in value.get_params(deep=False).values():
            yield from iter_components(parameter)
    elif _is_drawing_json(value):
        yield Drawing.from_data(value)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from iter_components(item)


def find_drawings(models: Iterable[Any]) -> list[Drawing]:
    components = iter_components(list(models))
    return list(dict.fromkeys(item for item in components if isinstance(item, Drawing)))


def get_estimator_task(candidate: Any) -> BenchmarkTask | None:
    """Return the task that the scikit-learn tags of `candidate` imply, if any."""
    if not hasattr(candidate, "__sklearn_tags__"):
        return None
    return _TASK_BY_ESTIMATOR_TYPE.get(get_tags(candidate).estimator_type)


def is_predictor(value: Any) -> bool:
    """A stacking estimator with the default final estimator has no `predict` until it is fitted."""
    return hasattr(value, "predict") or get_estimator_task(value) is not None


def build_candidate_spec(name: str, candidate: Any, problem: Problem) -> ModelSpec:
    if isinstance(candidate, Drawing):
        estimator = _build_drawn_estimator(candidate, problem)
        return ModelSpec(name, "rules", estimator, "the drawn regions")
    if (
        isinstance(candidate, CaseWhenRuler)
        and lacks_default(candidate)
        and problem.task != "outliers"
    ):
        hybrid = (
            RulesFirstRegressor(candidate, DummyRegressor())
            if problem.is_regression
            else RulesFirstClassifier(candidate, DummyClassifier())
        )
        return ModelSpec(name, "rules", hybrid, "written rules, then the dummy")
    if callable(candidate):
        wrapper_class = {
            "classification": FunctionClassifier,
            "regression": FunctionRegressor,
            "outliers": FunctionOutlierDetector,
        }[problem.task]
        return ModelSpec(name, "rules", wrapper_class(candidate), "written rules")
    return ModelSpec(name, "rules", candidate, type(candidate).__name__)


def _build_drawn_estimator(drawing: Drawing, problem: Problem) -> DrawnEstimator:
    if problem.is_regression:
        return InteractiveRegressor(drawing)
    labels: list[object] = [region.label for region in drawing.regions]
    drawn_classes = find_indices(labels, tuple(problem.classes))
    if problem.task == "outliers" and problem.positive_index not in drawn_classes:
        return InteractiveOutlierDetector(drawing)  # its regions contain the inliers
    return InteractiveClassifier(drawing)


def lacks_default(ruler: CaseWhenRuler) -> bool:
    return ruler.default is None or ruler.default != ruler.default  # None or NaN


def _is_drawing_json(value: Any) -> bool:
    if isinstance(value, list):  # human-learn's format
        return bool(value) and all(isinstance(item, dict) and "polygons" in item for item in value)
    return isinstance(value, Mapping) and isinstance(value.get("format"), str)


def _load_candidate(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return Drawing.load(value)
    if _is_drawing_json(value):
        return Drawing.from_data(value)
    if isinstance(value, type) or not (
        isinstance(value, Drawing) or callable(value) or is_predictor(value)
    ):
        raise RulesError(
            "`rules` must be a drawing, its path, a function or an estimator with `predict`, "
            f"got {type(value).__name__}."
        )
    return value
