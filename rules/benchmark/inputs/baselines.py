"""The learned models that the rules are compared with: the `opponents` of `compare`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    BaseEnsemble,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    IsolationForest,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, LocalOutlierFactor
from sklearn.pipeline import Pipeline, make_union
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rules.benchmark.inputs.candidates import (
    ModelSpec,
    Role,
    find_drawings,
    is_predictor,
    iter_components,
    list_named_items,
    make_unique_name,
)
from rules.benchmark.inputs.dataset import Subset
from rules.benchmark.inputs.features import FeatureSet
from rules.benchmark.inputs.forests import LeafOrderedForestClassifier, LeafOrderedForestRegressor
from rules.benchmark.inputs.problem import Problem
from rules.benchmark.inputs.threshold_tuning import F1ThresholdClassifier
from rules.data.columns import Columns, find_column
from rules.drawing import Drawing
from rules.errors import RulesError, suggest_close_match
from rules.estimators.case_when import CaseWhenRuler
from rules.estimators.drawing_base import DrawnEstimator
from rules.estimators.preprocessor import InteractivePreprocessor
from rules.estimators.rules_first import RulesFirstClassifier, RulesFirstRegressor

# Training row limits. They are scaled down for tables wider than _REFERENCE_WIDTH columns.
_MAX_TRAIN_ROWS = 250_000
_MAX_FOREST_ROWS = 25_000
_MAX_NEIGHBOUR_ROWS = 10_000
_REFERENCE_WIDTH = 20
_MAX_KD_TREE_WIDTH = 6

_DEFAULT_RULE_COUNT = 7  # a function's branches cannot be counted, so its tree gets eight leaves
_MAX_BOOSTING_CLASSES = 30  # boosting fits 100 trees per class
_MAX_LEAF_VALUES = 200_000  # leaves times classes per tree, which keeps a forest under 400 MB
_ENSEMBLE_CLASSES = BaseEnsemble, HistGradientBoostingClassifier, HistGradientBoostingRegressor


@dataclass(frozen=True)
class BaselineFactory:
    """Builds baseline specs sized for `train`. `candidate` is the first of the user's rules.

    The built-in classifiers tune a threshold for each class index in `tuned_classes`.
    """

    problem: Problem
    features: FeatureSet
    train: Subset
    seed: int
    subsample: bool = True
    candidate: Any = None
    tuned_classes: tuple[int, ...] = ()

    def build_specs(self, opponents: Any) -> list[ModelSpec]:
        """Return a spec for each name or estimator in `opponents`, or the defaults for None."""
        defaults = {spec.name: spec for spec in self._build_defaults()}
        if opponents is None:
            return list(defaults.values())
        specs: dict[str, ModelSpec] = {}
        for name, opponent in list_named_items(opponents):
            if not isinstance(opponent, str):
                spec = self._build_custom_spec(opponent)
            elif opponent in defaults:
                spec = defaults[opponent]
            else:
                hint = suggest_close_match(opponent, defaults)
                raise RulesError(f"There is no opponent {opponent!r} for this benchmark. {hint}")
            name = make_unique_name(name or spec.name, specs)
            can_reuse = spec.reused_model in specs and specs[spec.reused_model].is_builtin
            reused_model = spec.reused_model if can_reuse else None
            specs[name] = replace(spec, name=name, reused_model=reused_model)
        return list(specs.values())

    def build_forest(self, name: str = "forest", features: FeatureSet | None = None) -> ModelSpec:
        class_count = len(self.problem.classes)
        if self.problem.is_regression:
            # Half the features per split and larger leaves: equally accurate, and much faster.
            model = LeafOrderedForestRegressor(
                max_features=0.5 if (features or self.features).encoded_width > 3 else 1.0,
                min_samples_leaf=5 if len(self.train) > 5_000 else 1,
            )
        else:
            model = LeafOrderedForestClassifier(
                max_leaf_nodes=_MAX_LEAF_VALUES // class_count if class_count > 10 else None,
                class_weight="balanced" if self.problem.task == "outliers" else None,
            )
        description = "random forest" + (" on the drawn columns" if features else "")
        description += ", with class weights" if self.problem.task == "outliers" else ""
        model.set_params(n_jobs=None if self.subsample else -1)  # else the models run concurrently
        return self._build_spec(name, model, description, _MAX_FOREST_ROWS, features=features)

    def _build_defaults(self) -> Iterator[ModelSpec]:
        is_regression, is_outliers = self.problem.is_regression, self.problem.task == "outliers"
        dummy = DummyRegressor() if is_regression else DummyClassifier()
        description = "always the mean" if is_regression else "always the commonest class"
        yield ModelSpec("dummy", "baseline", dummy, description, is_builtin=True)
        yield from self._build_outlier_detectors() if is_outliers else self._build_supervised()
        yield self.build_forest()
        if drawing := self._drawing:
            drawn_columns = find_drawn_columns([drawing], Columns(self.train.X))
            if (drawn_features := self.features.select_columns(drawn_columns)).encoded_width:
                yield self.build_forest("forest_drawn_columns", drawn_features)
        if not is_outliers:
            yield from self._build_hybrids()

    def _build_supervised(self) -> Iterator[ModelSpec]:
        is_regression, class_count = self.problem.is_regression, len(self.problem.classes)
        description = "ridge regression" if is_regression else "logistic regression"
        yield self._build_spec("linear", self._build_linear_model(), description)

        neighbour_count = max(1, min(5, len(self.train) // 2))
        neighbours_class = KNeighborsRegressor if is_regression else KNeighborsClassifier
        neighbours = neighbours_class(neighbour_count, algorithm=self._choose_neighbour_search())
        description = f"{neighbour_count} nearest neighbours"
        yield self._build_spec("neighbours", neighbours, description, _MAX_NEIGHBOUR_ROWS)

        leaf_count = max(2, self._count_rules() + 1, class_count)
        tree_class = DecisionTreeRegressor if is_regression else DecisionTreeClassifier
        description = f"decision tree of up to {leaf_count} leaves"
        yield self._build_spec("tree", tree_class(max_leaf_nodes=leaf_count), description)

        if class_count <= _MAX_BOOSTING_CLASSES:
            boosting_class = (
                HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier
            )
            # Early stopping uses a stratified split, which fails on a class with one row. Without
            # regularisation, the leaf values of a rare class diverge.
            boosting = boosting_class(
                early_stopping=False,
                l2_regularization=1.0,
                min_samples_leaf=int(np.clip(len(self.train) // 10, 1, 20)),
            )
            max_rows = _MAX_TRAIN_ROWS * 3 // max(3, class_count)
            yield self._build_spec("boosting", boosting, "gradient boosting", max_rows)

    def _build_outlier_detectors(self) -> Iterator[ModelSpec]:
        """`contamination` is the training outlier fraction, which the rules' author also saw."""
        is_outlier = self.problem.encode_values(self.train.y) == self.problem.positive_index
        contamination = float(np.clip(np.mean(is_outlier), 1e-6, 0.5))
        forest = IsolationForest(contamination=contamination)
        yield self._build_spec("isolation_forest", forest, "isolation forest")
        neighbour_count = max(1, min(20, len(self.train) // 2))
        detector = LocalOutlierFactor(
            neighbour_count, algorithm="brute", contamination=contamination, novelty=True
        )
        yield self._build_spec(
            "local_outlier_factor", detector, "local outlier factor", _MAX_NEIGHBOUR_ROWS
        )

    def _build_hybrids(self) -> Iterator[ModelSpec]:
        drawing = self._drawing
        if drawing or isinstance(self.candidate, CaseWhenRuler):
            forest = self.build_forest()
            hybrid_class = (
                RulesFirstRegressor if self.problem.is_regression else RulesFirstClassifier
            )
            yield replace(
                forest,
                name="rules_then_forest",
                role="hybrid",
                estimator=hybrid_class(self.candidate, forest.estimator),
                description="the rules, else the forest",
                reused_model="forest",
            )
        if drawing and drawing.regions:
            description = "linear, plus a column for each region"
            spec = self._build_spec(
                "linear_drawn_features", self._build_linear_model(), description, role="hybrid"
            )
            region_encoder = InteractivePreprocessor(drawing, per="region")
            spec.estimator.set_params(prepare=make_union(spec.estimator[0], region_encoder))
            yield spec

    def _choose_neighbour_search(self) -> str:
        """A tree is faster in a few dimensions, but breaks ties in distance differently."""
        if self.features.encoded_width > _MAX_KD_TREE_WIDTH:
            return "brute"
        samples = map(Columns(self.train.X).read_numbers, self.features.numeric_columns)
        is_continuous = any(
            len(np.unique(sample := values[:_MAX_NEIGHBOUR_ROWS])) == len(sample)
            and (sample % 1).any()
            for values in samples
        )
        return "kd_tree" if is_continuous else "brute"

    def _count_rules(self) -> int:
        if self._drawing:
            return len(self._drawing.regions)
        if isinstance(self.candidate, CaseWhenRuler):
            return len(self.candidate.rules)
        return _DEFAULT_RULE_COUNT

    def _build_linear_model(self) -> Any:
        if self.problem.is_regression:
            return RidgeCV(np.logspace(-2, 3, 6))
        return LogisticRegression(max_iter=2_000)

    def _build_custom_spec(self, model: Any) -> ModelSpec:
        if isinstance(model, type) or not (hasattr(model, "fit") and is_predictor(model)):
            raise RulesError(
                "An opponent must be a name or an estimator instance with `fit` and `predict`, "
                f"got {model!r}."
            )
        name = type(model[-1] if isinstance(model, Pipeline) else model).__name__
        role: Role = "hybrid" if find_drawings([model]) else "learned"
        if _needs_preprocessing(model):
            pipeline = self._build_pipeline(model, self.features)
            return ModelSpec(name, role, pipeline, f"your {name}, prepared", is_prepared=True)
        return ModelSpec(name, role, model, f"your {name}")

    def _build_spec(
        self,
        name: str,
        model: Any,
        description: str,
        max_rows: int = _MAX_TRAIN_ROWS,
        role: Role = "learned",
        features: FeatureSet | None = None,
    ) -> ModelSpec:
        features = features or self.features
        row_limit = int(max_rows * np.clip(_REFERENCE_WIDTH / features.encoded_width, 0.2, 1))
        is_ensemble = isinstance(model, _ENSEMBLE_CLASSES)
        if is_tuned := bool(self.tuned_classes) and is_classifier(model):
            rare_classes = self.problem.classes[list(self.tuned_classes)].tolist()
            model = F1ThresholdClassifier(model, rare_classes, self.seed)
        return ModelSpec(
            name,
            role,
            self._build_pipeline(model, features),
            description,
            max_train_rows=row_limit if self.subsample else None,
            predicts_from_scores=not is_tuned,
            is_builtin=True,
            is_prepared=True,
            is_ensemble=is_ensemble,
        )

    def _build_pipeline(self, model: Any, features: FeatureSet) -> Pipeline:
        preprocessor = features.build_preprocessor(self.problem, self.seed)
        return Pipeline([("prepare", preprocessor), ("model", model)])

    @property
    def _drawing(self) -> Drawing | None:
        is_drawn = isinstance(self.candidate, Drawing | DrawnEstimator)
        return find_drawings([self.candidate])[0] if is_drawn else None


def find_drawn_columns(drawings: list[Drawing], columns: Columns) -> list[str]:
    """Return the names in `columns` of the columns that `drawings` read."""
    names = [name for drawing in drawings for name in drawing.columns]
    if not columns.has_names:
        names = [f"x{name}" if name.isdecimal() else name for name in names]
    return list(dict.fromkeys(find_column(name, columns.names) for name in names))


def list_custom_baselines(opponents: Any) -> list[Any]:
    return [item for _, item in list_named_items(opponents or []) if not isinstance(item, str)]


def _needs_preprocessing(model: Any) -> bool:
    """True if `model` has only scikit-learn estimators that cannot select columns by name."""
    return all(
        type(component).__module__.startswith("sklearn.")
        and not isinstance(component, Pipeline | ColumnTransformer | FrozenEstimator)
        for component in iter_components(model)
        if hasattr(component, "fit")
    )
