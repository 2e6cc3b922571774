"""Scores each model's predictions and assembles the report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_outlier_detector
from sklearn.frozen import FrozenEstimator

from rules.benchmark.inputs.candidates import iter_components
from rules.benchmark.inputs.dataset import Dataset
from rules.benchmark.inputs.splits import EvaluationPlan
from rules.benchmark.inputs.threshold_tuning import F1ThresholdClassifier
from rules.benchmark.reporting.figures import render_figures
from rules.benchmark.reporting.report import Report
from rules.benchmark.reporting.summary import find_best_model, format_verdict
from rules.benchmark.scoring.ablation import MAX_ABLATIONS, compute_ablation
from rules.benchmark.scoring.coverage import compute_coverage, compute_region_scores
from rules.benchmark.scoring.criterion import MIN_CLASS_TEST_ROWS, Criterion
from rules.benchmark.scoring.error_analysis import compute_confusion_matrix, find_disagreements
from rules.benchmark.scoring.intervals import (
    Difference,
    Score,
    apply_holm_correction,
    compute_difference,
    compute_mcnemar_p_value,
)
from rules.benchmark.scoring.metrics import (
    EvaluationData,
    Metric,
    compute_accuracy,
    get_builtin_metrics,
)
from rules.benchmark.scoring.resampling import Bootstrap
from rules.benchmark.scoring.runner import ModelResult, Predictions
from rules.benchmark.scoring.scorers import MAX_SCORER_ROWS
from rules.data.values import find_indices
from rules.drawing import Drawing
from rules.errors import format_values
from rules.estimators.drawing_base import DrawnEstimator
from rules.estimators.table_base import find_weight_parameter
from rules.model.chart import Region

_MIN_RELIABLE_GROUPS = 20
_MAX_LISTED_FOLDS = 100


class ReportBuilder:
    """The first result added is the reference: the rules that the others are compared with."""

    def __init__(
        self, criterion: Criterion, plan: EvaluationPlan, metrics: Sequence[Metric], seed: int
    ) -> None:
        self._criterion, problem = criterion, criterion.problem
        self.problem, self.plan, self.metrics, self.seed = problem, plan, metrics, seed
        tests = [fold.test for fold in plan.folds]
        y_true = problem.encode_values(np.concatenate([test.y for test in tests]))
        fold_weights = [test.weights for test in tests if test.weights is not None]
        weights = np.concatenate(fold_weights) if fold_weights else None
        bootstrap = Bootstrap(len(y_true), seed, weights, plan.test_groups)
        boundaries = np.cumsum([0, *map(len, tests)]).tolist()
        fold_rows = [slice(start, stop) for start, stop in pairwise(boundaries)]
        self._data = EvaluationData(problem, y_true, bootstrap, fold_rows)
        self._test_indices = np.concatenate([test.source_indices for test in tests])
        self._test_row_count = len(pd.unique(self._test_indices))
        self._results: dict[str, ModelResult] = {}
        self._scores: dict[str, dict[str, Score]] = {}
        self._fold_scores: list[dict[str, Any]] = []

    def add_result(self, result: ModelResult) -> Score:
        """Score `result`, and return its score on the deciding metric."""
        name, predictions = result.spec.name, result.predictions
        self._scores[name] = {
            metric.name: metric.compute_score(self._data, predictions) for metric in self.metrics
        }
        if 1 < len(self.plan.folds) <= _MAX_LISTED_FOLDS:
            self._fold_scores += self._score_folds(name, predictions)
        # Class scores and fitted models are large, and no longer needed.
        self._results[name] = replace(
            result, predictions=Predictions(predictions.y_pred), fitted_models=[]
        )
        return self._scores[name][self.metrics[0].name]

    def sort_results(self, names: Sequence[str]) -> None:
        """Give the report the order of `names`, whichever model finished first."""
        self._results = {name: self._results[name] for name in names}
        self._scores = {name: self._scores[name] for name in names}
        self._fold_scores.sort(key=lambda record: names.index(record["model"]))

    def build_report(
        self,
        dataset: Dataset,
        drawings: Sequence[Drawing],
        excluded_columns: Mapping[str, str],
        missing_target_count: int,
    ) -> Report:
        rules, *_ = self._results.values()
        metric, folds, positive_index = (
            self.metrics[0],
            self.plan.folds,
            self.problem.positive_index,
        )
        differences = self._compute_differences(rules.spec.name)
        learned_scores = {
            name: self._scores[name][metric.name]
            for name, result in self._results.items()
            if result.spec.role == "learned"
        }
        best = find_best_model(learned_scores, metric)
        drawing = Drawing.from_data(rules.spec.estimator.drawing) if _is_drawn(rules) else None
        coverages = {
            name: coverage
            for name, result in self._results.items()
            if result.spec.role == "rules"
            and (coverage := compute_coverage(result, folds, self._data))
        }
        ablation_metric, ablation = self._run_ablation(rules)
        return Report(
            task=self.problem.task,
            target=None if dataset.target.name is None else str(dataset.target.name),
            positive=None
            if positive_index is None
            else self.problem.classes.tolist()[positive_index],
            verdict=self._build_verdict(rules.spec.name, learned_scores, differences),
            metric_reason=self._criterion.reason,
            conclusive=self._criterion.undersampled_class is None,
            warnings=(*self.plan.warnings, *self._iter_pretrained_warnings()),
            notes=tuple(self.plan.notes)
            + tuple(self._iter_notes(drawings, excluded_columns, missing_target_count)),
            method=self.plan.method,
            seed=int(self.seed),
            train_rows=min(len(fold.train) for fold in folds),
            test_rows=self._test_row_count,
            rows_without_target=missing_target_count,
            left_out=dict(excluded_columns),
            metrics=tuple(self.metrics),
            rules=rules.spec.name,
            best=best,
            models=self._build_model_table(),
            scores=self._scores,
            differences=differences,
            coverage=coverages,
            regions=compute_region_scores(rules, folds, self._data) if drawing else None,
            folds=pd.DataFrame(self._fold_scores) if self._fold_scores else None,
            ablation=ablation,
            ablation_metric=ablation_metric,
            confusion=compute_confusion_matrix(self._data, rules.predictions),
            disagreements=None
            if best is None
            else find_disagreements(self._data, folds, rules, self._results[best], drawing),
            figures=render_figures(drawing, folds[0].train, self.seed) if drawing else (),
        )

    def _build_verdict(
        self,
        reference: str,
        learned_scores: Mapping[str, Score],
        differences: Mapping[str, Mapping[str, Difference]],
    ) -> str:
        metric = self.metrics[0]
        subject = f"the {reference}" if reference in ("drawing", "rules") else reference
        if (class_index := self._criterion.undersampled_class) is not None:
            count = len(pd.unique(self._test_indices[self._data.y_true == class_index]))
            return (
                f"This test cannot tell how well any model finds the class "
                f"{self.problem.format_class(class_index)}: too few test rows have it, {count} of "
                f"{self._test_row_count:,}, and a verdict needs at least {MIN_CLASS_TEST_ROWS}."
            )
        verdict = format_verdict(
            subject,
            self._scores[reference][metric.name],
            learned_scores,
            {name: by_metric[metric.name] for name, by_metric in differences.items()},
            metric,
            self._format_test_size(),
        )
        if self.plan.warnings:
            verdict = f"in a test that may flatter {subject}, {verdict}"
        reason, positive_index = self._criterion.reason, self.problem.positive_index
        if not reason and positive_index is not None and len(self.problem.classes) > 2:
            reason = f"The positive class is {self.problem.format_class(positive_index)}."
        return verdict[0].upper() + verdict[1:] + (f" {reason}" if reason else "")

    def _format_test_size(self) -> str:
        row_count, group_count = self._test_row_count, self._data.bootstrap.group_count
        rows = f"{row_count:,} row{'s' * (row_count != 1)}"
        groups = f"{group_count:,} group{'s' * (group_count != 1)}"
        return f"{rows} in {groups}" if group_count < row_count else rows

    def _compute_differences(self, reference: str) -> dict[str, dict[str, Difference]]:
        names = [name for name in self._results if name != reference]
        differences: dict[str, dict[str, Difference]] = {name: {} for name in names}
        for metric in self.metrics:
            unadjusted = [self._compare_models(name, reference, metric) for name in names]
            p_values = apply_holm_correction([difference.p for difference in unadjusted])
            for name, difference, p in zip(names, unadjusted, p_values, strict=True):
                differences[name][metric.name] = replace(difference, p_adjusted=float(p))
        return differences

    def _compare_models(self, name: str, reference: str, metric: Metric) -> Difference:
        bootstrap = self._data.bootstrap
        difference = compute_difference(
            self._scores[name][metric.name], self._scores[reference][metric.name], bootstrap
        )
        if metric.compute_score is not compute_accuracy or not bootstrap.is_iid:
            return difference  # McNemar's test needs independent rows of equal weight
        model_correct, reference_correct = (
            self._results[key].predictions.y_pred == self._data.y_true for key in (name, reference)
        )
        p = compute_mcnemar_p_value(
            int((model_correct & ~reference_correct).sum()),
            int((reference_correct & ~model_correct).sum()),
        )
        return replace(difference, p=p, test="exact McNemar")

    def _score_folds(self, name: str, predictions: Predictions) -> Iterator[dict[str, Any]]:
        for index, (fold, rows) in enumerate(
            zip(self.plan.folds, self._data.fold_rows, strict=True)
        ):
            bootstrap = Bootstrap(len(fold.test), self.seed, fold.test.weights, resample_count=0)
            data = EvaluationData(self.problem, self._data.y_true[rows], bootstrap)
            values = {
                metric.name: metric.compute_score(data, predictions.select_rows(rows)).value
                for metric in self.metrics
            }
            yield {"model": name, "fold": index, **values}

    def _run_ablation(self, rules: ModelResult) -> tuple[Metric, pd.DataFrame | None]:
        primary = self.metrics[0]
        default = get_builtin_metrics(self.problem)[self._criterion.default_metric]
        metric = primary if primary.is_builtin else default
        if not _is_drawn(rules) or len(self.plan.folds) > 1:
            return metric, None
        full_score = (
            self._scores[rules.spec.name][metric.name]
            if metric is primary
            else metric.compute_score(self._data, rules.predictions)
        )
        fold = self.plan.folds[0]
        return metric, compute_ablation(rules.spec.estimator, fold, self._data, metric, full_score)

    def _build_model_table(self) -> pd.DataFrame:
        records = [
            {
                "role": result.spec.role,
                "about": result.spec.description,
                "train_rows": result.train_rows,
                "fit_seconds": result.fit_seconds,
                "predict_seconds": result.predict_seconds,
                "size_bytes": result.size_bytes,
            }
            for result in self._results.values()
        ]
        index = pd.Index(list(self._results), name="model")
        return pd.DataFrame(records, index).astype({"size_bytes": "Int64"})

    def _iter_pretrained_warnings(self) -> Iterator[str]:
        for name, result in self._results.items():
            components = iter_components(result.spec.estimator)
            if any(isinstance(component, FrozenEstimator) for component in components):
                yield (
                    f"{name} was fitted beforehand, so its score is not a fair test if it saw "
                    "these rows."
                )

    def _iter_notes(
        self,
        drawings: Sequence[Drawing],
        excluded_columns: Mapping[str, str],
        missing_target_count: int,
    ) -> Iterator[str]:
        regions = [region for drawing in drawings for region in drawing.regions]
        group_count = self._data.bootstrap.group_count
        if suggested_count := sum(region.suggested for region in regions):
            yield (
                f"{suggested_count} of the {len(regions)} regions were suggested by a model, so "
                "the score does not measure a person's knowledge alone."
            )
        yield from self._iter_label_notes(regions)
        if missing_target_count:
            yield f"Rows left out for lack of a target: {missing_target_count:,}."
        if excluded_columns:
            columns = ", ".join(f"{name} ({reason})" for name, reason in excluded_columns.items())
            yield f"Columns left out of the default models: {columns}."
        yield from self._iter_training_notes()
        if self.plan.test_groups is not None and group_count < _MIN_RELIABLE_GROUPS:
            yield f"With only {group_count} groups to resample, the intervals are rough."
        if len(self.plan.folds) > 1:
            yield (
                "Metrics that rank rows, such as ROC AUC, are means over the folds that have the "
                "classes; the others pool all folds. The intervals leave out how models vary with "
                "the training rows."
            )
        if self._criterion.is_long_tailed and {"rmse", "r2"} & {m.name for m in self.metrics}:
            yield "The target is long-tailed, so the intervals of RMSE and R² may be too narrow."
        has_custom_metric = not all(metric.is_builtin for metric in self.metrics)
        if has_custom_metric and len(self._data.y_true) > MAX_SCORER_ROWS:
            yield (
                f"The intervals of your own metrics are scaled from about {MAX_SCORER_ROWS:,} rows."
            )
        if len(regions) + sum(len(drawing.charts) for drawing in drawings) > MAX_ABLATIONS:
            yield f"The ablation stops at the first {MAX_ABLATIONS} charts and regions."

    def _iter_label_notes(self, regions: Sequence[Region]) -> Iterator[str]:
        labels: list[object] = list(
            dict.fromkeys(region.label for region in regions if region.label is not None)
        )
        indices = find_indices(labels, tuple(self.problem.classes))
        unknown = [label for label, index in zip(labels, indices, strict=True) if index < 0]
        if self.problem.task == "classification" and 0 < len(unknown) < len(labels):
            yield f"No row has the drawn label {format_values(unknown)}, so it is always wrong."

    def _iter_training_notes(self) -> Iterator[str]:
        train_row_count = len(self.plan.folds[-1].train)
        subsampled = [
            f"{name} {result.train_rows:,}"
            for name, result in self._results.items()
            if result.train_rows < train_row_count
        ]
        if subsampled:
            yield (
                f"To save time, some models learned from a random part of the {train_row_count:,} "
                f"training rows, which may hold them back: {', '.join(subsampled)}. Every test row "
                "is scored."
            )
        if any(_find_tuned_models(result.spec.estimator) for result in self._results.values()):
            yield (
                "The built-in models predict a rare class above the probability with the best F1 "
                "in a cross-validation of the training rows."
            )
        unweighted = [
            name
            for name, result in self._results.items()
            if result.spec.role != "rules" and not _uses_weights(result.spec.estimator)
        ]
        if self._data.bootstrap.is_weighted and unweighted:
            yield f"Scored with weights, but fitted without: {', '.join(unweighted)}."


def _is_drawn(result: ModelResult) -> bool:
    return isinstance(result.spec.estimator, DrawnEstimator)


def _find_tuned_models(estimator: Any) -> list[Any]:
    components = iter_components(estimator)
    return [item.estimator for item in components if isinstance(item, F1ThresholdClassifier)]


def _uses_weights(estimator: Any) -> bool:
    models = estimator, *_find_tuned_models(estimator)
    return not is_outlier_detector(estimator) and all(map(find_weight_parameter, models))
