"""`compare`, which runs a benchmark and returns its report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController, threadpool_limits

from rules.benchmark.inputs.baselines import (
    BaselineFactory,
    find_drawn_columns,
    list_custom_baselines,
)
from rules.benchmark.inputs.candidates import (
    ModelSpec,
    build_candidate_spec,
    find_drawings,
    get_estimator_task,
    iter_components,
    load_candidates,
    make_unique_name,
)
from rules.benchmark.inputs.dataset import Dataset
from rules.benchmark.inputs.features import FeatureSet
from rules.benchmark.inputs.known_labels import is_drawn_without_labels, read_known_labels
from rules.benchmark.inputs.problem import BenchmarkTask, Problem, check_task
from rules.benchmark.inputs.splits import EvaluationPlan, EvaluationPlanner
from rules.benchmark.reporting.builder import ReportBuilder
from rules.benchmark.reporting.report import Report
from rules.benchmark.scoring.budget import apply_budget
from rules.benchmark.scoring.criterion import choose_criterion
from rules.benchmark.scoring.intervals import Score
from rules.benchmark.scoring.metrics import get_default_metrics
from rules.benchmark.scoring.scheduling import schedule_models
from rules.benchmark.scoring.scorers import resolve_metrics
from rules.data.budget import AlertBudget
from rules.data.columns import Columns, find_column
from rules.data.target import infer_task
from rules.drawing import Drawing
from rules.errors import DataError, RulesError, format_values
from rules.estimators.drawing_base import DrawnEstimator

type ProgressCallback = Callable[[int, int, str], object]
type ScoreCallback = Callable[[str, str, Score], object]

_MIN_ROWS = 8


def compare(
    rules: Any,
    X: Any,
    y: Any = None,
    *,
    task: BenchmarkTask | None = None,
    metrics: Any = None,
    opponents: Any = None,
    positive: Any = None,
    budget: float | str | None = None,
    sample_weight: Any = None,
    test: Any = None,
    cv: Any = None,
    group: Any = None,
    time: Any = None,
    subsample: bool = True,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    on_score: ScoreCallback | None = None,
) -> Report:
    """Fit rules and learned models on the visible rows, and score them once on the holdout rows.

    Parameters
    ----------
    rules : drawing, its path or JSON, function or estimator; or a list or dict of them
        Differences and the verdict refer to the first.
    X : data frame or array
        The whole table, including the holdout (sealed) rows. If it contains the target, that
        column is hidden from every model.
    y : column name or values, default: the drawing's target
        Rows with a missing value are excluded and counted.
    task : {"classification", "regression", "outliers"}, optional
    metrics : name, scorer or function; or a list or dict of them
        The first decides the verdict. By default that is accuracy, F1 if a class is rare, RMSE,
        or MAE if the target is long-tailed.
    opponents : list or dict of built-in model names and estimators, optional
    positive : class, optional
        The class that precision, recall and F1 score against the rest, or that marks outliers.
    budget : percentage such as "1%", fraction, or number of test rows, optional
        Compare every model at this many alerts for the positive class. Recall then decides.
    sample_weight, group, time : column name or values, optional
        A group is never split between training and test rows, and is resampled as a unit.
        With `time`, the latest rows are the test rows.
    test : table, (X, y) or (X, y, weights), optional
        The test rows. All of `X` is then used for training. If the drawing was made with no
        target and `X` has no labels, the learned models are cross-validated on `test` instead.
    cv : int or scikit-learn splitter, optional
        Cross-validate instead of using a holdout. Intended for written rules.
    subsample : bool, default=True
        Allow the built-in models to train on a sample of a large table. The report notes it.
    seed : int, default=0
    progress : function of (completed_steps, total_steps, step_name), optional
        Called before each step, and once at the end. Of concurrent models, it names one.
    on_score : function of (model_name, metric_title, score), optional
        Called with each model's deciding score as soon as it is known, the rules' first.
    """
    candidates = load_candidates(rules)
    reference = next(iter(candidates.values()))
    drawings = find_drawings([*candidates.values(), *list_custom_baselines(opponents)])
    drawing = drawings[0] if drawings else None
    _check_options(task, seed, test, cv)
    alert_budget = None if budget is None else AlertBudget.parse(budget)
    if drawing:  # the split hashed the codes as missing, and every model gets the same values
        mask_frame = drawing.reading.missing_codes.mask_frame
        X = mask_frame(X)
        test = (mask_frame(test[0]), *test[1:]) if isinstance(test, tuple) else mask_frame(test)

    column_names = _get_column_names(reference)
    if tests_known_labels := test is not None and is_drawn_without_labels(drawings, X, y):
        dataset = read_known_labels(test, y, sample_weight, column_names)
    else:
        dataset = Dataset.from_table(X, _resolve_target(y, drawing), sample_weight, column_names)
    if (row_count := int(dataset.usable_mask.sum())) < _MIN_ROWS:
        raise DataError(
            f"A benchmark needs at least {_MIN_ROWS} rows with a target, got {row_count}."
        )
    drawn_columns = find_drawn_columns(drawings, dataset.columns)
    hidden_columns = _find_hidden_columns(dataset, drawings, drawn_columns)
    task = (
        task
        or get_estimator_task(reference)
        or (drawing.task if drawing else None)
        or infer_task(dataset.target, has_labels=bool(drawing and drawing.labels))
    )
    is_regression = task == "regression"
    rows = dataset.select_usable_rows(hidden_columns, is_regression=is_regression)

    split = drawing.split if drawing else None
    split_keys = (
        {split.by: _find_optional_column(split.columns[0], dataset.columns)} if split else {}
    )
    group = split_keys.get("group") if group is None and time is None else group
    key_columns = {
        split_keys.get("id"): "id",
        _find_optional_column(group, dataset.columns): "group",
    }
    exclusions = {
        name: reason for name, reason in key_columns.items() if name and name not in drawn_columns
    }
    maps = [chart.map for item in drawings for chart in item.charts if chart.map and chart.regions]
    features = FeatureSet.from_table(rows.X, exclusions, drawn_columns, maps)

    planner = EvaluationPlanner(dataset, rows, drawings, group, time, seed)
    datasets, targets = [dataset], [rows.y]
    if tests_known_labels:
        plan = planner.plan_known_labels(stratify=not is_regression)
    elif test is not None:
        test_dataset = _read_test_dataset(test, dataset, sample_weight, column_names)
        test_rows = test_dataset.select_usable_rows(hidden_columns, is_regression=is_regression)
        plan = planner.plan_test_table(test_dataset, test_rows)
        datasets.append(test_dataset)
        targets.append(test_rows.y)
    elif cv is not None:
        plan = planner.plan_cross_validation(cv, stratify=not is_regression)
    else:
        plan = planner.plan_holdout()
    criterion = choose_criterion(
        _build_problem(task, targets, positive, plan),
        plan.folds,
        [region.label for region in drawing.regions] if drawing else [],
        has_metric=metrics is not None,
        has_positive=positive is not None,
    )
    problem = criterion.problem

    resolved_metrics = (
        get_default_metrics(problem, criterion.default_metric)
        if metrics is None
        else resolve_metrics(metrics, problem)
    )
    if alert_budget:
        criterion, resolved_metrics = apply_budget(
            alert_budget, criterion, resolved_metrics, plan.folds, has_metric=metrics is not None
        )
    tuned_classes = criterion.rare_classes if resolved_metrics[0].name == "f1" else ()
    smallest_train = min((fold.train for fold in plan.folds), key=len)
    specs = [build_candidate_spec(name, value, problem) for name, value in candidates.items()]
    factory = BaselineFactory(
        problem, features, smallest_train, seed, subsample, reference, tuned_classes
    )
    for baseline in factory.build_specs(opponents):
        name = make_unique_name(baseline.name, [spec.name for spec in specs])
        specs.append(replace(baseline, name=name))

    builder = ReportBuilder(criterion, plan, resolved_metrics, seed)
    progress = progress or (lambda *_: None)
    _score_models(specs, builder, progress, on_score, is_concurrent=subsample)
    excluded_columns = {
        name: reason for name, reason in hidden_columns.items() if name != dataset.target.name
    } | dict(features.excluded_columns)
    missing_target_count = sum(int(source.target.isna().sum()) for source in datasets)
    with threadpool_limits(1):
        report = builder.build_report(dataset, drawings, excluded_columns, missing_target_count)
    progress(len(specs) + 1, len(specs) + 1, "done")
    return report


def _score_models(
    specs: Sequence[ModelSpec],
    builder: ReportBuilder,
    progress: ProgressCallback,
    on_score: ScoreCallback | None,
    *,
    is_concurrent: bool,
) -> None:
    thread_pools, metrics = ThreadpoolController(), builder.metrics
    step_indices = count()
    with schedule_models(
        specs,
        builder.plan.folds,
        builder.problem,
        builder.seed,
        with_scores=any(metric.needs_scores for metric in metrics),
        is_concurrent=is_concurrent,
        on_wait=lambda spec: progress(next(step_indices), len(specs) + 1, spec.name),
    ) as results:
        for result in results:
            with thread_pools.limit(limits=1):
                score = builder.add_result(result)
            if on_score:
                on_score(result.spec.name, metrics[0].title, score)
    builder.sort_results([spec.name for spec in specs])
    progress(len(specs), len(specs) + 1, "ablation")


def _check_options(task: BenchmarkTask | None, seed: int, test: Any, cv: Any) -> None:
    if task is not None:
        check_task(task)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise RulesError(f"`seed` must be an integer from 0 to 2**32 - 1, got {seed!r}.")
    if test is not None and cv is not None:
        raise RulesError("Pass `test` or `cv`, not both.")


def _get_column_names(candidate: Any) -> Sequence[str] | None:
    """Return the `columns` parameter of the first drawn estimator in `candidate`."""
    components = iter_components(candidate)
    return next((item.columns for item in components if isinstance(item, DrawnEstimator)), None)


def _resolve_target(y: Any, drawing: Drawing | None) -> Any:
    if y is None and (drawing is None or drawing.target is None):
        raise DataError("The rules record no target. Pass the target column as `y`.")
    return drawing.target if y is None and drawing else y


def _find_optional_column(name: Any, columns: Columns) -> str | None:
    """Return the name in `columns` that matches `name`, or None."""
    try:
        return find_column(name, columns.names) if isinstance(name, str) else None
    except DataError:
        return None


def _find_hidden_columns(
    dataset: Dataset, drawings: Sequence[Drawing], drawn_columns: list[str]
) -> dict[str, str]:
    """Return the columns to remove from every model's input, each with the reason."""
    if leaked_columns := [name for name in drawn_columns if name in dataset.target_columns]:
        raise DataError(
            f"The drawing has {format_values(leaked_columns)} on an axis, which holds the target "
            "and leaks it into the predictions. Remove that chart, or choose another target."
        )
    targets = (_find_optional_column(drawing.target, dataset.columns) for drawing in drawings)
    reasons = {name: "the drawing's target" for name in targets if name}
    reasons |= {dataset.weight_column: "weights"} if dataset.weight_column else {}
    reasons |= dict.fromkeys(dataset.target_columns, "a copy of the target")
    return {name: reason for name, reason in reasons.items() if name not in drawn_columns}


