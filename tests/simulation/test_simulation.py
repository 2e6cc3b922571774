"""The quick form of the simulation."""

from scipy import stats

from tests.simulation.runner import (
    MAX_FALSE_VERDICT_RATE,
    MIN_COVERAGE,
    SimulationResult,
    run_scenario,
)
from tests.simulation.scenarios import SCENARIOS

RUN_COUNT = 60


def test_intervals_and_verdicts_meet_targets():
    """The pooled runs must meet the targets, and no scenario may miss one significantly."""
    results = {
        scenario.name: run_scenario(scenario, RUN_COUNT, [0, index])
        for index, scenario in enumerate(SCENARIOS)
    }
    for name, result in results.items():
        assert result.covered_count >= stats.binom.ppf(0.05, RUN_COUNT, MIN_COVERAGE), name
        max_false_count = stats.binom.ppf(0.95, RUN_COUNT, MAX_FALSE_VERDICT_RATE)
        assert result.false_verdict_count <= max_false_count, name
    pooled = SimulationResult(
        run_count=RUN_COUNT * len(results),
        covered_count=sum(result.covered_count for result in results.values()),
        false_verdict_count=sum(result.false_verdict_count for result in results.values()),
    )
    assert pooled.meets_targets, pooled
