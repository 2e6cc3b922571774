"""The result of a benchmark, with its output formats."""

import json
import math
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

import pandas as pd

from rules.benchmark.reporting.base_report import BaseReport
from rules.benchmark.scoring.coverage import Coverage
from rules.benchmark.scoring.intervals import Score
lazy from rules.benchmark.reporting.html import render_html
lazy from rules.benchmark.reporting.text import render_text

_MAX_JSON_DISAGREEMENTS = 1_000
_VERBATIM_JSON_FIELDS = (
    *("sealed", "test_rows", "train_rows", "rows_without_target", "task", "target", "positive"),
    *("method", "seed", "verdict", "warnings", "notes", "left_out", "rules", "best"),
    *("metric", "metric_reason", "conclusive"),
)
_FRAME_COLUMNS = (
    *("value", "low", "high"),
    *("difference", "difference_low", "difference_high", "p", "p_adjusted"),
)


@dataclass(frozen=True, repr=False, eq=False)
class Report(BaseReport):
    """Prints as text, displays as HTML in a notebook, and exports a `frame`, JSON and HTML.

    Attributes
    ----------
    verdict : str
    metric, metric_reason : the name of the deciding metric, and why, unless it is the usual one
    conclusive : false if the class that matters has too few test rows for a verdict
    warnings : the reasons why the test is not fair; empty if it is
    notes : what was excluded, subsampled or suggested
    rules, best : the names of the first candidate and of the best learned model
    scores : `Score` by model and metric
    differences : `Difference` by model and metric, each the model's score minus the rules'
    coverage : `Coverage` of each drawing and `CaseWhenRuler`
    models : frame of each model's role, training rows, fit and predict time, and size
    regions, folds, ablation, confusion, disagreements : frames, or None where they do not apply
    """

    @property
    def frame(self) -> pd.DataFrame:
        """A row per model and metric: the score, and its difference from the rules' score."""
        records = []
        for model, scores in self.scores.items():
            for metric, score in scores.items():
                record = {"model": model, "metric": metric, **_serialize_score(score)}
                if difference := self.differences.get(model, {}).get(metric):
                    record |= {
                        "difference": difference.value,
                        "difference_low": difference.low,
                        "difference_high": difference.high,
                        "p": difference.p,
                        "p_adjusted": difference.p_adjusted,
                    }
                records.append(record)
        frame = pd.DataFrame(records).set_index(["model", "metric"])
        return frame.reindex(columns=list(_FRAME_COLUMNS))

    def to_dict(self, *, timings: bool = False) -> dict[str, Any]:
        """Return JSON types, with None for undefined values. Only `timings` vary between runs."""
        models = self.models if timings else self.models[["role", "about", "train_rows"]]
        data = {name: getattr(self, name) for name in _VERBATIM_JSON_FIELDS} | {
            "metrics": [metric.name for metric in self.metrics],
            "scores": {
                model: {metric: _serialize_score(score) for metric, score in scores.items()}
                for model, scores in self.scores.items()
            },
            "differences": {
                model: {metric: asdict(difference) for metric, difference in differences.items()}
                for model, differences in self.differences.items()
            },
            "coverage": {
                model: _serialize_coverage(coverage) for model, coverage in self.coverage.items()
            },
            "models": models.to_dict("index"),
            "regions": None if self.regions is None else self.regions.to_dict("records"),
            "folds": None if self.folds is None else self.folds.to_dict("records"),
            "ablation": None
            if self.ablation is None
            else {"metric": self.ablation_metric.name, "parts": self.ablation.to_dict("records")},
            "confusion": None
            if self.confusion is None
            else {
                "true": self.confusion.index.tolist(),
                "predicted": self.confusion.columns.tolist(),
                "counts": self.confusion.to_numpy().tolist(),
            },
            "disagreements": None
            if self.disagreements is None
            else {
                "count": len(self.disagreements),
                "rows": self.disagreements.iloc[:_MAX_JSON_DISAGREEMENTS, :3]
                .reset_index()
                .to_dict("records"),
            },
        }
        return dict(_convert_to_json_types(data))

    def to_json(self, *, timings: bool = False) -> str:
        return json.dumps(self.to_dict(timings=timings), indent=2, allow_nan=False) + "\n"

    def to_text(self, width: int = 100) -> str:
        return render_text(self, width)

    def to_html(self, *, test_rows: bool = False) -> str:
        """Return a self-contained page with no scripts and no links.

        With `test_rows`, it lists the test rows on which the rules and the best model disagree.
        Those rows are then no longer a valid holdout for anyone who reads the page.
        """
        return render_html(self, include_test_rows=test_rows)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        # The iframe isolates the styles of the page from those of the notebook.
        return (
            f'<iframe sandbox title="Benchmark" srcdoc="{escape(self.to_html())}" '
            'style="width:100%;height:760px;border:0;resize:vertical"></iframe>'
        )


def _serialize_score(score: Score) -> dict[str, float]:
    return {"value": score.value, "low": score.low, "high": score.high}


def _serialize_coverage(coverage: Coverage) -> dict[str, Any]:
    return coverage.status_counts | {
        "coverage": _serialize_score(coverage.fraction),
        f"{coverage.metric}_on_covered_rows": _serialize_score(coverage.on_covered),
        f"{coverage.metric}_on_all_rows": _serialize_score(coverage.on_all),
        "filled": [
            {"class": label, "rows": count} for label, count in coverage.filled_counts.items()
        ],
    }


def _convert_to_json_types(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _convert_to_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert_to_json_types(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
