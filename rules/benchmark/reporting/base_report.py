"""The fields of a benchmark report, which the renderers read."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rules.benchmark.scoring.coverage import Coverage
from rules.benchmark.scoring.intervals import Difference, Score
from rules.benchmark.scoring.metrics import Metric


@dataclass(frozen=True, repr=False, eq=False)
class BaseReport:
    """The data of a `Report`, without its output formats."""

    task: str
    target: str | None
    positive: Any
    verdict: str
    metric_reason: str | None
    conclusive: bool
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    method: str
    seed: int
    train_rows: int
    test_rows: int
    rows_without_target: int
    left_out: dict[str, str]
    metrics: tuple[Metric, ...]
    rules: str
    best: str | None
    models: pd.DataFrame
    scores: dict[str, dict[str, Score]]
    differences: dict[str, dict[str, Difference]]
    coverage: dict[str, Coverage]
    regions: pd.DataFrame | None
    folds: pd.DataFrame | None
    ablation: pd.DataFrame | None
    ablation_metric: Metric
    confusion: pd.DataFrame | None
    disagreements: pd.DataFrame | None
    figures: tuple[tuple[str, str], ...]

    @property
    def metric(self) -> str:
        """The name of the metric that decides the verdict."""
        return self.metrics[0].name

    @property
    def sealed(self) -> bool:
        """Whether the test rows were hidden from the author of the rules."""
        return not self.warnings
