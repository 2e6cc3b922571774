"""Drawn and written rules as scikit-learn estimators, and a fair benchmark for them.

The imports are lazy, so scikit-learn is loaded only when an estimator or the benchmark is used.
"""

lazy from rules.analysis.diff.drawing_diff import diff_drawings
lazy from rules.analysis.figures.chart_figure import plot_drawing
lazy from rules.analysis.label_audit import audit_labels
lazy from rules.analysis.statistics.region_statistics import compute_statistics
lazy from rules.benchmark.comparison import compare
lazy from rules.benchmark.reporting.report import Report
lazy from rules.drawing import Drawing
lazy from rules.errors import DataError, DrawingError, RulesError
lazy from rules.estimators.case_when import CaseWhenRuler
lazy from rules.estimators.classifier import InteractiveClassifier
lazy from rules.estimators.fallback import FallbackClassifier
lazy from rules.estimators.functions import (
    FunctionClassifier,
    FunctionOutlierDetector,
    FunctionRegressor,
    PipeTransformer,
)
lazy from rules.estimators.outliers import InteractiveOutlierDetector
lazy from rules.estimators.preprocessor import InteractivePreprocessor
lazy from rules.estimators.regressor import InteractiveRegressor
lazy from rules.estimators.rules_first import RulesFirstClassifier, RulesFirstRegressor
lazy from rules.model.axis import Axis
lazy from rules.model.base_drawing import Label
lazy from rules.model.chart import Chart, Parent, Region
lazy from rules.model.map_reference import MapReference
lazy from rules.model.split import Split

__all__ = [
    "Axis",
    "CaseWhenRuler",
    "Chart",
    "DataError",
    "Drawing",
    "DrawingError",
    "FallbackClassifier",
    "FunctionClassifier",
    "FunctionOutlierDetector",
    "FunctionRegressor",
    "InteractiveClassifier",
    "InteractiveOutlierDetector",
    "InteractivePreprocessor",
    "InteractiveRegressor",
    "Label",
    "MapReference",
    "Parent",
    "PipeTransformer",
    "Region",
    "Report",
    "RulesError",
    "RulesFirstClassifier",
    "RulesFirstRegressor",
    "Split",
    "audit_labels",
    "compare",
    "compute_statistics",
    "diff_drawings",
    "plot_drawing",
]
