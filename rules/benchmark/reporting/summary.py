"""The one-sentence verdict of a report, and its number format."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from rules.benchmark.scoring.intervals import Difference, Score
from rules.benchmark.scoring.metrics import Metric

_SIGNIFICANCE_LEVEL = 0.05


def find_best_model(scores: Mapping[str, Score], metric: Metric) -> str | None:
    values = {name: score.value for name, score in scores.items() if np.isfinite(score.value)}
    return (max if metric.higher_is_better else min)(values, key=values.__getitem__, default=None)


def classify_difference(
    difference: Difference, metric: Metric
) -> Literal["better", "worse", "tie"]:
    """Return how a model compares with the rules; "tie" if `difference` is not significant."""
    if not difference.p_adjusted < _SIGNIFICANCE_LEVEL:
        return "tie"
    return "better" if (difference.value > 0) == metric.higher_is_better else "worse"


def format_verdict(
    subject: str,
    rules_score: Score,
    learned_scores: Mapping[str, Score],
    differences: Mapping[str, Difference],
    metric: Metric,
    test_size: str,
) -> str:
    """`subject` names the rules, as in "the drawing". `test_size` is text such as "86 rows"."""
    best = find_best_model(learned_scores, metric)
    if not np.isfinite(rules_score.value):
        return f"there is no verdict, as {metric.title} is not defined on these {test_size}."
    rules_value = format_number(rules_score.value)
    if best is None:
        return (
            f"{metric.title} is {rules_value} for {subject} on {test_size}, with no learned "
            "model to compare."
        )
    outcomes = {name: classify_difference(differences[name], metric) for name in learned_scores}

    def find_best_with_outcome(outcome: str) -> str | None:
        scores = {name: learned_scores[name] for name in outcomes if outcomes[name] == outcome}
        return find_best_model(scores, metric)

    def format_score(name: str) -> str:
        return format_number(learned_scores[name].value)

    if winner := find_best_with_outcome("better"):
        return (
            f"the learned model {winner} beats {subject}, with {metric.title} "
            f"{format_score(winner)} against {rules_value} on {test_size}."
        )
    if set(outcomes.values()) == {"worse"}:
        return (
            f"every learned model loses to {subject}, with {metric.title} {rules_value} against "
            f"{format_score(best)} for the best of them, {best}, on {test_size}."
        )
    if outcomes[best] == "worse":  # a model with a worse score but a higher variance is tied
        best = find_best_with_outcome("tie") or best
    return (
        f"{metric.title} is {rules_value} for {subject} and {format_score(best)} for the best "
        f"learned rival, {best}, which this test cannot tell apart with {test_size}."
    )


def format_number(value: float, sign: str = "") -> str:
    """Use three decimals below 10, and about four significant digits for a larger `value`."""
    if not np.isfinite(value):
        return "n/a"
    magnitude = abs(value)
    if magnitude >= 1e12 or 1e-12 < magnitude < 1e-3:
        return f"{value:{sign}.2g}"
    decimals = 3 if magnitude < 10 else 2 if magnitude < 100 else 1 if magnitude < 1_000 else 0
    return f"{value:{sign}z,.{decimals}f}"