def _read_test_dataset(
    test: Any, train: Dataset, sample_weight: Any, column_names: Sequence[str] | None
) -> Dataset:
    if isinstance(test, tuple) and len(test) in (2, 3):
        X, y, weights = (*test, None)[:3]
    elif isinstance(train.target.name, str):
        X, y, weights = test, train.target.name, None
    else:
        raise DataError("The target has no column name, so pass the test rows as `test=(X, y)`.")
    if weights is None and sample_weight is not None and train.weight_column is None:
        raise DataError("The test rows need weights too: pass `test=(X, y, weights)`.")
    try:
        weights = train.weight_column if weights is None else weights
        dataset = Dataset.from_table(X, y, weights, column_names)
        for name in set(train.columns.names) - set(train.target_columns):
            find_column(name, dataset.columns.names)
    except DataError as error:
        raise DataError(f"In the test table: {error}") from None
    if not dataset.usable_mask.any():
        raise DataError("The test table has no row with a target.")
    return dataset


def _build_problem(
    task: BenchmarkTask, targets: list[Any], positive: Any, plan: EvaluationPlan
) -> Problem:
    if len({y.dtype.kind in "UO" for y in targets}) > 1:
        raise DataError("The target is text in one table and numeric in the other.")
    problem = Problem.from_target(task, np.concatenate(targets), positive)
    for y_train in (fold.train.y for fold in plan.folds):
        if len(y_train) < 2 or (not problem.is_regression and (y_train == y_train[0]).all()):
            raise DataError(
                "The training set has fewer than 2 rows or only one class, so no model can be "
                "fitted. Add rows, or use another split."
            )
    return problem
